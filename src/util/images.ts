// An image's media type, from its first bytes.
const IMAGE_SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

export const imageTypeOf = (bytes: Buffer): string | undefined =>
  Object.entries(IMAGE_SIGNATURES).find(([, signature]) => signature.test(bytes.toString('hex', 0, 12)))?.[0];

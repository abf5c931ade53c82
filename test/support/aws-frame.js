import { crc32 } from 'node:zlib';

/** One message of AWS's binary event stream. */
export function frame([name, payload]) {
  const word = (n) => Buffer.from(n.toString(16).padStart(8, '0'), 'hex');
  const summed = (...pieces) => Buffer.concat([...pieces, word(crc32(Buffer.concat(pieces)))]);
  const header = (key, value) =>
    String.fromCharCode(key.length) + key + String.fromCharCode(7, 0, value.length) + value;
  const type = name.endsWith('Exception') ? 'exception' : 'event';
  const head = Buffer.from(header(':message-type', type) + header(`:${type}-type`, name));
  const body = Buffer.from(JSON.stringify(payload) ?? '');
  return summed(summed(word(head.length + body.length + 16), word(head.length)), head, body);
}

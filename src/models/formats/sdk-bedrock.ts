// Bedrock's Converse, with a Bedrock API key or AWS's credential chain.

import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { proxyAgent } from '../http.ts';
import { awsRegion } from '../providers.ts';
import { type Connect, noCredentials } from './sdk.ts';

export const connect: Connect = async ({ id, baseUrl: baseURL, key }, env, secrets) => {
  const claude = id.includes('claude') ? { cacheMark: { bedrock: { cachePoint: { type: 'default' } } } } : {};
  if (key) return { ...claude, model: (fetch) => createAmazonBedrock({ baseURL, apiKey: key, fetch })(id) };

  const region = awsRegion(env);
  const httpsAgent = await proxyAgent(new URL(`https://sts.${region}.amazonaws.com`));
  const chain = defaultProvider({ clientConfig: { requestHandler: { httpsAgent } } });
  const credentialProvider = async () => {
    const found = await chain();
    secrets.add(found.accessKeyId).add(found.secretAccessKey).add(found.sessionToken);
    return found;
  };
  await credentialProvider().catch(
    noCredentials(
      'AWS',
      'Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.',
    ),
  );
  return {
    ...claude,
    model: (fetch) => createAmazonBedrock({ baseURL, apiKey: '', region, credentialProvider, fetch })(id),
  };
};

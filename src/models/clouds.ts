// Where each cloud serves its models, from the variables that its own tools read. None of these is a secret.

import { SetupError } from '../util/errors.ts';

type Env = NodeJS.ProcessEnv;

/** The first of these that is set. It goes into an address, so it must not be able to name another host. */
function hostLabel(env: Env, names: string[], form = /^[\w-]+$/): string | undefined {
  const name = names.find((name) => env[name]);
  if (name && !form.test(env[name] ?? '')) throw new SetupError(`${name} is not a plain name. Set it again.`);
  return name && env[name];
}

export function awsRegion(env: Env): string {
  const region = hostLabel(env, ['AWS_REGION', 'AWS_DEFAULT_REGION']);
  if (!region) throw new SetupError('AWS_REGION is not set. Set it to your Bedrock region, such as us-east-1.');
  return region;
}

export const bedrockAddress = (env: Env): string => `https://bedrock-runtime.${awsRegion(env)}.amazonaws.com`;

export const googleProject = (env: Env): string | undefined =>
  hostLabel(env, ['GOOGLE_VERTEX_PROJECT', 'GOOGLE_CLOUD_PROJECT'], /^[\w.:-]+$/);

export function vertexAddress(env: Env): string {
  const project = googleProject(env);
  const gateway = env.GOOGLE_VERTEX_BASE_URL?.trim().replace(/\/+$/, '');
  if (!project) return `${gateway || 'https://aiplatform.googleapis.com'}/v1/publishers/google`; // express mode, for an API key
  const location = hostLabel(env, ['GOOGLE_VERTEX_LOCATION', 'GOOGLE_CLOUD_LOCATION']) ?? 'global';
  const regional = ['us', 'eu'].includes(location) ? `aiplatform.${location}.rep` : `${location}-aiplatform`;
  const host = location === 'global' ? 'aiplatform' : regional;
  return `${gateway || `https://${host}.googleapis.com`}/v1beta1/projects/${project}/locations/${location}/publishers/google`;
}

export function azureAddress(env: Env): string {
  if (env.AZURE_OPENAI_ENDPOINT) return env.AZURE_OPENAI_ENDPOINT.replace(/(\/openai(\/v1)?)?\/*$/, '/openai/v1');
  const resource = hostLabel(env, ['AZURE_RESOURCE_NAME']);
  if (resource) return `https://${resource}.openai.azure.com/openai/v1`;
  throw new SetupError('AZURE_OPENAI_ENDPOINT is not set. Set it to https://RESOURCE.openai.azure.com.');
}

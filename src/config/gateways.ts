// The variables by which each vendor's SDK is pointed at a gateway. The key beside one is the gateway's, not the vendor's.
import { azureAddress, vertexAddress } from '../core/clouds.ts';
import { SetupError } from '../core/errors.ts';
import type { ModelChoice } from '../core/model.ts';
import { maskUrls } from '../core/text.ts';

interface Gateway {
  variables: string[];
  /** What the SDK puts between that address and its routes. */
  version?: string;
  /** The whole address, where a cloud has its own rules for it. */
  address?: (env: NodeJS.ProcessEnv) => string;
}

const GATEWAYS = new Map<string, Gateway>([
  ['anthropic', { variables: ['ANTHROPIC_BASE_URL'], version: '/v1' }],
  ['openai', { variables: ['OPENAI_BASE_URL'] }],
  ['groq', { variables: ['GROQ_BASE_URL'], version: '/openai/v1' }],
  ['google', { variables: ['GOOGLE_GEMINI_BASE_URL'], version: '/v1beta' }],
  ['vertex', { variables: ['GOOGLE_VERTEX_BASE_URL'], address: vertexAddress }],
  ['azure', { variables: ['AZURE_OPENAI_ENDPOINT'], address: azureAddress }],
  ['bedrock', { variables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME', 'AWS_ENDPOINT_URL'] }],
]);

export type Address = Pick<ModelChoice, 'baseUrl' | 'baseUrlFrom'>;

export function gatewayOf(provider: string, env: NodeJS.ProcessEnv): Address | undefined {
  const { variables = [], version = '', address } = GATEWAYS.get(provider) ?? {};
  const variable = variables.find((name) => env[name]?.trim());
  if (!variable) return undefined;
  const given = env[variable]?.trim() ?? '';
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    throw new SetupError(`${variable} is "${maskUrls(given)}", which is not an http or https URL. Set it again.`);
  const url = new URL(address?.(env) ?? given);
  const path = url.pathname.replace(/\/+$/, '');
  url.pathname = path.endsWith(version) ? path : path + version;
  return { baseUrl: url.href, baseUrlFrom: variable };
}

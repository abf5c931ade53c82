import type { ModelChoice } from '../schema/messages.ts';
import { SetupError } from '../util/errors.ts';
import { maskUrls, nearest } from '../util/text.ts';
import { azureAddress, bedrockAddress, vertexAddress } from './clouds.ts';
import { customHeaders } from './headers.ts';

interface Provider {
  wire: 'anthropic' | 'responses' | 'chat' | 'azure' | 'gemini' | 'converse';
  baseUrl?: string | ((env: NodeJS.ProcessEnv) => string);
  keyVariable: string;
  /** Other names that the key goes by, tried in order. */
  otherVariables?: string[];
  /** What signs in when there is no key. */
  credentials?: string;
  /** A server that the person runs: no key is needed, and its window is asked for. */
  selfHosted?: true;
}

const local = (baseUrl?: string): Provider => ({
  wire: 'chat',
  baseUrl,
  keyVariable: 'ASSAY_API_KEY',
  selfHosted: true,
});

/** What gateways to Anthropic's models give out. It is sent as a bearer token, and not as `x-api-key`. */
const BEARER_VARIABLE = 'ANTHROPIC_AUTH_TOKEN';

export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    wire: 'anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    keyVariable: 'ANTHROPIC_API_KEY',
    otherVariables: [BEARER_VARIABLE],
  },
  openai: { wire: 'responses', baseUrl: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY' },
  'openai-compatible': local(),
  ollama: local('http://127.0.0.1:11434/v1'),
  llamacpp: local('http://127.0.0.1:8080/v1'),
  lmstudio: local('http://127.0.0.1:1234/v1'),
  vllm: local('http://127.0.0.1:8000/v1'),
  openrouter: { wire: 'chat', baseUrl: 'https://openrouter.ai/api/v1', keyVariable: 'OPENROUTER_API_KEY' },
  deepseek: { wire: 'chat', baseUrl: 'https://api.deepseek.com/v1', keyVariable: 'DEEPSEEK_API_KEY' },
  groq: { wire: 'chat', baseUrl: 'https://api.groq.com/openai/v1', keyVariable: 'GROQ_API_KEY' },
  mistral: { wire: 'chat', baseUrl: 'https://api.mistral.ai/v1', keyVariable: 'MISTRAL_API_KEY' },
  google: {
    wire: 'gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariable: 'GEMINI_API_KEY',
    otherVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
  },
  vertex: {
    wire: 'gemini',
    baseUrl: vertexAddress,
    keyVariable: 'GOOGLE_VERTEX_API_KEY',
    credentials: 'your Google credentials',
  },
  bedrock: {
    wire: 'converse',
    baseUrl: bedrockAddress,
    keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
    credentials: 'your AWS credentials',
  },
  azure: {
    wire: 'azure',
    baseUrl: azureAddress,
    keyVariable: 'AZURE_OPENAI_API_KEY',
    otherVariables: ['AZURE_API_KEY'],
  },
};

export interface Endpoint extends Provider {
  provider: string;
  id: string;
  baseUrl: string;
  key?: string;
  /** From the environment. They override the wire's own. */
  headers?: Record<string, string>;
}

/** Checks a model's name and address. It reads no key, so a dry run can call it. */
export function endpointOf({ name, baseUrl }: ModelChoice, env = process.env): Endpoint {
  const [provider = '', ...rest] = name.split('/');
  const id = rest.join('/');
  const known = [...Object.keys(PROVIDERS), 'scripted'];
  if (!id)
    throw new SetupError(
      `A model is named PROVIDER/ID, such as ollama/qwen3-coder, not "${name}". Providers: ${known.join(', ')}.`,
    );
  const preset = Object.hasOwn(PROVIDERS, provider) ? PROVIDERS[provider] : undefined;
  if (!preset)
    throw new SetupError(`There is no provider \`${provider}\`. Did you mean \`${nearest(provider, known)}\`?`);

  const address = baseUrl ?? (typeof preset.baseUrl === 'function' ? preset.baseUrl(env) : preset.baseUrl);
  if (!address) throw new SetupError(`\`${provider}\` needs --base-url, such as --base-url http://127.0.0.1:8080/v1.`);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new SetupError(
      `The base URL "${maskUrls(address)}" is not an http or https URL, such as http://127.0.0.1:8080/v1.`,
    );
  }
  return { ...preset, provider, id, baseUrl: address.replace(/(\/(chat\/completions|responses|messages))?\/*$/, '') };
}

export const keyVariableOf = ({ keyVariable, otherVariables = [] }: Provider, env: NodeJS.ProcessEnv): string =>
  [keyVariable, ...otherVariables].find((name) => env[name]?.trim()) ?? keyVariable;

export function withKey(endpoint: Endpoint, env: NodeJS.ProcessEnv): Endpoint {
  const keyVariable = keyVariableOf(endpoint, env);
  const key = env[keyVariable]?.trim() || undefined;
  if (!key && endpoint.credentials) return { ...endpoint, keyVariable: endpoint.credentials };
  const headers = customHeaders(endpoint.provider, env);
  const hasKeyInHeader = ['authorization', 'x-api-key', 'api-key'].some((name) => headers[name]);
  if (!key && !endpoint.selfHosted && !hasKeyInHeader) {
    throw new SetupError(
      `${keyVariable} is not set. Set it to your ${endpoint.provider} key, or choose another --model.`,
    );
  }
  if (key && /[^ -~]/.test(key)) {
    throw new SetupError(`${keyVariable} holds a line break or another character that no key has. Set it again.`);
  }
  if (keyVariable === BEARER_VARIABLE) return { ...endpoint, keyVariable, headers: { ...bearer(key), ...headers } };
  return { ...endpoint, keyVariable, key, headers };
}

/** Adds a route to a URL's path, keeping any query. */
export function route(base: string, path: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  return url;
}

export const bearer = (key: string | undefined): Record<string, string> =>
  key ? { authorization: `Bearer ${key}` } : {};

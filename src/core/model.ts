// What passes between a run and its model, in no vendor's terms.

export interface Usage {
  /** Input tokens that were neither read from a cache nor written to one. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  costUsd: number | null;
  /** Set when the server gave no figures and these were worked out from sizes. */
  estimated?: true;
}

/** What a request was for. `escalation` is work that the stronger model took over. */
export type Role = 'plan' | 'work' | 'escalation' | 'summary' | 'review' | 'judge' | 'delegate';

export const inputTokens = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite;

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
}

export interface Reply {
  /** PROVIDER/ID. */
  model: string;
  text: string;
  reasoning: string;
  calls: ToolCall[];
  /** The reply in its wire format, signatures and all. It goes back only to the model that made it. */
  native?: unknown;
}

export interface Image {
  mediaType: string;
  blob: string;
}

export interface ToolResult {
  id: string;
  text: string;
  isError: boolean;
  image?: Image;
}

/** A message never changes once a request has held it, so adapters serialise each one once. */
export type Message =
  | { role: 'user'; text: string; images?: Image[] }
  | { role: 'assistant'; reply: Reply }
  | { role: 'tool'; results: ToolResult[] };

export function imagesOf(message: Message): Image[] {
  if (message.role === 'assistant') return [];
  return message.role === 'user' ? (message.images ?? []) : message.results.flatMap(({ image }) => image ?? []);
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface Prompt {
  system: string;
  tools: ToolSpec[];
  messages: Message[];
}

export interface Fault {
  /**
   * `busy`, `dropped` and `malformed` may pass on another try. `adjusted` is a refused option that the adapter
   * has since left out. `overflow` may pass with less in the prompt. The others are final.
   */
  kind: 'busy' | 'dropped' | 'malformed' | 'adjusted' | 'auth' | 'quota' | 'overflow' | 'rejected';
  /** For the person, with the remedy. */
  message: string;
  /** For the model, where it could do better next time. */
  advice?: string;
  /** The two ends of a malformed reply's text. */
  said?: string;
  retryAfterSeconds?: number;
  /** The context window, where an overflow error names it. */
  window?: number;
}

/** `savedUsd` is what the provider's cache took off the price. */
export type Outcome = { reply: Reply; usage: Usage; savedUsd?: number } | { fault: Fault; usage?: Usage };

/** Takes each piece of a reply as it arrives. A `call` piece is part of a call's arguments. */
export type OnText = (text: string, part: 'text' | 'reasoning' | 'call') => void;

export interface RequestOptions {
  signal: AbortSignal;
  readBlob(id: string): Buffer;
  /** How many replies this model has given in the run, which is a script's place. */
  played?: number;
  /** A cap on the reply, reasoning included, where no more can be paid for. */
  maxOutputTokens?: number;
  onText?: OnText;
}

/** The worst that a request can cost, in dollars: for its input, with no help from a cache, and for each token of its reply. */
export interface Quote {
  input: number;
  perOutputToken: number;
  /** The longest reply that it gives with no cap. */
  mostOutput: number;
}

export interface Model {
  name: string;
  /** Tokens, as the person or a local server gave it. A hosted model says so itself when it is full. */
  window: number | null;
  /** Whether replies will come with a cost. `free` is a model on the person's own machine, or a script. */
  pricing(): 'known' | 'unknown' | 'free';
  /** Nothing, where the price is not known. */
  quote?(inputTokens: number): Quote | undefined;
  /** Sends exactly one request, and never throws: a failure is a value. */
  request(prompt: Prompt, options: RequestOptions): Promise<Outcome>;
}

/** Which model to use and how to reach it. */
export interface ModelChoice {
  name: string;
  baseUrl?: string;
  /** The variable that gave it, or `project` for a trusted project's file. A resume looks there again. */
  baseUrlFrom?: string;
  contextWindow?: number;
  price?: Price;
  /** For a scripted model, the full path of its file. */
  script?: string;
}

export type ModelChoices = Partial<Record<'work' | 'plan' | 'review' | 'judge' | 'explore', ModelChoice>>;

export const isScripted = (modelName: string): boolean => modelName.startsWith('scripted/');

export const providerOf = (modelName = ''): string => modelName.split('/')[0] ?? '';

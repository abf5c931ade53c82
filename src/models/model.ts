// What a run needs of a model, whoever serves it.

import type { ModelFault, Prompt, Reply, Usage } from '../schema/messages.ts';

/** `savedUsd` is what the provider's cache took off the price. */
export type ModelOutcome = { reply: Reply; usage: Usage; savedUsd?: number } | { fault: ModelFault; usage?: Usage };

/** Takes each piece of a reply as it arrives. A `call` piece is part of a call's arguments. */
export type OnText = (text: string, part: 'text' | 'reasoning' | 'call') => void;

export interface RequestOptions {
  signal: AbortSignal;
  readBlob(id: string): Buffer;
  /** How many replies this model has given in the run, which is a script's place. */
  repliesSoFar?: number;
  /** A cap on the reply, reasoning included, where no more can be paid for. */
  maxOutputTokens?: number;
  onText?: OnText;
}

/** The worst that a request can cost, in dollars: for its input, with no help from a cache, and for each token of its reply. */
export interface Quote {
  input: number;
  perOutputToken: number;
  /** The longest reply that it gives with no cap. */
  maxOutputTokens: number;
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
  request(prompt: Prompt, options: RequestOptions): Promise<ModelOutcome>;
}

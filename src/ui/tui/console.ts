// What the terminal UI needs of a terminal. `rich.ts` draws on one, and `plain.ts` only prints lines.

import type { AutocompleteProvider } from '@earendil-works/pi-tui';

export interface Choice<T> {
  label: string;
  value: T;
  detail?: string;
  /** What may be typed for it, beside its number. */
  words?: string[];
}

/** The index of the choice that is typed, or -1. */
export const typedChoice = (choices: Choice<unknown>[], typed: string): number =>
  choices.findIndex(({ words = [] }, index) => [...words, `${index + 1}`].includes(typed.trim().toLowerCase()));

/** What is drawn round the editor, and changes with every frame. */
export interface Frame {
  above: string[];
  footer: string;
  isBusy: boolean;
}

export interface Listener {
  frame(width: number): Frame;
  completion: AutocompleteProvider;
  submit(text: string): void;
  interrupt(): void;
  quit(): void;
}

export interface Console {
  readonly width: number;
  /** For good: these lines go to the terminal's own scrollback. */
  print(lines: string[]): void;
  refresh(): void;
  /** Nothing, if the person backs out or `dismiss` is called. One that `isUnprompted` may find them typing something else. */
  choose<T>(
    title: string,
    choices: Choice<T>[],
    options?: { preset?: number; isUnprompted?: boolean },
  ): Promise<T | undefined>;
  dismiss(): void;
  /** Offers a text to send, unless the person has typed one. */
  draft(text: string): void;
  remember(text: string): void;
  close(): void;
}

/** Wraps a value, at any depth of `values`, `env` or `references`, so that whatever it lands in is marked secret. */
export class Secret<T = unknown> {
  readonly #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  reveal(): T {
    return this.#value;
  }
}

/** Stands for a value that a preview cannot know yet. It passes every check, and what it lands in is marked unknown. */
export const UNKNOWN: unique symbol = Symbol.for("agent-constructs.unknown");
export type Unknown = typeof UNKNOWN;

/** Text from a program, which may be secret or not known yet. */
export type MarkedText = string | Unknown | Secret<string | Unknown>;

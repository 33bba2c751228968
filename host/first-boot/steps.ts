// The data that the machine's script takes: lists of steps. scripts/steps.sh reads it. Pure.
import { digestOf } from "../../core/digest";
import { requestsFor } from "../target/linux/changes";
import { escapeText } from "../target/linux/frames";
import type { Change } from "../target/target";

/** An operation of the scripts, and its arguments. */
export type Step = readonly [operation: string, ...args: (string | Uint8Array)[]];

/** A sub-agent's steps, by the names that scripts/main.sh runs them by. */
export type StepLists = Readonly<
  Record<"check" | "find" | "lock" | "install" | "health" | "logs" | "undo", readonly Step[]>
>;

const UNIT_SEPARATOR = "\x1f";
const MARK = "\x1e";

/** Texts that only the machine can tell. Each is a named value there, and a placeholder stands for it until then. */
export class BootValues {
  readonly #fence: string;
  #count = 0;

  /** No text can hold its own digest, so nothing in `subject` is taken for a placeholder. */
  constructor(subject: unknown) {
    this.#fence = `@${digestOf(subject).slice(0, 32)}@`;
  }

  newName(): string {
    return String(this.#count++);
  }

  /** JSON and the supervisor's data files leave it as it is. */
  placeholder(name: string): string {
    return this.#fence + name + this.#fence;
  }

  isIn(text: string): boolean {
    return text.includes(this.#fence);
  }

  /** Replaces each placeholder by what `change` gives for its value's name. */
  replace(text: string, change: (name: string) => string): string {
    return text
      .split(this.#fence)
      .map((piece, index) => (index % 2 === 0 ? piece : change(piece)))
      .join("");
  }
}

/** The engine's own requests, for the changes whose operations the script borrows. */
export function stepsFor(changes: readonly Change[]): Step[] {
  return changes.flatMap(requestsFor).map(({ operation, args }) => [operation, ...args]);
}

/** The lines of the sub-agent with that number. */
export function encodeSteps(number: number, lists: StepLists, values: BootValues): string {
  const encode = (field: Step[number]) =>
    typeof field === "string" ? values.replace(escapeField(field), (name) => MARK + name + MARK) : escapeText(field);
  const lines = Object.entries(lists).flatMap(([list, steps]) =>
    steps.map((step) => [`${number}.${list}`, ...step.map(encode), "\n"].join(UNIT_SEPARATOR)),
  );
  return lines.join("");
}

function escapeField(text: string): string {
  return escapeText(text).replaceAll(MARK, "\\0036").replaceAll(UNIT_SEPARATOR, "\\0037");
}

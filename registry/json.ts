// For JSON that others wrote, where anything may be missing or of another type.
import { isRecord } from "../core/records";

/** Undefined for what is not JSON. The parser's message is dropped, since it quotes the text. */
export function parseJson(text: string | Buffer): unknown {
  try {
    return JSON.parse(text.toString().trim());
  } catch {
    return undefined;
  }
}

export const fieldsOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

// For JSON that others wrote, where anything may be missing or of another type.

/** Undefined for what is not JSON. The parser's message is dropped, since it quotes the text. */
export function parseJson(text: string | Buffer): unknown {
  try {
    return JSON.parse(text.toString().trim());
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const fieldsOf = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

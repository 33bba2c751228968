// A string goes into a definition's text unquoted. Where that text is YAML, some strings change its meaning.
import { isOneScalar, looksNumeric } from "../yaml/scalars";

/** What stands on the line before a value: list dashes, a key, or both. */
const VALUE_START = /^ *(?:(?:- +)*["']?[\w./-]+["']?: +|(?:- +)+)(.*)$/;

export interface Insertion {
  /** The text before and after it on its line. */
  readonly before: string;
  readonly after: string;
  readonly value: string;
  readonly indented: boolean;
  /** The value is meant to be YAML, so it may be a flow collection or carry its own quotes. */
  readonly isYaml: boolean;
}

/** What goes wrong, in words that do not give the value away; undefined if nothing does. */
export function garbling({ before, after, value, indented, isYaml }: Insertion): string | undefined {
  const lead = VALUE_START.exec(before)?.[1];
  const multiline = value.trimEnd().includes("\n");
  if (lead === undefined) {
    return multiline && !indented && /^ +$/.test(before) ? "has several lines, and no `| indent`" : undefined;
  }
  const opensListItem = /^[ -]*$/.test(before);
  if (isYaml && opensListItem && (indented || !multiline)) return undefined;
  if (multiline) return "has several lines";
  if (lead.startsWith('"')) return /["\\]/.test(value) ? "has a double quote or a backslash" : undefined;
  if (lead.startsWith("'")) return value.includes("'") ? "has a single quote" : undefined;
  if (lead !== "" || !/^\s*$|^ +#/.test(after)) return /: | #/.test(value) ? 'has ": " or " #"' : undefined;
  if (value === "" || (isYaml && /^[[{"']/.test(value))) return undefined;
  if (!isOneScalar(value)) return "has characters that YAML takes for syntax";
  return looksNumeric(value) && String(Number(value)) !== value
    ? "reads as a number that is spelt otherwise"
    : undefined;
}

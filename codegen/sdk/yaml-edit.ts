// Adds to a user's YAML file by inserting text. Writing the document anew would change its layout.
import {
  isCollection,
  isMap,
  isScalar,
  type Pair,
  stringify,
  type YAMLMap,
  type YAMLSeq,
} from "../../core/bundled/yaml";
import { lineEndOf } from "./changes";

/**
 * `text` with `item` at the end of the list at `path` in `map`, which was parsed from it. Missing keys are added.
 * The caller must check the result: an alias or an explicit null on the way gives nonsense.
 */
export function withListItem(text: string, map: YAMLMap, [key = "", ...rest]: readonly string[], item: object): string {
  const below = rest.reduceRight<object>((inner, name) => ({ [name]: inner }), [item]);
  const pair = map.items.find((pair) => isScalar(pair.key) && pair.key.value === key);
  if (!pair) return withEntry(text, map, { [key]: below });
  if (!isCollection(pair.value)) return withValue(text, pair, below);
  if (isMap(pair.value) && rest.length > 0) return withListItem(text, pair.value, rest, item);
  return withEntry(text, pair.value, below);
}

/** `addition` is a map of one key, or a list of one item. */
function withEntry(text: string, collection: YAMLMap | YAMLSeq, addition: object): string {
  const [start = 0, end = 0] = collection.range ?? [];
  if (!collection.flow) return withLines(text, end - 1, columnAt(text, start), addition);
  const entry = JSON.stringify(addition).slice(1, -1);
  const separator = collection.items.length > 0 ? "," : "";
  return text.slice(0, start + 1) + entry + separator + text.slice(start + 1);
}

/** For a key with nothing after it. */
function withValue(text: string, { key }: Pair, value: object): string {
  const [start = 0] = (isScalar(key) && key.range) || [];
  return withLines(text, start, columnAt(text, start) + 2, value);
}

/** Puts `value` below the line that has the offset `after`. */
function withLines(text: string, after: number, column: number, value: object): string {
  const lineEnd = lineEndOf(text);
  const lines = stringify(value, { lineWidth: 0 }).trimEnd().split("\n");
  const block = lines.map((line) => " ".repeat(column) + line + lineEnd).join("");
  const next = text.indexOf("\n", after) + 1;
  return next === 0 ? text + lineEnd + block : text.slice(0, next) + block + text.slice(next);
}

function columnAt(text: string, offset: number): number {
  const line = text.slice(text.lastIndexOf("\n", offset) + 1, offset);
  return line.replace(/^\uFEFF/, "").length;
}

// YAML's standard tags, which tools write out when they save a file. Each is read as Helm and kubectl read it.

import { isUtf8 } from "node:buffer";
import type { Tags } from "../bundled/yaml";
import type { ScalarNode } from "./nodes";
import { asKubectlReads, FLOAT, yamlNumber } from "./scalars";

type Reading = Pick<ScalarNode, "value" | "spelling">;

interface ScalarTag {
  readonly expected: string;
  /** The spelling must say the same without the tag, which is not written again. */
  read(text: string): Reading | undefined;
}

const PREFIX = "tag:yaml.org,2002:";
const INTEGER = /^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/;

const TIMESTAMP = /^\d{4}-\d\d?-\d\d?(([Tt]| +)\d\d?:\d\d?:\d\d?(\.\d*)? *(Z|[-+]\d\d?(:\d\d)?)?)?$/;
const TEXT: ScalarTag = { expected: "text", read: (value) => ({ value }) };

const SCALAR_TAGS: Readonly<Record<string, ScalarTag>> = {
  int: { expected: "a whole number", read: readInteger },
  float: { expected: "a number", read: readFloat },
  bool: { expected: "true or false", read: readBoolean },
  null: { expected: "null", read: (text) => (/^(|~|null|Null|NULL)$/.test(text) ? spelt(null, text) : undefined) },
  timestamp: { expected: "a date", read: (text) => (TIMESTAMP.test(text) ? spelt(text, text) : undefined) },
  binary: { expected: "UTF-8 text in base64, since values hold only text", read: readBinary },
  merge: { expected: "<<", read: (text) => (text === "<<" ? spelt(text, text) : undefined) },
  value: TEXT,
  yaml: TEXT,
};

/** Has the library accept these tags, and leave what they stand on as it is. A set is then a map of nulls. */
export const STANDARD_TAGS: Tags = [
  ...Object.keys(SCALAR_TAGS).map((name) => ({ tag: PREFIX + name, resolve: (text: string) => text })),
  { tag: `${PREFIX}set`, collection: "map" },
  { tag: `${PREFIX}omap`, collection: "seq" },
  { tag: `${PREFIX}pairs`, collection: "seq" },
];

/** What `text` means under `tag`, or why it does not fit. */
export function readTagged(tag: string, text: string): Reading | { readonly problem: string } {
  const name = tag.slice(PREFIX.length);
  const { expected, read } = SCALAR_TAGS[name] ?? TEXT;
  return read(text) ?? { problem: `what is tagged !!${name} must be ${expected}` };
}

function spelt(value: ScalarNode["value"], spelling: string): Reading {
  return { value, spelling };
}

/** YAML 1.1 has more spellings than 1.2, such as `1_000` and `yes`. */
function inOlderSpelling(text: string): ScalarNode["value"] | undefined {
  return asKubectlReads({ kind: "scalar", value: text, spelling: text });
}

function readInteger(text: string): Reading | undefined {
  if (INTEGER.test(text)) return spelt(Number(text), text);
  const value = inOlderSpelling(text);
  return Number.isInteger(value) ? spelt(Number(value), String(value)) : undefined;
}

function readFloat(text: string): Reading | undefined {
  if (/^\.nan$/i.test(text)) return spelt(Number.NaN, text);
  if (/^[-+]?\.inf$/i.test(text)) return spelt(Number(text.replace(/\.inf/i, "Infinity")), text);
  if (FLOAT.test(text) && !INTEGER.test(text)) return spelt(Number(text), text);
  const value = inOlderSpelling(text);
  return typeof value === "number" ? spelt(value, yamlNumber(value).replace(/^-?\d+$/, "$&.0")) : undefined;
}

function readBoolean(text: string): Reading | undefined {
  const value = inOlderSpelling(text);
  if (typeof value !== "boolean") return undefined;
  return spelt(value, text.toLowerCase() === String(value) ? text : String(value));
}

function readBinary(text: string): Reading | undefined {
  const value = textInBase64(text);
  return value === undefined ? undefined : { value };
}

/** Undefined unless it is well-formed base64 of UTF-8 text. Node's decoder would pass over what is not. */
export function textInBase64(base64: string): string | undefined {
  const digits = base64.replace(/\s/g, "").replace(/==?$/, "");
  const bytes = Buffer.from(digits, "base64");
  const isBase64 = bytes.toString("base64").replace(/==?$/, "") === digits;
  return isBase64 && isUtf8(bytes) ? bytes.toString() : undefined;
}

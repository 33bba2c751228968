// Judges text that another program will read, so tags of its own and several documents are no error.
import { type Document, isAlias, isMap, isScalar, type ParsedNode, visit } from "../bundled/yaml";
import { Problems } from "../errors/problems";
import { parseJson, validJsonPrefix } from "../json";
import { SourceFile } from "./source-file";
import { parseDocuments } from "./syntax";

export type FileFormat = "YAML" | "JSON";

export interface LintError {
  readonly offset: number;
  readonly line: number;
  /** Set if the error is a key that its map has already, at the offset `first`. */
  readonly duplicateKey?: { readonly name: string; readonly end: number; readonly first: number };
}

type Finding = Omit<LintError, "line">;

/** Parsing takes about a second for each MiB. */
const LONGEST_CHECKED = 1024 * 1024;
/** A value that ends its line, and has no character that could change how YAML is read. */
const SIMPLE_VALUE = /: (["']?)\w(?:[\w ./@=+-]|:(?=[\w/]))*\1$/gm;
const MOST_REMEMBERED = 50;

/** The sub-agents of one type mostly differ in simple values alone, and parsing each would double the time of synthesis. */
const validShapes = new Set<string>();

/** The first error in text whose lines end in `\n`. Text that is too long or too deep to check has none. */
export function lint(text: string, format: FileFormat): LintError | undefined {
  if (text.length > LONGEST_CHECKED) return undefined;
  const shape = format + (format === "YAML" ? text.replace(SIMPLE_VALUE, ": $1v$1") : text);
  if (validShapes.has(shape)) return undefined;

  const source = new SourceFile("", text, "values");
  const found = firstError(source, format);
  if (!found) {
    if (validShapes.size >= MOST_REMEMBERED) validShapes.clear();
    validShapes.add(shape);
    return undefined;
  }
  // What is left open is reported past the last line.
  const offset = Math.min(found.offset, source.text.trimEnd().length);
  return { ...found, offset, line: source.locate(offset).line };
}

function firstError(source: SourceFile, format: FileFormat): Finding | undefined {
  if (format === "JSON" && parseJson(source.text) === undefined) return { offset: validJsonPrefix(source.text).length };
  const documents = new Problems().attempt(() => parseDocuments(source)) ?? [];
  const [syntaxError] = documents.flatMap(({ errors }) => errors);
  if (format === "YAML" && syntaxError) return { offset: syntaxError.pos[0] };
  return documents.map(errorInTree).find(Boolean);
}

/** An alias with no anchor, or a key twice. The library's own search for keys takes quadratic time. */
function errorInTree(document: Document.Parsed): Finding | undefined {
  const anchors = new Set<string>();
  let found: Finding | undefined;
  visit(document, {
    Node(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      if (isAlias(node) && !anchors.has(node.source)) found = { offset: node.range?.[0] ?? 0 };
      if (isMap(node)) found = duplicateKeyIn(node.items.map(({ key }) => key as ParsedNode));
      return found ? visit.BREAK : undefined;
    },
  });
  return found;
}

function duplicateKeyIn(keys: readonly ParsedNode[]): Finding | undefined {
  const offsets = new Map<string, number>();
  for (const key of keys) {
    if (!isScalar(key) || key.source === "<<") continue;
    const [offset, end] = key.range;
    const identity = `${typeof key.value} ${key.source}`;
    const first = offsets.get(identity);
    if (first !== undefined) return { offset, duplicateKey: { name: key.source, end, first } };
    offsets.set(identity, offset);
  }
  return undefined;
}

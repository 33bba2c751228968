import { type Alias, isAlias, isMap, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { fatal, type Problems } from "../errors/problems";
import { quoted } from "../errors/wording";
import { MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE } from "./limits";
import { type Entry, type MapNode, type Node, NULL_NODE, type ScalarNode } from "./nodes";
import type { SourceFile } from "./source-file";
import { PASTED_SPACE, parseDocument } from "./syntax";

/** A file's tree, with aliases and merges expanded. Throws what leaves no tree; the rest goes to `problems`. */
export function readTree(source: SourceFile, problems: Problems): Node {
  const document = parseDocument(source);
  return document ? new TreeBuilder(source, problems).build(document, 0) : { ...NULL_NODE, at: source.at(0) };
}

const NO_BREAK_SPACE = "\u00a0";
/** How far back to look for the indentation and key of a line. */
const LONGEST_LEAD = 300;

interface Anchored {
  readonly node: Node;
  /** Its length and its levels, once the aliases in it are expanded. */
  readonly size: number;
  readonly height: number;
}

/** An alias shares its anchor's node, so what the expansion would cost is counted and never spent. */
class TreeBuilder {
  readonly #anchors = new Map<string, Anchored | "open">();
  #size: number;
  #deepest = 0;
  /** JSON quotes every string, so its quotes say nothing about how the user would spell one. */
  readonly #keepsQuotes: boolean;

  constructor(
    private readonly source: SourceFile,
    private readonly problems: Problems,
  ) {
    this.#size = source.text.length;
    this.#keepsQuotes = !isJson(source.text);
  }

  /** `depth` counts the collections around the node. */
  build(parsed: ParsedNode, depth: number): Node {
    if (isAlias(parsed)) return this.#alias(parsed, depth);
    if (!parsed.anchor) return this.#content(parsed, depth);
    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    this.#anchors.set(parsed.anchor, "open");
    this.#deepest = depth;
    const node = this.#content(parsed, depth);
    const size = parsed.range[1] - parsed.range[0] + this.#size - sizeBefore;
    this.#anchors.set(parsed.anchor, { node, size, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return node;
  }

  #content(parsed: Exclude<ParsedNode, Alias.Parsed>, depth: number): Node {
    if (!isMap(parsed) && !isSeq(parsed)) return this.#scalar(parsed);
    this.#reach(depth + 1, parsed);
    if (isMap(parsed)) return this.#map(parsed, depth + 1);
    return { kind: "list", at: this.#at(parsed), items: parsed.items.map((item) => this.build(item, depth + 1)) };
  }

  #scalar(parsed: Scalar.Parsed): ScalarNode {
    const { type, tag, source, range } = parsed;
    const value = parsed.value as ScalarNode["value"];
    const spelling = type === "PLAIN" && !(tag && typeof value === "string") ? source : undefined;
    if (spelling?.includes(NO_BREAK_SPACE)) this.#refusePastedSpace(this.source.text.indexOf(NO_BREAK_SPACE, range[0]));
    const quote = type === "QUOTE_SINGLE" ? "'" : type === "QUOTE_DOUBLE" ? '"' : undefined;
    return {
      kind: "scalar",
      at: this.#at(parsed),
      end: range[1],
      value,
      spelling,
      quote: this.#keepsQuotes ? quote : undefined,
    };
  }

  /** Text pasted from a web page may have no-break spaces, which YAML would silently make part of a key or value. */
  #refusePastedSpace(offset: number): void {
    const before = this.source.text.slice(Math.max(0, offset - LONGEST_LEAD), offset);
    if (!/(^|\n)[ -]*([\w./-]+:)?$/.test(before)) return;
    this.problems.error("invalid-yaml", PASTED_SPACE, { at: this.source.at(offset) });
  }

  #map(parsed: YAMLMap.Parsed, depth: number): MapNode {
    const entries = new Map<string, Entry>();
    const written = new Map<string, ScalarNode>();
    for (const pair of parsed.items) {
      const key = this.build(pair.key, depth);
      const value = pair.value ? this.build(pair.value, depth) : { ...NULL_NODE, at: key.at };
      if (key.kind !== "scalar") {
        this.problems.error("invalid-yaml", "a key cannot be a list or a map; if this is text, put it in quotes", key);
        continue;
      }
      // In `{password:hunter2}` the whole text is a key.
      if (pair.value) this.source.keyEnds.set(pair.key.range[0], pair.key.range[1]);
      const name = key.spelling ?? String(key.value);
      const first = written.get(name)?.at;
      if (first) {
        const message = `duplicate key ${quoted(name)}; the first is on line ${this.source.locate(first.offset).line}`;
        this.problems.error("duplicate-key", message, { at: this.#at(pair.key) });
      } else written.set(name, key);
      if (key.spelling === "<<") this.#merge(value, entries, key);
      else entries.set(name, { name, key, value });
    }
    return { kind: "map", at: this.#at(parsed), entries };
  }

  /** The map's own keys win over merged ones, and earlier merged maps over later. */
  #merge(merged: Node, entries: Map<string, Entry>, key: ScalarNode): void {
    for (const map of merged.kind === "list" ? merged.items : [merged]) {
      if (map.kind !== "map") this.problems.error("invalid-yaml", "<< merges a map, or a list of maps", key);
      else for (const [name, entry] of map.entries) if (!entries.has(name)) entries.set(name, entry);
    }
  }

  #alias(alias: Alias.Parsed, depth: number): Node {
    const at = this.#at(alias);
    const anchored = this.#anchors.get(alias.source);
    if (!anchored) {
      throw fatal("invalid-yaml", "no anchor for this alias comes before it; if this is text, put it in quotes", {
        at,
      });
    }
    if (anchored === "open") throw fatal("too-deep", "this alias is inside its own anchor, so it never ends", { at });
    this.#size += anchored.size;
    if (this.#size > MAX_BYTES) throw fatal("too-large", `with its aliases expanded, the file ${TOO_LARGE}`, { at });
    this.#reach(depth + anchored.height, alias);
    return anchored.node;
  }

  #reach(depth: number, parsed: ParsedNode): void {
    if (depth > MAX_DEPTH) throw fatal("too-deep", `the file ${TOO_DEEP}`, { at: this.#at(parsed) });
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #at(parsed: ParsedNode) {
    return this.source.at(parsed.range[0]);
  }
}

function isJson(text: string): boolean {
  if (!text.trimStart().startsWith("{")) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

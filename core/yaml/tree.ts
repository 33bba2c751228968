import { isDeepStrictEqual } from "node:util";
import { type Alias, isAlias, isMap, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "../bundled/yaml";
import { fatal, type Problems } from "../errors/problems";
import { quoted } from "../errors/wording";
import { parseJson } from "../json";
import { MAX_BYTES, MAX_DEPTH, MAX_RENDERED, RENDERS_TOO_LARGE, TOO_DEEP, TOO_LARGE, writtenSize } from "./limits";
import {
  entriesOf,
  type MapEntry,
  type MapNode,
  mapKeyOf,
  type Node,
  NULL_NODE,
  type ScalarNode,
  toPlain,
} from "./nodes";
import type { SourceFile } from "./source-file";
import { PASTED_SPACE, parseDocument } from "./syntax";
import { readTagged } from "./tags";

/** Whose rule holds where a `<<` comes after a key that it also sets: YAML keeps the key, and Helm takes the merged one. */
export type MergeRule = "yaml" | "helm";

/** A file's tree, with aliases and merges expanded. Throws what leaves no tree; the rest goes to `problems`. */
export function readTree(source: SourceFile, problems: Problems, mergeRule: MergeRule = "yaml"): Node {
  const document = parseDocument(source);
  if (!document) return { ...NULL_NODE, at: source.at(0) };
  const tree = new TreeBuilder(source, problems, mergeRule).build(document, 0);
  if (writtenSize(tree) <= MAX_RENDERED) return tree;
  throw fatal("too-large", `with its indentation, the file ${RENDERS_TOO_LARGE}`, { at: source.at(0) });
}

const QUOTES: Partial<Record<Scalar.Type, ScalarNode["quote"]>> = { QUOTE_SINGLE: "'", QUOTE_DOUBLE: '"' };
const NO_BREAK_SPACE = "\u00a0";
/** How far back to look for the indentation and key of a line. */
const LONGEST_LEAD = 300;

interface Anchored {
  readonly node: Node;
  /** Its levels, once the aliases in it are expanded. */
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
    private readonly mergeRule: MergeRule,
  ) {
    this.#size = source.text.length;
    this.#keepsQuotes = !isJson(source.text);
  }

  /** `depth` counts the collections around the node. */
  build(parsed: ParsedNode, depth: number): Node {
    if (isAlias(parsed)) return this.#alias(parsed, depth);
    if (!parsed.anchor) return this.#content(parsed, depth);
    const deepestBefore = this.#deepest;
    this.#anchors.set(parsed.anchor, "open");
    this.#deepest = depth;
    const node = this.#content(parsed, depth);
    this.#anchors.set(parsed.anchor, { node, height: this.#deepest - depth });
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
    const { type, range } = parsed;
    const { value, spelling } = this.#read(parsed);
    if (spelling?.includes(NO_BREAK_SPACE)) this.#refusePastedSpace(this.source.text.indexOf(NO_BREAK_SPACE, range[0]));
    const quote = type && QUOTES[type];
    return {
      kind: "scalar",
      at: this.#at(parsed),
      end: range[1],
      value,
      spelling,
      quote: this.#keepsQuotes && spelling === undefined ? quote : undefined,
    };
  }

  #read(parsed: Scalar.Parsed): Pick<ScalarNode, "value" | "spelling"> {
    const { type, tag, source } = parsed;
    if (!tag) return { value: parsed.value as ScalarNode["value"], spelling: type === "PLAIN" ? source : undefined };
    const reading = readTagged(tag, source);
    if (!("problem" in reading)) return reading;
    this.problems.error("invalid-yaml", reading.problem, { at: this.#at(parsed) });
    return { value: source };
  }

  /** Text pasted from a web page may have no-break spaces, which YAML would silently make part of a key or value. */
  #refusePastedSpace(offset: number): void {
    const before = this.source.text.slice(Math.max(0, offset - LONGEST_LEAD), offset);
    if (!/(^|\n)[ -]*([\w./-]+:)?$/.test(before)) return;
    this.problems.error("invalid-yaml", PASTED_SPACE, { at: this.source.at(offset) });
  }

  /** The map's own keys win over merged ones, and a later `<<` over an earlier. */
  #map(parsed: YAMLMap.Parsed, depth: number): MapNode {
    const entries = new Map<string, MapEntry>();
    const written = new Map<string, MapEntry>();
    for (const pair of parsed.items) {
      const key = this.build(pair.key, depth);
      const value = pair.value ? this.build(pair.value, depth) : { ...NULL_NODE, at: key.at };
      if (key.kind !== "scalar") {
        this.problems.error("invalid-yaml", "a key cannot be a list or a map; if this is text, put it in quotes", key);
        continue;
      }
      // In `{password:hunter2}` the whole text is a key.
      if (pair.value) this.source.keyEnds.set(pair.key.range[0], pair.key.range[1]);
      if (key.spelling === "<<") {
        for (const entry of this.#merged(value, key)) {
          const mapKey = this.#mapKeyOf(entry, entries);
          const own = written.get(mapKey);
          if (!own || this.mergeRule === "helm") entries.set(mapKey, entry);
          else this.#warnOfLateMerge(own, entry, key);
        }
        continue;
      }
      const entry = { name: key.spelling ?? String(key.value), key, value };
      const mapKey = this.#mapKeyOf(entry, entries);
      const first = written.get(mapKey);
      if (first) this.#refuseRepeat(first, pair.key);
      else written.set(mapKey, entry);
      entries.set(mapKey, entry);
    }
    return { kind: "map", at: this.#at(parsed), entries };
  }

  /** A definition's keys are names, so there `1` and `"1"` are one key. */
  #mapKeyOf(entry: MapEntry, entries: MapNode["entries"]): string {
    return this.source.role === "definition" ? entry.name : mapKeyOf(entry, entries);
  }

  /** What one `<<` brings. In a list of maps, the earlier wins. */
  #merged(value: Node, key: ScalarNode): Iterable<MapEntry> {
    const entries = new Map<string, MapEntry>();
    for (const map of value.kind === "list" ? value.items : [value]) {
      if (map.kind !== "map") this.problems.error("invalid-yaml", "<< merges a map, or a list of maps", key);
      for (const entry of entriesOf(map)) {
        const mapKey = this.#mapKeyOf(entry, entries);
        if (!entries.has(mapKey)) entries.set(mapKey, entry);
      }
    }
    return entries.values();
  }

  /** Here Helm and kubectl depart from YAML's rule, so the file means two things. */
  #warnOfLateMerge(own: MapEntry, merged: MapEntry, { at }: ScalarNode): void {
    if (this.source.role === "definition" || isDeepStrictEqual(toPlain(own.value), toPlain(merged.value))) return;
    const readings = `${quoted(own.name)} keeps the value above this <<, but Helm and kubectl would take the merged one`;
    this.problems.warn("ambiguous-merge", `${readings}; put << first in its map, or remove that key`, { at });
  }

  #refuseRepeat({ name, key }: MapEntry, repeat: ParsedNode): void {
    const { line } = this.source.locate(key.at?.offset ?? 0);
    const message = `duplicate key ${quoted(name)}; the first is on line ${line}`;
    this.problems.error("duplicate-key", message, { at: this.#at(repeat) });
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
    this.#reach(depth + anchored.height, alias);
    this.#size += writtenSize(anchored.node, 2 * depth);
    if (this.#size > MAX_BYTES) throw fatal("too-large", `with its aliases expanded, the file ${TOO_LARGE}`, { at });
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
  return text.trimStart().startsWith("{") && parseJson(text) !== undefined;
}

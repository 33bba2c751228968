// cdk8s hands what `toJson` gives to the `yaml` library, which leaves bare some strings that kubectl then misreads
// (`0o777`, `<<`, a line separator). That library heeds `toJSON`, and writes its own nodes as they ask.
import { Alias, Scalar } from "yaml";
import { isMap } from "../../core/kubernetes/objects";
import { mapValues } from "../../core/records";
import { doubleQuote, fitsLiteralBlock, yamlString } from "../../core/yaml/scalars";

/** An alias is the one node that writes its own text, in any copy of the library. This one refers to nothing. */
class Verbatim extends Alias {
  override toString(): string {
    return doubleQuote(this.source);
  }
}

/** Makes `object` come out right as YAML. To everything else, JSON and assertions included, it stays plain data. */
export function withExactYaml(object: object): object {
  // JSON.stringify passes a key, and the library nothing.
  const toJSON = (key?: string) => (key === undefined ? asNodes(object) : object);
  return needsHelp(object) ? Object.defineProperty(object, "toJSON", { value: toJSON }) : object;
}

function needsQuotes(text: string): boolean {
  return text.includes("\n") ? !fitsLiteralBlock(text) || /^(---|\.\.\.|%)/m.test(text) : yamlString(text) !== text;
}

function needsHelp(data: unknown): boolean {
  if (typeof data === "string") return needsQuotes(data) && !isQuotedAnyway(data);
  if (typeof data !== "object" || data === null) return false;
  return Object.entries(data).some(([key, item]) => (!Array.isArray(data) && needsQuotes(key)) || needsHelp(item));
}

/** The common cases, which the library gets right by itself. */
function isQuotedAnyway(text: string): boolean {
  return /^(|true|false|\d+|[[{][ -~]*)$/.test(text);
}

function asNodes(data: unknown): unknown {
  if (typeof data === "string") return needsHelp(data) ? quoted(data) : data;
  if (Array.isArray(data)) return data.map(asNodes);
  if (!isMap(data)) return data;
  if (!Object.keys(data).some(needsQuotes)) return mapValues(data, asNodes);
  const entries = Object.entries(data).map(
    ([key, item]) => [needsQuotes(key) ? quoted(key) : key, asNodes(item)] as const,
  );
  // Only a Map takes nodes for keys, and one that is met directly is written as `!!omap`.
  return { toJSON: () => new Map(entries) };
}

function quoted(text: string): Scalar | Alias {
  // Even when asked for quotes, the library folds lines, leaves some control characters raw, and writes `<<` bare.
  if (text === "<<" || !/^[ -~]*$/.test(text)) return new Verbatim(text);
  return Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });
}

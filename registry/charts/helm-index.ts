// The index.yaml of a Helm repository.
import { parse } from "../../core/bundled/yaml";
import { RegistryError } from "../../core/errors/registry-error";
import { nearestName, quoted } from "../../core/errors/wording";
import { asArray, asString, dig, parseJson } from "../../core/json";
import { isRecord, own } from "../../core/records";

export interface IndexEntry {
  readonly version: string;
  /** It may be relative to the repository. */
  readonly url: string;
  /** As `sha256:HEX`. Some repositories give none. */
  readonly digest?: string;
}

/** The versions of one chart. `from` is the index's URL, for messages. */
export function entriesInIndex(index: string, chart: string, from: string): IndexEntry[] {
  const charts = chartsIn(sectionOf(chart, index)) ?? chartsIn(index);
  if (!charts) throw new RegistryError("registry-protocol", `${from} is not the index of a Helm repository`);
  const entries = own(charts, chart);
  if (entries !== undefined) return asArray(entries).flatMap(readEntry);
  const nearest = nearestName(chart, Object.keys(charts));
  const hint = nearest ? `; did you mean ${quoted(nearest)}?` : "";
  throw new RegistryError("not-found", `${from} has no chart ${quoted(chart)}${hint}`);
}

/** The index with only that chart, if it is laid out as Helm writes it. Parsing a large one whole takes many seconds. */
function sectionOf(chart: string, index: string): string {
  const start = index.indexOf(`\n  ${chart}:\n`);
  if (start < 0) return "";
  const rest = index.slice(start + 1);
  const end = rest.search(/\n( {2})?[^\s#-]/);
  return `entries:\n${end < 0 ? rest : rest.slice(0, end)}`;
}

function chartsIn(text: string): Record<string, unknown> | undefined {
  try {
    // Every scalar stays text, so that the version 1.10 does.
    const index = parseJson(text) ?? parse(text, { schema: "failsafe", uniqueKeys: false, logLevel: "error" });
    const charts = dig(index, "entries");
    return isRecord(charts) ? charts : undefined;
  } catch {
    return undefined;
  }
}

function readEntry(entry: unknown): IndexEntry[] {
  const version = asString(dig(entry, "version"));
  const url = asString(dig(entry, "urls", 0));
  const [, hex] = /^(?:sha256:)?([\da-f]{64})$/i.exec(asString(dig(entry, "digest")) ?? "") ?? [];
  return version && url ? [{ version, url, digest: hex && `sha256:${hex.toLowerCase()}` }] : [];
}

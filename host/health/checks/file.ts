import type { UnitState } from "../../supervisor/supervisor";
import type { Checker } from "../checker";

const NS_PER_MS = 1_000_000n;
const NS_PER_SECOND = 1_000_000_000n;
const LARGEST_KIB = 64;

interface Status {
  readonly healthy: boolean;
  readonly detail: string;
  readonly times: { readonly start: bigint; readonly status: bigint };
}

export const fileChecker: Checker<"File"> = {
  async failures({ path }, { probes, units }) {
    // One byte more tells a file that is too large.
    const text = await probes.readFile(path, LARGEST_KIB * 1024 + 1);
    const problem = await problemOf(text, firstStartOf(Object.values(await units)));
    return problem ? [`File check: ${path} ${problem}`] : [];
  },
};

/** Any of the executables may be the one that writes the file. */
function firstStartOf(units: readonly UnitState[]): number | undefined {
  const starts = units.flatMap((unit) => unit.startedAtMs ?? []);
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

async function problemOf(text: string | undefined, startedAtMs: number | undefined): Promise<string | undefined> {
  if (text === undefined) return "cannot be read";
  if (Buffer.byteLength(text) > LARGEST_KIB * 1024) return `is larger than ${LARGEST_KIB} KiB`;
  const status = await parseStatus(text);
  if (typeof status === "string") return status;
  if (startedAtMs !== undefined && isStale(status, BigInt(startedAtMs) * NS_PER_MS)) {
    return "is stale: its status_time_unix_nano is from before the process started";
  }
  return status.healthy ? undefined : `reports unhealthy${status.detail && `: ${status.detail}`}`;
}

function isStale({ times }: Status, startedAt: bigint): boolean {
  if (times.status >= startedAt) return false;
  // An agent that counts whole seconds may report within the second of its start.
  const second = startedAt - (startedAt % NS_PER_SECOND);
  return times.status !== second || times.start !== second;
}

/** The status, or why the text is none. */
async function parseStatus(text: string): Promise<Status | string> {
  const { isMap, parseDocument } = await import("../../../core/bundled/yaml.js");
  // Every scalar stays text: the times are past 2^53.
  const document = parseDocument(text, { schema: "failsafe" });
  const [error] = document.errors;
  if (error) return `is not valid YAML (line ${error.linePos?.[0].line})`;
  if (!isMap(document.contents)) return "holds no YAML map";
  const field = (name: string) => {
    const value = document.get(name);
    return typeof value === "string" && !/^(null|~)$/.test(value) ? value : "";
  };

  if (!/^(true|false)$/i.test(field("healthy"))) return 'needs "healthy", true or false';
  const missing = ["start_time_unix_nano", "status_time_unix_nano"].find((name) => !/^\d+$/.test(field(name)));
  if (missing) return `needs "${missing}", a whole number`;
  return {
    healthy: field("healthy").toLowerCase() === "true",
    detail: [field("status").trim(), field("last_error").trim()].filter(Boolean).join(": "),
    times: { start: BigInt(field("start_time_unix_nano")), status: BigInt(field("status_time_unix_nano")) },
  };
}

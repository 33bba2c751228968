// Reads what the operations of session.sh print.
import { HostError } from "../../../core/errors/host-error";
import type { PathFacts } from "../target";
import { fieldsOf } from "./frames";

const KINDS = new Map<number, PathFacts["kind"]>([
  [0o10, "file"],
  [0o04, "directory"],
  [0o12, "link"],
]);

/** Three lists, the first two ended by an empty field: names with their facts, links' targets, and sha256sum's lines. */
export function parseInspection(output: Buffer, own: { account: string; group: string }): Map<string, PathFacts> {
  const fields = fieldsOf(output);
  const factsEnd = fields.indexOf("");
  const targets = fields.slice(factsEnd + 1, -2);
  const digests = new Map((fields.at(-1) ?? "").split("\n").map(parseDigestLine));
  const found = new Map<string, PathFacts>();
  for (let index = 0; index < factsEnd; index += 2) {
    const [path = "", facts = ""] = fields.slice(index, index + 2);
    const [hex = "", user, gid, stamp, userName, groupName] = facts.split("/");
    const bits = Number.parseInt(hex, 16);
    const access = {
      mode: bits & 0o7777,
      owner: user === own.account ? undefined : user,
      ...(user !== own.account && { ownerName: userName }),
      ...(gid !== own.group && { group: groupName === "UNKNOWN" ? gid : groupName }),
    };
    const kind = KINDS.get(bits >> 12) ?? "other";
    if (kind === "file") found.set(path, { kind, ...access, digest: digests.get(path), stamp });
    else if (kind === "link") found.set(path, { kind, digest: targets.shift() });
    else found.set(path, { kind, ...access });
  }
  return found;
}

/** sha256sum starts a line with a backslash when it has escaped the name. */
function parseDigestLine(line: string): [path: string, digest: string] {
  if (!line.startsWith("\\")) return [line.slice(66), line.slice(0, 64)];
  const path = line.slice(67).replace(/\\(.)/g, (_, letter) => ({ n: "\n", r: "\r" })[letter as string] ?? letter);
  return [path, line.slice(1, 65)];
}

/** The real path, then /proc/self/mounts. Of the mounts that hold the path, the last one hides the others. */
export function mountAllowsPrograms(output: Buffer): boolean {
  const [path = "", table = ""] = fieldsOf(output);
  const holder = table
    .split("\n")
    .map((line) => line.split(" "))
    .map(([, point = "", , options = ""]) => ({
      point: point.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))),
      options: options.split(","),
    }))
    .filter(({ point }) => point !== "" && `${path}/`.startsWith(point === "/" ? point : `${point}/`))
    .sort((one, other) => one.point.length - other.point.length)
    .at(-1);
  return !holder?.options.includes("noexec");
}

/** By what `uname -m` says. */
export const ARCHITECTURES = new Map([
  ["x86_64", "amd64"],
  ["aarch64", "arm64"],
  ["armv7l", "arm"],
  ["i686", "386"],
]);

export type Greeting = ReturnType<typeof parseGreeting>;

/** Whatever a login script printed comes before the first field. */
export function parseGreeting(output: Buffer) {
  const [, machine = "", machineId, configHome = "", account = "", group = "", statWorks, ...paths] = fieldsOf(output);
  const [flock, tar, env = "", nice = ""] = paths.map((line) => line.replace(/\n$/, ""));
  // An image that has not booted yet holds that word.
  const known = machineId && machineId !== "uninitialized" ? machineId : undefined;
  return {
    facts: { architecture: ARCHITECTURES.get(machine) ?? machine, machineId: known, configHome },
    account,
    group,
    statWorks: statWorks === "yes",
    /** Where they are; empty for one that is missing. */
    programs: { flock, tar, env, nice },
  };
}

export function unfitTools(label: string, commands: readonly string[]): HostError {
  const needs =
    "It needs GNU coreutils 8.24 or later (or a recent uutils), util-linux's flock, and grep. BusyBox will not do.";
  return new HostError(
    "missing-program",
    `${label} cannot run ${commands.map((one) => `"${one}"`).join(", ")}. ${needs}`,
  );
}

// How the host commands print what they found and did.

import { printable } from "../core/errors/wording";
import { DEFAULT_ROOTS } from "../core/host/paths";
import type { OperatingSystem } from "../core/host/plan";
import type { Action, AgentStatus, Drift } from "../host/results";
import type { Host } from "../host/spec";
import type { SshConnection } from "../host/transport/ssh/connection";
import { paint, table } from "./output";

const SIGNS = { create: ["+", "green"], remove: ["-", "red"] } as const;
const LINE_COLOURS = { "+": "green", "-": "red", "@": "cyan" } as const;

export function describeActions(actions: readonly Action[]): string[] {
  return actions.flatMap(({ verb, kind, subject, note, diff }) => {
    const [sign, colour] = verb === "create" || verb === "remove" ? SIGNS[verb] : (["~", "yellow"] as const);
    const lines = (diff?.split("\n") ?? []).map((line) => {
      const colour = LINE_COLOURS[line[0] as keyof typeof LINE_COLOURS];
      return `    ${colour ? paint(colour, printable(line)) : printable(line)}`;
    });
    return [`${paint(colour, `${sign} ${verb}`)} ${kind} ${printable(subject)}${note ? ` (${note})` : ""}`, ...lines];
  });
}

export function healthOf({ healthy }: AgentStatus): string {
  return healthy === undefined ? "health not checked" : healthy ? "healthy" : "unhealthy";
}

const DRIFT_WORDS: Record<Drift["kind"], string> = {
  missing: "is missing",
  edited: "was edited",
  mode: "has another mode",
  owner: "has another owner",
  unhealthy: "runs, and is unhealthy",
  stray: "is not in its map",
  "package-damaged": "is a damaged package",
  "unit-stopped": "is not running",
  "unit-disabled": "is disabled",
  "unit-edited": "was edited",
  "account-missing": "is an account that is gone",
  "service-returned": "is replaced, and was enabled or started again",
  outdated: "still runs on its older files",
  interrupted: "has an apply that did not finish",
};

function describeDrift({ kind, subject, others }: Drift): string {
  const line = `${subject} ${DRIFT_WORDS[kind]}`;
  return others ? `${line}, nor are ${others} more beside it` : line;
}

/** A table, and under it whatever needs attention. */
export function describeStatuses(statuses: readonly AgentStatus[]): string[] {
  const rows = statuses.map((status) => [
    status.agentId,
    status.typeId,
    status.version ?? "-",
    healthOf(status),
    describeProcesses(status),
    status.drift.length === 0 ? "none" : String(status.drift.length),
    status.stack ?? "command line",
  ]);
  const problems = statuses.flatMap((status) =>
    problemsOf(status).map((line) => `${status.agentId}: ${printable(line)}`),
  );
  const lines = table([["ID", "TYPE", "VERSION", "HEALTH", "PROCESSES", "DRIFT", "OWNER"], ...rows]);
  return problems.length > 0 ? [...lines, "", ...problems] : lines;
}

export function describeProcesses({ units }: AgentStatus): string {
  return (
    units.map(({ executableId, state, pid }) => `${executableId} ${state}${pid ? ` (pid ${pid})` : ""}`).join(", ") ||
    "-"
  );
}

/** A line for each thing that needs attention. */
export function problemsOf({ healthFailures, drift, units }: AgentStatus): string[] {
  return [
    ...healthFailures,
    ...drift.map(describeDrift),
    ...units.filter(({ overridden }) => overridden).map(({ name }) => `${name} is overridden by a drop-in or a mask`),
  ];
}

/** A root that is misspelt, or closed to the user, looks like an empty one. */
export async function nothingInstalled(host: Host, root: string | undefined, login: Login): Promise<string> {
  const os = await host.transport.operatingSystem();
  const advice = ["To look elsewhere, use --root.", ...adviceOnRights(os, login)];
  return `found no sub-agent under ${root ?? DEFAULT_ROOTS[os]}. ${advice.join(" ")}`;
}

/** Undefined for this machine. */
export type Login = Pick<SshConnection, "sudo" | "user"> | undefined;

function adviceOnRights(os: OperatingSystem, login: Login): string[] {
  const isRoot = login ? login.sudo || login.user === "root" : process.getuid?.() === 0;
  if (isRoot || os === "windows") return [];
  return [`If only the user root may read it, ${login ? "add --sudo" : "run this with sudo"}.`];
}

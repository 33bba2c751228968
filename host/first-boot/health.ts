// A sub-agent's health checks, as the machine runs them. Pure.
import { parseDuration } from "../../core/durations";
import type { HostCheck } from "../../core/host/plan";
import { identityOf } from "../accounts/identity";
import type { Check } from "../health/checker";
import { authorityOf } from "../health/connection";
import { bareHost } from "../health/ports";
import { defaultWaitMs } from "../health/wait";
import { executableName } from "../supervisor/names";
import { becoming } from "../target/linux/execute";
import type { BootAgent } from "./agent";
import { commandStep } from "./commands";
import type { UserDataSettings } from "./options";
import { unsupported } from "./refusals";
import type { Step } from "./steps";

/** A machine that is booting is busy, and nobody is there to try again. */
const SHORTEST_WAIT_MS = 60_000;
const LARGEST_FILE = 1 << 20;

/** The programs that the machine needs for a kind of check. Of each list, one will do. */
const PROGRAMS: Partial<Record<HostCheck<string>["kind"], string>> = { Http: "curl wget", Tcp: "bash" };

export function healthSteps(agent: BootAgent, { healthTimeout = "" }: UserDataSettings) {
  const { template, paths, spec } = agent;
  const running = template.units.map(({ name }): Step => ["running", name]);
  const health = [...running, ...template.checks.checks.flatMap((check) => stepsOfCheck(agent, check))];
  const logs = template.units.map(({ name, executableId }): Step => {
    const file = paths.join(paths.layout.logs, `${executableName(executableId)}.log`);
    return ["log", name, spec.plan.fileLogging ? file : ""];
  });
  const waitMs = parseDuration(healthTimeout) ?? Math.max(defaultWaitMs(template.checks), SHORTEST_WAIT_MS);
  const wait: Step[] = health.length > 0 ? [["await_health", String(wholeSeconds(waitMs))]] : [];
  return { wait, health, logs };
}

export function programsForHealth({ template }: BootAgent): string[] {
  return [...new Set(template.checks.checks.flatMap(({ kind }) => PROGRAMS[kind] ?? []))];
}

function stepsOfCheck(agent: BootAgent, check: HostCheck<string>): Step[] {
  const seconds = wholeSeconds(agent.template.checks.timeoutMs);
  switch (check.kind) {
    case "Process":
      return [];
    case "File":
      return [reading(agent, "file", check.path), ["status_file", "file", check.path]];
    case "Tcp":
      return [["tcp", bareHost(check), String(check.port), String(seconds)]];
    case "Exec":
      return [commandStep(agent, `Exec check: ${check.path}`, check, { seconds })];
    case "Http":
      return httpSteps(agent, check, seconds);
  }
}

function httpSteps(agent: BootAgent, check: Check<"Http">, seconds: number): Step[] {
  const { scheme = "http", caFile, insecure, serverName, headers, healthyStatusCodes } = check;
  if (serverName !== undefined) {
    throw unsupported(agent.paths, "an Http check with a server_name", "Set wait to false (--no-wait).");
  }
  const path = check.path.replace(/^\/?/, "/").replace(/[^!-~]+|#/g, encodeURIComponent);
  const authorities = caFile === undefined || insecure ? [] : [reading(agent, "authorities", caFile)];
  const request: Step = [
    "http",
    `${scheme}://${authorityOf(check)}${path}`,
    String(seconds),
    healthyStatusCodes.join(" "),
    authorities.length > 0 ? "authorities" : "",
    insecure ? "yes" : "",
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
  ];
  return [...authorities, request];
}

/** The agent's account may have put a link there, so the file is read with that account's rights. */
function reading({ installation }: BootAgent, name: string, path: string): Step {
  return ["read_into", name, ...becoming(identityOf(installation)), path, String(LARGEST_FILE)];
}

function wholeSeconds(milliseconds: number): number {
  return Math.max(1, Math.ceil(milliseconds / 1000));
}

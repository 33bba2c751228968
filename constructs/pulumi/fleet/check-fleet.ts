import * as pulumi from "@pulumi/pulumi";
import { Problems } from "../../../core/errors/problems";
import { nearestName, quoted } from "../../../core/errors/wording";
import { checkSettings, DURATION, namesOnly, TEXTS } from "../../check-settings";
import { AGENT_RULES, HOST_RULES, SOURCE_RULES } from "../host-agent-rules";
import type { FleetTypes, HostFleetArgs } from "./host-fleet-args";
import { waveProblems } from "./waves";

const FLEET = {
  ...namesOnly(SOURCE_RULES),
  hosts: null,
  agents: null,
  rollout: { settings: { canary: null, waveSize: null, soak: DURATION } },
};
const HOST = { ...namesOnly(HOST_RULES), skip: HOST_RULES.skip, overrides: null, deletedWith: null, dependsOn: null };
const AGENT = { ...namesOnly(AGENT_RULES), hosts: TEXTS };
const OVERRIDE = { values: null, env: null };

/** Checks the fleet's shape, before any resource is made. Each `HostAgent` checks what it is given. */
export function checkFleet(name: string, args: HostFleetArgs<FleetTypes>): void {
  const problems = new Problems(name);
  const refuse = (message: string) => problems.error("invalid-setting", message);
  const checkName = (given: string, known: object, setting: string, kind: string) => {
    if (Object.hasOwn(known, given)) return;
    const suggestion = nearestName(given, Object.keys(known));
    problems.error("invalid-setting", `${setting}: the fleet has no ${kind} ${quoted(given)}`, { suggestion });
  };
  /** The entries of a map whose keys decide which resources there are, which an Output could not. */
  const entries = <Item>(map: Readonly<Record<string, Item>> | undefined, setting: string) => {
    if (isPlainMap(map)) return Object.entries(map);
    refuse(`${setting} must be a plain object, by name; Outputs may stand inside it`);
    return [];
  };

  checkSettings(args, FLEET, problems);
  const [hosts, agents] = [entries(args.hosts, "hosts"), entries(args.agents, "agents")];
  for (const [key, host] of hosts) checkSettings(host, HOST, problems, `hosts.${key}.`);
  for (const [key, agent] of agents) checkSettings(agent, AGENT, problems, `agents.${key}.`);
  problems.throwIfFailed();

  for (const [key, { overrides = {} }] of hosts) {
    for (const [agent, override = {}] of entries(overrides, `hosts.${key}.overrides`)) {
      checkName(agent, args.agents, `hosts.${key}.overrides`, "sub-agent");
      checkSettings(override, OVERRIDE, problems, `hosts.${key}.overrides.${agent}.`);
    }
  }
  for (const [key, agent] of agents) {
    for (const host of agent.hosts ?? []) checkName(host, args.hosts, `agents.${key}.hosts`, "host");
  }
  const { canary } = args.rollout ?? {};
  for (const host of Array.isArray(canary) ? canary : []) checkName(host, args.hosts, "rollout.canary", "host");
  waveProblems(args.rollout ?? {}).forEach(refuse);
  problems.throwIfFailed();
}

function isPlainMap(map: unknown): map is object {
  const isLater = pulumi.Output.isInstance(map) || map instanceof Promise;
  return typeof map === "object" && map !== null && !Array.isArray(map) && !isLater;
}

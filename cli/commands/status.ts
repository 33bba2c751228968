import type { Command } from "commander";
import type { AgentStatus } from "../../host/results";
import { addExamples, ExitStatus } from "../command";
import { addFleetOptions, type FleetFlags, isFleet } from "../fleet/options";
import { addHostOptions, idOption, onHost } from "../host-options";
import { describeStatuses, nothingInstalled } from "../host-view";
import { addKubernetesOptions, kubernetesStatus } from "../kubernetes-status";
import { printJson, reportFailure, stderrReporter } from "../output";

export function define(command: Command): void {
  addHostOptions(command.addOption(idOption("only this sub-agent (default: all)")), { manyHosts: true })
    .summary("show the health and drift of sub-agents")
    .description(
      "Shows each sub-agent's version, health and drift. It changes nothing, and exits with 1 if one is unhealthy. " +
        "For a fleet it also does so if one has drifted or is missing, or if a host is silent.",
    )
    .action(async (flags: FleetFlags) => {
      if (await kubernetesStatus(command)) return;
      if (!isFleet(flags)) return hostStatus(command, flags);
      const { fleetStatus }: typeof import("../fleet/status") = require("../fleet/status");
      await fleetStatus(flags);
    });
  addFleetOptions(command);
  addKubernetesOptions(command);
  addExamples(
    command,
    "status",
    "status --kubernetes --context prod --wait",
    "status --id probe --ssh admin@web-1 --sudo --format json",
    "status --ssh web-1 --ssh web-2 --sudo",
    "status --inventory hosts.ini --limit web --sudo",
    "status --stack prod",
  );
}

async function hostStatus(command: Command, { id, root, format }: FleetFlags): Promise<void> {
  const found = await onHost(command, async (operations, host, connection): Promise<(AgentStatus | Error)[]> => {
    if (id !== undefined) return [await operations.agentStatus(host, { agentId: id, root })];
    const all = await operations.agentStatuses(host, root);
    if (all.length === 0) stderrReporter.warn(await nothingInstalled(host, root, connection));
    return all;
  });
  const agents = found.filter((one): one is AgentStatus => !(one instanceof Error));
  const healthy = agents.length === found.length && agents.every((agent) => agent.healthy);
  if (format === "json") printJson({ healthy, agents });
  else if (agents.length > 0) console.log(describeStatuses(agents).join("\n"));
  else if (found.length === 0) console.log("No sub-agent is installed.");
  for (const error of found.filter((one) => one instanceof Error)) reportFailure(error, "text");
  if (!healthy) process.exitCode = ExitStatus.failed;
}

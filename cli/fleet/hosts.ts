// The hosts of `--ssh` and of `--inventory`, each asked for whatever it has.
import { resolve } from "node:path";
import { HostError } from "../../core/errors/host-error";
import { type HostLocation, locationOf } from "../../host/inventory/location";
import { limitHosts } from "../../host/inventory/patterns";
import { agentStatus, agentStatuses } from "../../host/operations/status";
import type { Host } from "../../host/spec";
import { connectionTo, sharedConnection } from "../host-options";
import { type Login, nothingInstalled } from "../host-view";
import type { FleetFlags } from "./options";
import { type Finding, failedFinding, findingOf } from "./rows";
import type { FleetMember } from "./survey";

/** With no `--ssh`, it is this machine. */
export function addressedMembers(flags: FleetFlags): FleetMember[] {
  const { ssh, id, root } = flags;
  const member = (name: string, connection: FleetMember["connection"]): FleetMember => {
    const ask = (host: Host) => findAgents(host, connection(), root, id);
    return { name, connection, questions: [{ agentId: id, ask }] };
  };
  if (ssh === undefined) return [member("this machine", () => undefined)];
  return [...new Set(ssh)].map((name) => member(name, () => connectionTo(name, flags)));
}

export function inventoryMembers(file: string, flags: FleetFlags): FleetMember[] {
  // It loads the YAML parser.
  const { readInventory }: typeof import("../../host/inventory/read") = require("../../host/inventory/read");
  const shared = sharedConnection(flags);
  return limitHosts(readInventory(file), flags.limit, "--limit").map((entry) => {
    const location = () => locationOf(entry, shared);
    const ask = (host: Host) => findAgents(host, location().connection, rootOf(location(), flags), flags.id);
    return { name: entry.name, connection: () => location().connection, questions: [{ agentId: flags.id, ask }] };
  });
}

/** On this machine a root may be relative, as it may with no inventory. */
function rootOf(location: HostLocation<unknown>, flags: FleetFlags): string | undefined {
  const root = location.root ?? flags.root;
  return root && !location.connection ? resolve(root) : root;
}

async function findAgents(
  host: Host,
  login: Login,
  root: string | undefined,
  agentId: string | undefined,
): Promise<Finding[]> {
  if (agentId !== undefined) return [findingOf(await agentStatus(host, { agentId, root }))];
  const found = await agentStatuses(host, root);
  if (found.length === 0) throw new HostError("not-installed", await nothingInstalled(host, root, login));
  return found.map((one) => (one instanceof Error ? failedFinding(one) : findingOf(one)));
}

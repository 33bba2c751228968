import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fatal } from "../../core/errors/problems";
import { DEFAULT_ROOTS } from "../../core/host/layout";
import { entriesOf, field, isNull, type Node, NULL_NODE } from "../../core/yaml/nodes";
import { unreadable } from "../../core/yaml/text-file";
import { type Installation, type Report, readAgents, shownKey } from "./installation";
import { readTreeFile, unwrapped } from "./trees";

const SELF = "agent-control";
const LINUX_FOLDER = /[\\/]etc[\\/]newrelic-agent-control$/;
const WINDOWS_FOLDER = /[\\/]Program Files[\\/]New Relic[\\/]newrelic-agent-control$/i;

/** The root that goes with a configuration folder in its usual place, also inside a copy or a mounted image. */
export function rootBeside(folder: string): string | undefined {
  const path = resolve(folder);
  if (LINUX_FOLDER.test(path)) return path.replace(LINUX_FOLDER, DEFAULT_ROOTS.linux);
  if (WINDOWS_FOLDER.test(path)) return path.replace(WINDOWS_FOLDER, "/ProgramData/New Relic/newrelic-agent-control");
  return undefined;
}

/** Reads a configuration folder, and what the fleet service pushed to the folder `fleetData`. */
export function readFolderInstallation(folder: string, fleetData: string | undefined, report: Report): Installation {
  const localFile = (id: string) => join(folder, "local-data", id, "local_config.yaml");
  const local = (id: string) => (exists(localFile(id)) ? readTreeFile(localFile(id)) : NULL_NODE);
  const pushed = (id: string) => (fleetData ? readPushed(join(fleetData, id, "remote_config.yaml")) : undefined);
  if (!exists(localFile(SELF))) {
    const message = `${folder} is not Agent Control's configuration folder: there is no ${localFile(SELF)}`;
    throw fatal("invalid-installation", message);
  }
  if (!fleetData) {
    report.notes.push("No fleet-data was read. If the fleet service manages this host, give --root or --fleet-data.");
  }

  function valuesOf(id: string): Node {
    const values = pushed(id);
    if (!values) return local(id);
    const lost = entriesOf(local(id)).flatMap(({ name }) => (field(values, name) ? [] : shownKey(name)));
    const rest = lost.length > 0 ? ` Only the local file sets ${lost.join(", ")}.` : "";
    report.notes.push(`${id} has the values that the fleet service pushed, in place of its local ones.${rest}`);
    return values;
  }

  const settings = local(SELF);
  const pushedSettings = pushed(SELF);
  const pushedAgents = field(pushedSettings, "agents");
  report.unusedSettings(pushedSettings, ["fleet-data/agents"], "fleet-data/");
  if (pushedAgents) report.notes.push("The sub-agents are those that the fleet service pushed.");
  const agents = readAgents(pushedAgents ?? field(settings, "agents"), valuesOf, report);
  const isUnused = (id: string) => id !== SELF && !agents.some((agent) => agent.id === id);
  for (const [name, path] of Object.entries({ "local-data": join(folder, "local-data"), "fleet-data": fleetData })) {
    const unused = path ? namesIn(path).filter(isUnused) : [];
    for (const id of unused) report.notCarriedOver.push(`${name}/${id}: no sub-agent uses it.`);
  }
  const types = join(folder, "dynamic-agent-types");
  return {
    platform: WINDOWS_FOLDER.test(resolve(folder)) ? "windows" : undefined,
    agents,
    settings,
    typeFiles: namesIn(types).map((name) => join(types, name)),
    env: new Map(),
  };
}

/** Undefined if nothing was pushed, or it was taken back. */
function readPushed(path: string): Node | undefined {
  if (!exists(path)) return undefined;
  const values = unwrapped(field(readTreeFile(path), "config"), `${path} (config)`);
  return isNull(values) ? undefined : values;
}

/** What we may not look at is an error. Taken for absent, it would give a project with other values. */
export function exists(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    throw unreadable(path, error);
  }
}

function namesIn(folder: string): string[] {
  try {
    return (exists(folder) ? readdirSync(folder) : []).filter((name) => !name.startsWith(".")).sort();
  } catch (error) {
    throw unreadable(folder, error);
  }
}

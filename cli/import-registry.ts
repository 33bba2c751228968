// The flags of `import` that concern the registry and the lock file, and the work that they ask for.
import { type Command, Option } from "commander";
import type { AgentType } from "../core/agent-type";
import type { Imported } from "../registry/import";
import { parsePackage } from "../registry/oci/reference";
import type { TypeRequest } from "../registry/types/request";
import { stderrReporter } from "./output";
import { addRegistryOptions, addTypeRegistryOptions, registryOptions, repeated } from "./registry-options";

export function addImportRegistryOptions(command: Command): void {
  for (const option of [
    new Option("--update", "resolve ranges and tags afresh, and replace the pins of these types").conflicts("offline"),
    new Option("--pin-packages", "pin the default version of each package that the types name"),
    new Option("--package <repository:version>", "pin this package (repeatable)").argParser(repeated),
    new Option("--pin-keys", "pin the keys that sign the types and their packages").conflicts("verifySignatures"),
  ]) {
    command.addOption(option.helpGroup("Pinning options:"));
  }
  addRegistryOptions(command);
  addTypeRegistryOptions(command);
}

/** Writes nothing. With only local definitions and no pinning flag, it loads no registry code. */
export async function importFromRegistry(
  command: Command,
  requests: readonly TypeRequest[],
  local: readonly AgentType[],
): Promise<Imported> {
  const { update, pinPackages, pinKeys, package: names } = command.opts();
  if (requests.length === 0 && !(update || pinPackages || pinKeys || names)) return { types: [] };
  const { importTypes }: typeof import("../registry/import") = require("../registry/import");
  const options = { ...registryOptions(command), update, pinPackages, pinKeys, packages: names?.map(parsePackage) };
  return importTypes(requests, local, options, stderrReporter);
}

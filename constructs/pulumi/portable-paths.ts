import { isAbsolute, relative, sep } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "../../core/records";

/** The keys, anywhere in a connection or in the settings of a registry or Vault, that name a file of this machine. */
const PATH_KEYS = new Set(["file", "caFile", "configFile", "location", "cacheDirectory"]);

/**
 * Makes the paths that lead into the project relative, so that stored inputs outlive a move of the checkout.
 * The provider runs in the same folder as the program, also for refresh and destroy.
 */
export function withPortablePaths<Settings>(settings: Settings): Settings {
  if (Array.isArray(settings)) return settings.map(withPortablePaths) as Settings;
  if (typeof settings !== "object" || settings === null) return settings;
  return mapValues(settings as Record<string, unknown>, (value, key) =>
    typeof value === "string" && PATH_KEYS.has(key) ? portable(value) : withPortablePaths(value),
  ) as Settings;
}

function portable(path: string): string {
  // Older SDKs and engines do not tell the project's folder.
  const told = pulumi.getRootDirectory?.() ?? "";
  const fromProject = relative(isAbsolute(told) ? told : process.cwd(), path);
  const steps = fromProject.split(sep);
  if (!isAbsolute(path) || steps[0] === ".." || isAbsolute(fromProject)) return path;
  const fromHere = relative(process.cwd(), path).split(sep).join("/");
  return fromHere.startsWith("../") ? fromHere : `./${fromHere}`;
}

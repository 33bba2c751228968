import { join } from "node:path";
import { fatal } from "../../core/errors/problems";
import type { Reporter } from "../../core/reporter";
import { parseLocation } from "../../registry/oci/location";
import { DEFAULT_LOCK_FILE, type TypeRegistryOptions } from "../../registry/options";
import { findTypes, guessPlatform, localTypes, reportUnusedTypes } from "./agent-types";
import { type CarriedAgent, carryOver } from "./carry-over";
import type { Setting } from "./configuration";
import { handOverSteps, type Step } from "./hand-over";
import { importFlags } from "./import-flags";
import { Report } from "./installation";
import { inCluster, onHost, type Placement, type PlacementOptions } from "./placement";
import { reportInvalidValues, reportUnfitForFlux, reportUnresolved } from "./review";
import { readSettings, type Settings } from "./settings";
import { sharedSettings } from "./shared-settings";
import { readSource } from "./source";

export interface MigrateOptions extends PlacementOptions {
  readonly out: string;
  /** Definition files and folders, which win over the installation's and the registry's. */
  readonly types?: readonly string[];
  /** What is set here wins over the installation's mirror settings. */
  readonly registry: TypeRegistryOptions;
}

/** All that a project is written from. */
export interface Migration {
  readonly placement: Placement;
  readonly agents: readonly CarriedAgent[];
  readonly shared: object;
  readonly settings: readonly Setting[];
  readonly importFlags: readonly string[];
  readonly installationFolders: readonly string[];
  readonly report: Report;
  readonly steps: readonly Step[];
  saveLock(): Promise<void>;
}

/** Reads the installation, and fetches the types that it lacks. It writes nothing but the download cache. */
export async function planMigration(options: MigrateOptions, reporter: Reporter): Promise<Migration> {
  const report = new Report();
  const { installation, folders } = readSource(options, report);
  const local = localTypes(installation, options.types ?? [], reporter, report);
  const platform = installation.platform ?? options.os ?? guessPlatform(installation, local);
  const placement = platform === "kubernetes" ? inCluster(options, installation, report) : onHost(options, platform);
  const settings = readSettings(installation.settings, report);
  const flags = withAbsoluteFolder(options.registry);
  const typeRegistry = {
    ...overridden(settings.types, flags),
    lockFile: join(options.out, DEFAULT_LOCK_FILE),
  };
  const found = await findTypes(installation.agents, platform, local, typeRegistry, { reporter, report });
  if (found.agents.length === 0) {
    const message = `${options.source} has no sub-agent that can be carried over`;
    throw fatal("invalid-installation", [message, ...report.notCarriedOver, ...report.notes].join("\n  "));
  }

  reportUnusedTypes(installation, local, found.agents, report);

  const surroundings = { env: installation.env, secrets: credentialsIn(settings), resolved: resolvedBy(placement) };
  const { agents, configuration, known } = carryOver(found.agents, surroundings, report);
  const packages = overridden(settings.packages, { location: flags.location, plainHttp: flags.plainHttp });
  const shared = sharedSettings({ ...settings, packages }, placement, { configuration, known, report });
  reportInvalidValues(agents, settings.variants, placement.root, report);
  reportUnresolved(agents, surroundings.resolved, report);
  if (options.target === "cdk8s") reportUnfitForFlux(configuration.settings, report);
  return {
    ...{ placement, agents, shared, report },
    importFlags: importFlags(typeRegistry, known, report),
    settings: configuration.settings,
    installationFolders: folders,
    steps: handOverSteps(placement, configuration.settings),
    async saveLock() {
      for (const change of found.lockChanges) await change.save();
    },
  };
}

/** The installation's credentials are for its own mirror, and go to no other registry. */
function overridden(installed: TypeRegistryOptions, given: TypeRegistryOptions): TypeRegistryOptions {
  // Commander gives true for a `--no-` flag that is absent.
  const flags = Object.entries(given).filter(
    ([name, value]) => value !== undefined && !(name === "verifySignatures" && value),
  );
  const isElsewhere = given.location !== undefined && given.location !== installed.location;
  const { username, password, token, ...rest } = installed;
  const credentials = isElsewhere || given.password || given.token ? {} : { username, password, token };
  return { ...rest, ...credentials, ...Object.fromEntries(flags) };
}

/** The project's commands run in another folder than this one. */
function withAbsoluteFolder(registry: TypeRegistryOptions): TypeRegistryOptions {
  const location = parseLocation(registry);
  return "folder" in location ? { ...registry, location: location.folder } : registry;
}

function credentialsIn({ types, vaultSources }: Settings): string[] {
  const credentials = [types.password, types.token, ...Object.values(vaultSources).map(({ token }) => token)];
  return credentials.filter((credential) => typeof credential === "string");
}

function resolvedBy({ target, platform }: Placement): string[] {
  if (target === "cdk8s") return [];
  return platform === "kubernetes" ? ["nr-vault", "nr-kubesec", "nr-kubecm"] : ["nr-vault", "nr-file"];
}

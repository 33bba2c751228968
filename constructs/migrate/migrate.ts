import { join, resolve } from "node:path";
import type { Platform } from "../../core/definition/definition";
import { fatal } from "../../core/errors/problems";
import { DEFAULT_ROOTS, targetPaths } from "../../core/host/layout";
import type { OperatingSystem } from "../../core/host/plan";
import type { Reporter } from "../../core/reporter";
import type { SupervisorKind } from "../../provider/supervisor/supervisor";
import { parseLocation } from "../../registry/oci/location";
import { DEFAULT_LOCK_FILE, type TypeRegistryOptions } from "../../registry/options";
import type { Target } from "../generator/module";
import { findTypes, guessPlatform, localTypes } from "./agent-types";
import { type CarriedAgent, carryOver } from "./carry-over";
import type { Setting } from "./configuration";
import { handOverSteps, type Step } from "./hand-over";
import { Report } from "./installation";
import { reportInvalidValues, reportUnfitForFlux, reportUnresolved } from "./review";
import { readSettings, type Settings } from "./settings";
import { type Placement, sharedSettings } from "./shared-settings";
import { readSource, type SourceOptions } from "./source";

export interface MigrateOptions extends SourceOptions {
  readonly target: Target;
  readonly out: string;
  readonly os?: OperatingSystem;
  readonly supervisor?: SupervisorKind;
  readonly namespace?: string;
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
  readonly known: ReadonlySet<string>;
  readonly typeRegistry: TypeRegistryOptions;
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
  const placement = placementOf(options, platform, installation.agentsNamespace);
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

  const surroundings = { env: installation.env, secrets: credentialsIn(settings), resolved: resolvedBy(placement) };
  const { agents, configuration, known } = carryOver(found.agents, surroundings, report);
  const packages = overridden(settings.packages, { location: flags.location, plainHttp: flags.plainHttp });
  const shared = sharedSettings({ ...settings, packages }, placement, { configuration, known, report });
  reportInvalidValues(agents, settings.variants, placement.root, report);
  reportUnresolved(agents, surroundings.resolved, report);
  if (options.target === "cdk8s") reportUnfitForFlux(configuration.settings, report);
  return {
    ...{ placement, agents, shared, known, typeRegistry, report },
    settings: configuration.settings,
    installationFolders: folders,
    steps: handOverSteps(placement, configuration.settings),
    async saveLock() {
      for (const change of found.lockChanges) await change.save();
    },
  };
}

function placementOf(options: MigrateOptions, platform: Platform, agentsNamespace: string | undefined): Placement {
  const { target, namespace, supervisor } = options;
  if (platform === "kubernetes") return { target, platform, namespace, agentsNamespace };
  if (target === "cdk8s") {
    throw fatal("invalid-setting", `${options.source} is a host's installation, and hosts need --target pulumi`);
  }
  const { root: given = DEFAULT_ROOTS[platform] } = options;
  const root = targetPaths(platform).isAbsolute(given) ? given : resolve(given);
  return { target, platform, supervisor, root: root === DEFAULT_ROOTS[platform] ? undefined : root };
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

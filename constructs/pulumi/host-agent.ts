import * as pulumi from "@pulumi/pulumi";
import { fatal } from "../../core/errors/problems";
import type { AgentLayout } from "../../core/host/paths";
import { STATE_FORMAT, type StoredStatus } from "../../provider/state";
import { type PlainArgs, prepare } from "./agent-inputs";
import { skipDebugTraces } from "./debug-traces";
import { noteDeclared } from "./declared-agents";
import type { AnyEnv, AnyValues, HostAgentArgs } from "./host-agent-args";
import { requireRegistration } from "./inline-programs";
import { OUTPUTS, withInputs } from "./inputs";
import { stackName, withoutStack } from "./program";
import { AGENT } from "./providers";
import { reportIfSkipped } from "./skipped-creates";

/** The inputs that say what a host should have. While it is skipped, the engine keeps the stored ones. */
export const DESIRED = ["plan", "target", "settings", "redact", "secretRevisions"];

/**
 * One sub-agent on one host: its files, packages and supervised processes. A change succeeds once the agent is
 * healthy, and is rolled back otherwise.
 */
export class HostAgent<Values extends object = AnyValues, Env extends object = AnyEnv> extends pulumi.CustomResource {
  /** Whether it was healthy at the last change or refresh. Undefined if `wait` is off, or the host has always been skipped. */
  readonly healthy: pulumi.Output<boolean | undefined>;
  /** The version of the agent's package, if it has one. */
  readonly version: pulumi.Output<string | undefined>;
  /** The digest of each installed package, by its id in the definition. */
  readonly digests: pulumi.Output<Readonly<Record<string, string>>>;
  /** Where the sub-agent's files are on the host. */
  readonly directories: pulumi.Output<AgentLayout>;
  /** The name of each executable's unit, by its id in the definition. */
  readonly units: pulumi.Output<Readonly<Record<string, string>>>;
  declare private readonly status: pulumi.Output<StoredStatus | undefined>;
  /** Never set. It lets `HostFleet` read the types of a generated class's values. */
  declare protected readonly typeArguments?: { readonly values: Values; readonly env: Env };

  constructor(name: string, args: HostAgentArgs<Values, Env>, opts?: pulumi.CustomResourceOptions) {
    const skip = readSkip(name, { ...args });
    const prepared = withInputs({ ...args }, (plain, unwrap) => {
      const run = { stack: stackName(), isPreview: pulumi.runtime.isDryRun() };
      const context = { ...run, name, identity: Symbol(name), wrap: OUTPUTS, unwrap };
      return prepare(plain as PlainArgs, context).catch((error: unknown) => Promise.reject(withoutStack(error)));
    });
    // The SDK makes an Output of each key, set or not.
    const keys = args.forgetUnreachable === undefined ? DESIRED : [...DESIRED, "forgetUnreachable"];
    const inputs = keys.map((key) => [key, prepared.apply(({ inputs }) => inputs[key])]);
    const props = {
      ...AGENT.inputs,
      format: STATE_FORMAT,
      ...Object.fromEntries(inputs),
      ...(skip && { skip }),
      status: undefined,
    };
    const options = AGENT.options(skip ? pulumi.mergeOptions(opts, { ignoreChanges: DESIRED }) : opts);
    skipDebugTraces();
    super(AGENT.type, name, props, options);

    noteDeclared(this, { name, isSkipped: skip, prepared });
    void reportIfSkipped(this.id, prepared);
    requireRegistration(this);
    this.healthy = this.status.apply((status) => status?.healthy);
    this.digests = this.status.apply((status) => status?.digests ?? {});
    this.units = this.status.apply((status) => status?.units ?? {});
    // The program can tell these, so a preview has them. Going through the URN makes their users wait for the agent.
    this.version = this.urn.apply(() => prepared.apply(({ version }) => version as string | undefined));
    this.directories = this.urn.apply(() => prepared.apply(({ directories }) => directories as AgentLayout));
  }
}

/** It decides the resource's options, which cannot wait for an Output. */
function readSkip(name: string, { skip }: { readonly skip?: unknown }): boolean {
  if (pulumi.Output.isInstance(skip) || skip instanceof Promise) {
    const message = `${name}: skip must be a plain true or false, not an Output`;
    throw withoutStack(fatal("invalid-setting", message));
  }
  return skip === true;
}

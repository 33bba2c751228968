import * as pulumi from "@pulumi/pulumi";
import { formatDiagnostic } from "../../../core/errors/format";
import type { KubernetesPlan } from "../../../core/kubernetes/plan";
import { outsideReferences } from "../../../core/render";
import type { Rendered } from "../../../core/rendered";
import { UNKNOWN } from "../../../core/values/markers";
import { readVault, type VaultOptions } from "../../../provider/vault";
import { refusal } from "../../kubernetes/refusal";
import { type AgentSettings, renderAgent } from "../../kubernetes/render-agent";
import { resolveReferences } from "../../resolvers";
import { splitMarks, withInputs } from "../inputs";
import { withoutStack } from "../program-error";
import type { KubernetesAgentArgs } from "./args";
import { clusterResolvers } from "./cluster-references";
import { exposureWarnings, hasUnknownAddress, marksOf } from "./object-marks";
import type { ObjectResource } from "./register-object";
import { registerPlan } from "./register-plan";
import { settle } from "./settle";
import { Cluster } from "./stack-state";

type Args = KubernetesAgentArgs<object, object>;

/** One sub-agent: the objects that its type declares, rendered with its values, as `@pulumi/kubernetes` resources. */
export class KubernetesAgent<
  Values extends object = Record<string, unknown>,
  Env extends object = Record<string, string>,
> extends pulumi.ComponentResource {
  /** The sub-agent's id, which its objects bear as the label `agent-constructs/agent-id`. */
  readonly agentId: string;
  /** The resources, by the keys under which the definition declares their objects. */
  readonly objects: pulumi.Output<Record<string, ObjectResource>>;
  readonly #name: string;
  readonly #registered: Promise<Record<string, ObjectResource>>;

  constructor(name: string, args: KubernetesAgentArgs<Values, Env>, opts: pulumi.ComponentResourceOptions = {}) {
    // The engine is not given the arguments: it would store them, and they may hold secrets that nothing marks.
    super("agent-constructs:kubernetes:KubernetesAgent", name, {}, opts);
    this.agentId = args.agentId ?? name;
    this.#name = name;
    this.#registered = this.#register(args as Args, opts).catch((error) => {
      throw withoutStack(error);
    });
    this.objects = pulumi.output(this.#registered);
  }

  /** Pulumi awaits this before it lists a component's children, so that `dependsOn: agent` covers every object. */
  protected override async initialize(): Promise<void> {
    // The base class calls it before this class's constructor has run.
    await Promise.resolve();
    await this.#registered;
  }

  async #register(args: Args, opts: pulumi.ComponentResourceOptions): Promise<Record<string, ObjectResource>> {
    checkTimeout(args, this.#name);
    const { values, env, namespace, agentsNamespace, labels, annotations, vault } = args;
    const inputs = { values, env, namespace, agentsNamespace, labels, annotations, vault };
    // A component's own dependsOn orders its children's creation, but not their deletion.
    const after = (earlier: readonly pulumi.Resource[]): pulumi.CustomResourceOptions => ({
      parent: this,
      dependsOn: withInputs([inputs, opts.dependsOn], (plain) =>
        [(plain as unknown[])[1], earlier].flat().filter(pulumi.Resource.isInstance),
      ),
    });

    const rendered = await this.#render(args, (await settle(inputs)) as typeof inputs, after([]));
    for (const warning of [...rendered.warnings, ...exposureWarnings(rendered, this.#name)]) {
      pulumi.log.warn(formatDiagnostic(warning), this);
    }
    const namespaces = await this.#joinCluster(rendered, args);
    return registerPlan(rendered, {
      ...args,
      name: this.#name,
      after: (earlier) => after([...namespaces, ...earlier]),
    });
  }

  async #render(args: Args, plain: Record<string, unknown>, readOptions: pulumi.CustomResourceOptions) {
    const settings = { ...args, ...plain, agentId: this.agentId, construct: this.#name } as AgentSettings;
    const vault = splitMarks(plain.vault);
    const resolvers = {
      "nr-vault": (key: string) =>
        vault.unknownPaths.length > 0 ? UNKNOWN : readVault(vault.data as VaultOptions | undefined, key),
      ...clusterResolvers(this.#name, readOptions),
      ...Object.fromEntries(Object.entries(args.resolvers ?? {}).filter(([, resolver]) => resolver)),
    };
    const wanted = outsideReferences(args.type, settings);
    const references = await resolveReferences<unknown>(wanted, resolvers, this.#name, settle);
    return renderAgent(args.type, { ...settings, references });
  }

  /** Claims the objects, and gives the namespaces that they must wait for. */
  #joinCluster(rendered: Rendered<KubernetesPlan>, { createNamespaces }: Args): Promise<pulumi.Resource[]> {
    const { plan, secretPaths, unknownPaths } = rendered;
    const cluster = Cluster.of(this.getProvider("kubernetes:core/v1:Namespace"));
    const known = Object.entries(plan.objects).filter(([key]) => !hasUnknownAddress(marksOf(rendered, key)));
    cluster.claims.claim(
      this.#name,
      known.map(([, object]) => object),
    );
    const settings = createNamespaces ? (["namespace", "agentsNamespace"] as const) : [];
    if (settings.some((setting) => secretPaths.some(([field]) => field === setting))) {
      throw refusal(this.#name, "exposed-secret", "createNamespaces cannot take a secret name: it is part of a URN");
    }
    return Promise.all(
      settings.map((setting) =>
        unknownPaths.some(([field]) => field === setting)
          ? cluster.unknownNamespace(`${this.#name}/${setting}`)
          : cluster.namespace(plan[setting], this.#name),
      ),
    );
  }
}

function checkTimeout({ timeoutSeconds = 1 }: Args, construct: string): void {
  if (Number.isInteger(timeoutSeconds) && timeoutSeconds > 0) return;
  const message = "timeoutSeconds must be a whole number above 0";
  throw refusal(construct, "invalid-setting", message);
}

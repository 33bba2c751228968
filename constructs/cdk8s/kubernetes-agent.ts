import { ApiObject } from "cdk8s";
import type { Construct } from "constructs";
import type { KubernetesAgentType } from "../../core/agent-type";
import { type Diagnostic, formatDiagnostic } from "../../core/errors/diagnostic";
import { ValidationError } from "../../core/errors/validation-error";
import { FLAG, OptionChecker, objectOf, STRING } from "../../core/options";
import { mapValues } from "../../core/records";
import { outsideReferences } from "../../core/render";
import type { ValuesLayer } from "../../core/values/typed";
import type { ValuesFile } from "../../core/values/values-file";
import { constructError, definitionWarnings } from "../diagnostics";
import { rollingWorkloads } from "../kubernetes/checksum";
import { withMarkedSecrets } from "../kubernetes/credentials";
import type { HelmTemplateOptions } from "../kubernetes/delivery/options";
import type { KubernetesAgentOptions, KubernetesPlacement } from "../kubernetes/options";
import { AGENT_LIST, checkOptions, HELM_TEMPLATE_OPTIONS, SHARED_OPTIONS } from "../kubernetes/options";
import { holdsPlaceholder, showPlaceholders } from "../kubernetes/placeholders";
import {
  type KubernetesRenderOptions,
  namespacesOfCharts,
  type RenderedAgent,
  renderAgent,
} from "../kubernetes/render-agent";
import type { Resolvers } from "../resolvers";
import { resolveReferencesSync } from "../resolvers";
import { AgentObject } from "./agent-object";
import type { OrderedAgent } from "./agent-order";
import { AppState } from "./app-state";
import { secretWarnings } from "./secret-warnings";

export interface KubernetesAgentProps<
  Values extends object = Record<string, unknown>,
  Env extends object = Record<string, string>,
> extends KubernetesAgentOptions,
    KubernetesPlacement {
  /** The definition. */
  readonly type: KubernetesAgentType;
  /** The values: an object, a file, or layers of either, of which later ones win. @default - the definition's defaults */
  readonly values?: Values | ValuesFile | readonly (ValuesLayer<Values> | ValuesFile)[] | undefined;
  /** What `${nr-env:NAME}` gives. The process's own environment is never read. @default - none */
  readonly env?: Env | undefined;
  /** Reads outside references, such as `${nr-vault:…}`. A result is a secret, unless it is a `fluxVariable`. @default - none */
  readonly resolvers?: Resolvers | undefined;
  /** Silences the warning that a manifest holds a secret, for output that is encrypted or stays out of git. @default false */
  readonly allowSecrets?: boolean | undefined;
  /**
   * Any name for the cluster, in an app whose charts go to several. Sub-agents clash, and share their namespaces,
   * within one cluster only.
   * @default - the whole app goes to one cluster
   */
  readonly cluster?: string | undefined;
  /** The sub-agents that must be ready before this one is installed. @default [] */
  readonly dependsOn?: readonly KubernetesAgent<object, object>[] | undefined;
  /** With `delivery: "helm"`, what the chart may assume about the cluster. @default - Helm's own defaults */
  readonly helm?: HelmTemplateOptions | undefined;
}

const schema = objectOf<KubernetesAgentProps>({
  ...SHARED_OPTIONS,
  allowSecrets: FLAG,
  cluster: STRING,
  dependsOn: AGENT_LIST,
  helm: HELM_TEMPLATE_OPTIONS,
});
const checker = new OptionChecker("cdk8s-agent", schema, { allowNull: true });

// Nodes of two versions of `constructs` do not nest, so ours is of the copy that cdk8s itself uses.
const Cdk8sConstruct: typeof Construct = Object.getPrototypeOf(ApiObject);

/** One sub-agent: the objects that its type declares, rendered with its values, in the enclosing chart. */
export class KubernetesAgent<
  Values extends object = Record<string, unknown>,
  Env extends object = Record<string, string>,
> extends Cdk8sConstruct {
  /** The sub-agent's id, which its objects have in the label `agent-constructs/agent-id`. */
  readonly agentId: string;
  /** The warnings from rendering, which were also printed to stderr. The definition's own are in `type.warnings`. */
  readonly warnings: readonly Diagnostic[];
  readonly #objects = new Map<string, AgentObject>();

  constructor(scope: Construct, id: string, props: KubernetesAgentProps<Values, Env>) {
    super(scope, id);
    try {
      checkOptions(props, checker, this.node.path);
      this.agentId = props.agentId ?? id;
      this.warnings = this.#addObjects(props).map(readable);
    } catch (error) {
      throw error instanceof ValidationError ? readableError(error) : error;
    }
    for (const warning of this.warnings) console.error(formatDiagnostic(warning));
  }

  /** Gives the warnings. */
  #addObjects(props: KubernetesAgentProps<Values, Env>): Diagnostic[] {
    const { path } = this.node;
    const { cluster = "" } = props;
    const app = AppState.of(this);
    for (const warning of definitionWarnings(props.type)) app.warnOnce(warning);

    const predecessors = (props.dependsOn ?? []).map((earlier, index) => {
      const known = app.order.agents.get(earlier);
      if (known?.cluster === cluster) return known;
      throw constructError(
        path,
        "invalid-setting",
        `dependsOn.${index} must be a KubernetesAgent of the same app and cluster`,
      );
    });
    const rendered = renderProps(props, { agentId: this.agentId, construct: path, predecessors });
    const { plan } = rendered;
    app.ownersIn(cluster).assign(path, Object.values(plan.objects));
    app.order.agents.set(this, {
      construct: this,
      cluster,
      rendered,
      delivery: props.delivery ?? "flux",
      predecessors,
    });
    for (const earlier of predecessors) app.writeAfter(this, earlier.construct);
    const namespaces = props.createNamespaces ? [plan.namespace, plan.agentsNamespace] : [];
    for (const name of [...namespaces, ...namespacesOfCharts(rendered)]) app.requireNamespace(cluster, name, this);
    for (const [key, manifest] of Object.entries(plan.objects)) {
      this.#objects.set(key, new AgentObject(this, key, manifest));
    }
    if (props.rollOnChange) {
      for (const [key, sources] of rollingWorkloads(plan)) {
        this.#object(key).rollsWith = sources.map((source) => this.#object(source));
      }
    }

    const exposures = props.allowSecrets ? [] : secretWarnings(rendered, path);
    return [...rendered.warnings, ...exposures];
  }

  /** The keys under which the definition declares its objects, in its order, and those of a rendered chart's objects. */
  get objectKeys(): readonly string[] {
    return [...this.#objects.keys()];
  }

  /** The object that the definition declares under `key`, for `addJsonPatch`, `metadata` and `addDependency`. */
  object(key: string): ApiObject {
    return this.#object(key);
  }

  #object(key: string): AgentObject {
    const object = this.#objects.get(key);
    if (object) return object;
    const message = `its type declares no object "${key}", only ${this.objectKeys.join(", ")}`;
    throw constructError(this.node.path, "invalid-setting", message);
  }
}

function renderProps(
  props: KubernetesAgentProps<object, object>,
  context: { agentId: string; construct: string; predecessors: readonly OrderedAgent[] },
): RenderedAgent {
  const { construct } = context;
  const settings = withMarkedSecrets({ ...props, ...context }) as KubernetesRenderOptions;
  const resolved = resolveReferencesSync(outsideReferences(props.type, settings), props.resolvers, construct);
  const references = mapValues(resolved, (result) =>
    holdsPlaceholder(result.reveal()) ? String(result.reveal()) : result,
  );
  const rendered = renderAgent(props.type, { ...settings, references }, holdsPlaceholder);
  if ((props.flux === false || props.delivery === "argocd") && holdsPlaceholder(rendered.plan)) {
    const why = props.flux === false ? "flux is false" : 'delivery is "argocd"';
    throw constructError(construct, "invalid-placeholder", `${why}, so nothing would fill its fluxVariable`);
  }
  return rendered;
}

/** A cdk8s program seldom catches an error, so Node prints it, with ten frames of its stack. */
function readableError({ diagnostics }: ValidationError): ValidationError {
  const error = new ValidationError(diagnostics.map(readable));
  // The mistake is in the program, whose line our own frames would crowd out.
  Error.captureStackTrace(error, KubernetesAgent);
  return error;
}

function readable(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, message: showPlaceholders(diagnostic.message) };
}

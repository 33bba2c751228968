import type { KubernetesAgentType } from "../../core/agent-type";
import type { ValuesLayer } from "../../core/values/typed";
import type { ValuesFile } from "../../core/values/values-file";
import type { KubernetesAgentOptions, KubernetesPlacement } from "../kubernetes/options";
import type { Resolvers } from "../resolvers";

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
}

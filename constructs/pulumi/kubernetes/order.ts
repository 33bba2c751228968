import { groupOf } from "../../../core/kubernetes/objects";
import type { KubernetesPlan, Manifest } from "../../../core/kubernetes/plan";

const FOUNDATIONS = ["Namespace", "CustomResourceDefinition"];
const CONFIGURATION_KINDS = ["ConfigMap", "Secret", "ServiceAccount"];
const CONFIGURATION_GROUPS = ["source.toolkit.fluxcd.io", "rbac.authorization.k8s.io"];

/**
 * The objects in stages. Each is created after those before it, and deleted before them: Flux needs a release's
 * source and values while it uninstalls. A Service or a claim stays with its workload, since Pulumi waits for its pods.
 */
export function stagesOf({ objects }: KubernetesPlan): [key: string, object: Manifest][][] {
  return [0, 1, 2].map((stage) => Object.entries(objects).filter(([, object]) => stageOf(object) === stage));
}

function stageOf(object: Manifest): number {
  if (FOUNDATIONS.includes(object.kind)) return 0;
  const group = groupOf(object);
  return (group === "" ? CONFIGURATION_KINDS.includes(object.kind) : CONFIGURATION_GROUPS.includes(group)) ? 1 : 2;
}

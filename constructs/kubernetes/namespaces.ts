import { MANAGED_BY } from "../../core/kubernetes/labels";
import type { Manifest } from "../../core/kubernetes/plan";

/** It bears no sub-agent's id, so that pruning one leaves it to the others. */
export function namespaceManifest(name: string): Manifest {
  const labels = { [MANAGED_BY.label]: MANAGED_BY.value };
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, labels, annotations: {} } };
}

import { MANAGED_BY } from "../../core/kubernetes/labels";
import type { Manifest } from "../../core/kubernetes/plan";

/** Deleting a namespace deletes all that anyone has in it, so Flux and Argo CD must leave it when it leaves git. */
const NEVER_PRUNED = {
  "kustomize.toolkit.fluxcd.io/prune": "disabled",
  "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
};

/** It bears no sub-agent's id, so that deleting one by its labels leaves it too. */
export function namespaceManifest(name: string): Manifest {
  const labels = { [MANAGED_BY.label]: MANAGED_BY.value };
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, labels, annotations: NEVER_PRUNED } };
}

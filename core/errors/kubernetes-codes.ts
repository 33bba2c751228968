/** What can be wrong with a sub-agent's Kubernetes objects. */
export type KubernetesDiagnosticCode =
  /** Two objects have the same kind, namespace and name. */
  "duplicate-object";

/** What can be wrong with a sub-agent's Kubernetes objects. */
export type KubernetesDiagnosticCode =
  /** Two objects have the same kind, namespace and name. */
  | "duplicate-object"
  /** Kubernetes would refuse an object's name or namespace, or a key in its data. */
  | "invalid-object-name"
  /** Kubernetes would refuse a label or an annotation, or its key is one of ours. */
  | "invalid-label"
  /** The type declares Flux objects, and `flux` is false. */
  | "flux-required"
  /** `rollOnChange` is set, but no workload of the type reads one of its ConfigMaps or Secrets. */
  | "nothing-to-roll"
  /** A Flux placeholder has a wrong name, or stands where Flux would not fill it. */
  | "invalid-placeholder"
  /** A secret is written into a synthesised manifest. */
  | "secret-in-manifest"
  /** A secret lands outside the data of a Secret. */
  | "secret-outside-secret";

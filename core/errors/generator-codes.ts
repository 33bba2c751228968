/** What can go wrong in `import` and `migrate`. */
export type GeneratorDiagnosticCode =
  /** Generated files, or the lock file, no longer match their definitions. */
  | "stale-output"
  /** Two definitions differ, but have one id and platform. In `validate`, a warning. */
  | "duplicate-type"
  /** A file that we did not generate is where the output would go. */
  | "output-exists"
  /** The source of `migrate` is not an installation, or holds no sub-agent that can be carried over. */
  | "invalid-installation"
  /** `pulumi` or `kubectl` did not take the secrets of `migrate --store-secrets`. */
  | "secrets-not-stored"
  /** The output could not be written. */
  | "output-unwritable";

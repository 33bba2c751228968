/** What can go wrong in `import` and `migrate`. */
export type GeneratorDiagnosticCode =
  /** Generated files, or the lock file, no longer match their definitions. */
  | "stale-output"
  /** Two definitions differ, but have one id and platform. */
  | "duplicate-type"
  /** A file that we did not generate is where the output would go. */
  | "output-exists"
  /** The output could not be written. */
  | "output-unwritable";

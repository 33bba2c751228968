/** What can go wrong while generating typed constructs. */
export type GeneratorDiagnosticCode =
  /** Generated files no longer match their definitions. */
  "stale-output";

/** What can be wrong with a definition, with values, or with a construct's settings. */
export type DiagnosticCode = "credential-unavailable";

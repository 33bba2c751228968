import type { DiagnosticCode } from "./diagnostic-codes";

/** A place in a file. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The text of the line, masked where it may be secret. */
  readonly sourceLine?: string;
}

/** One problem with the user's input. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly code: DiagnosticCode;
  readonly message: string;
  readonly location?: SourceLocation;
  /** The construct's path, or the resource's name, when the input came from a program. */
  readonly construct?: string;
  /** The variable's dotted path. */
  readonly variable?: string;
  /** The nearest valid name. */
  readonly suggestion?: string;
}

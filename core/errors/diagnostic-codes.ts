import type { GeneratorDiagnosticCode } from "./generator-codes";
import type { KubernetesDiagnosticCode } from "./kubernetes-codes";
import type { PulumiDiagnosticCode } from "./pulumi-codes";

type CoreDiagnosticCode =
  /** A file or folder cannot be read. */
  | "file-unreadable"
  /** An option of a construct or a command is wrong. */
  | "invalid-setting"
  /** The variable or file that should hold a credential does not. */
  | "credential-unavailable";

/** What can be wrong with a definition, with values, or with a construct's settings. */
export type DiagnosticCode =
  CoreDiagnosticCode | GeneratorDiagnosticCode | KubernetesDiagnosticCode | PulumiDiagnosticCode;

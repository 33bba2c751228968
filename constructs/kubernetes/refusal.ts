import type { DiagnosticCode } from "../../core/errors/diagnostic-codes";
import { ValidationError } from "../../core/errors/validation-error";

/** An error for one problem with a construct. */
export function refusal(construct: string, code: DiagnosticCode, message: string): ValidationError {
  return new ValidationError([{ severity: "error", code, construct, message }]);
}

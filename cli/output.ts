// Results go to stdout, all else to stderr.
import { AgentConstructsError } from "../core/errors/base";
import { ValidationError } from "../core/errors/validation-error";
import type { Reporter } from "../core/reporter";

export const stderrReporter: Reporter = {
  progress: (line) => console.error(line),
  warn: (line) => console.error(`warning: ${line}`),
};

export function printJson(result: unknown): void {
  console.log(JSON.stringify(result, null, 2));
}

export function reportFailure(error: unknown, format: string): void {
  if (!(error instanceof AgentConstructsError)) {
    console.error(error);
    return;
  }
  const { code, message } = error;
  console.error(error instanceof ValidationError ? message : `error ${code}: ${message}`);
  if (format === "json") printJson({ error: { code, message } });
}

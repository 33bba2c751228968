import type { Published } from "../registry/publish/artifact";
import { printJson, stderrReporter } from "./output";

/** The result of `push` and of `mirror`. */
export function printPublished(location: string, artifacts: readonly Published[], format: string): void {
  if (format === "json") {
    printJson({ location, artifacts });
    return;
  }
  stderrReporter.progress(`Published to ${location}`);
  for (const { repository, tag, digest, signed } of artifacts) {
    console.log(`${repository}:${tag}@${digest} ${signed ? "signed" : "unsigned"}`);
  }
}

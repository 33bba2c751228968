import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { projectRoot } from "../project.mjs";
import { runProgram } from "./programs.mjs";
import { filesIn, heading, say } from "./show.mjs";

export async function kubernetesDemo(signal) {
  const dist = join(projectRoot, "dist");
  heading("Kubernetes: synthesising examples/kubernetes/main.ts with cdk8s");
  rmSync(dist, { recursive: true, force: true });
  await runProgram(process.execPath, ["--import", "tsx", "examples/kubernetes/main.ts"], { signal });
  for (const path of filesIn(dist).filter((name) => name.endsWith(".yaml"))) {
    say(path);
    for (const document of parseAllDocuments(readFileSync(path, "utf8"))) {
      const { kind, metadata } = document.toJS();
      say(`  ${kind.padEnd(16)}${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`);
    }
  }
}

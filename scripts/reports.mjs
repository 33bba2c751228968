// Rewrites the files that are derived from the source. A test fails while one of them is stale.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installAndBuild, projectRoot } from "./project.mjs";

installAndBuild();
const { reports } = await import("./reports/index.mjs");
for (const [path, report] of Object.entries(reports)) {
  mkdirSync(dirname(join(projectRoot, path)), { recursive: true });
  writeFileSync(join(projectRoot, path), report());
  console.log(`wrote ${path}`);
}

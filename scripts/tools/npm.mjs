import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fetchOnce, fetchStep } from "./cache.mjs";

/** The node_modules folder of an install of tools that are too heavy for devDependencies, such as "pnpm@10.0.0". */
export function npmTools(...packages) {
  const project = fetchOnce("npm", packages.join("+"), (folder) => {
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), '{ "private": true }\n');
    fetchStep("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", ...packages], { cwd: folder });
  });
  return join(project, "node_modules");
}

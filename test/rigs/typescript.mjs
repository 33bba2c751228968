// Compiles programs as a user's project would, with this checkout and its peers linked in.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "../../scripts/project.mjs";
import { run } from "./processes.mjs";

/** Stands in for `npm install` in `folder`. */
export function linkPackages(folder) {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(projectRoot, join(folder, "node_modules/agent-constructs"));
  for (const name of ["@pulumi", "@types", "cdk8s", "constructs", "typescript", "ts-node", "tsx"]) {
    symlinkSync(join(projectRoot, "node_modules", name), join(folder, "node_modules", name));
  }
}

/** Runs TypeScript 5 or 7 in `folder`, and fails with what it says. */
export async function compile(major, folder, ...args) {
  const compiler = join(projectRoot, "node_modules", major === 5 ? "typescript" : "typescript-7", "bin/tsc");
  const { status, stdout, stderr } = await run(process.execPath, [compiler, ...args], { cwd: folder });
  assert.equal(status, 0, stdout + stderr);
}

// Usage: test.mjs [--unit] [PART_OF_A_PATH...]
// Files named *.system.test.mjs drive real servers or the Pulumi engine; --unit leaves them out.
import { parseArgs } from "node:util";
import { findFiles, installAndBuild, runOrExit } from "./project.mjs";

const { values, positionals } = parseArgs({ options: { unit: { type: "boolean" } }, allowPositionals: true });
const files = findFiles(["test"], /\.test\.mjs$/)
  .filter((file) => !(values.unit && file.endsWith(".system.test.mjs")))
  .filter((file) => positionals.length === 0 || positionals.some((part) => file.includes(part)));
if (files.length === 0) {
  console.error(`No test file matches ${positionals.join(", ")}`);
  process.exit(2);
}

installAndBuild();
// Most system tests wait on other processes, so a few more files than cores run at once.
runOrExit(process.execPath, ["--test", "--test-reporter=spec", "--test-concurrency=3", ...files]);

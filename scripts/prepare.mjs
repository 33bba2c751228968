// npm runs this for `npm pack` and for an install from a git URL. On a fresh clone the compiler is not there yet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { projectRoot, runOrExit } from "./project.mjs";

if (!existsSync(join(projectRoot, "node_modules/typescript-7"))) {
  // The calling npm hands its own settings down, such as --dry-run, and its stdout is the tarball's name.
  const settings = ["--include=dev", "--no-dry-run", "--no-global", "--ignore-scripts", "--no-audit", "--no-fund"];
  runOrExit("npm", ["ci", ...settings], { stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
}
await import("./build.mjs");

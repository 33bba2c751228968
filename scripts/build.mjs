// Builds lib/: the compiled source, and the scripts that are sent to hosts.
import { chmodSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findFiles, projectRoot, sourceFolders, tsc } from "./project.mjs";

const lib = join(projectRoot, "lib");

rmSync(lib, { recursive: true, force: true });
tsc("--project", "tsconfig.build.json");
for (const script of findFiles(sourceFolders, /\.(sh|ps1)$/)) cpSync(join(projectRoot, script), join(lib, script));
chmodSync(join(lib, "cli/main.js"), 0o755);

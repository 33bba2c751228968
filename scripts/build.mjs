// Builds lib/: the compiled source, the format's compiled schema, and the scripts that are sent to hosts.
import { chmodSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { findFiles, projectRoot, sourceFolders, tsc } from "./project.mjs";

const lib = join(projectRoot, "lib");
const require = createRequire(import.meta.url);

/** Loading ajv and compiling at run time would double the start-up time of every command. */
function compileFormatSchema() {
  const { Ajv } = require("ajv");
  const standaloneCode = require("ajv/dist/standalone").default;
  const { FORMAT_SCHEMA } = require(join(lib, "core/definition/schema.js"));
  // Unknown fields are valid, but get a warning, so the compiled check has to find them.
  const closed = JSON.parse(JSON.stringify(FORMAT_SCHEMA), (keyword, value) =>
    keyword === "additionalProperties" && value === true ? false : value,
  );
  const reporting = { allErrors: true, verbose: true, messages: false, strictTypes: true };
  const ajv = new Ajv({ ...reporting, allowUnionTypes: true, ownProperties: true, code: { source: true } });
  const code = standaloneCode(ajv.addSchema(closed, "format"), { validate: "format" });
  writeFileSync(join(lib, "core/definition/compiled-schema.js"), code);
}

rmSync(lib, { recursive: true, force: true });
tsc("--project", "tsconfig.build.json");
compileFormatSchema();
for (const script of findFiles(sourceFolders, /\.(sh|ps1)$/)) cpSync(join(projectRoot, script), join(lib, script));
chmodSync(join(lib, "cli/main.js"), 0o755);

// Builds lib/: the compiled source, the format's compiled schema, and the scripts that are sent to hosts.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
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
  // ajv copies its list of errors at every `$ref`, which takes minutes on a file with a flood of them.
  const appending = code.replace(/vErrors\.concat\(([\w.]+)\)/g, "append(vErrors, $1)");
  const append = "function append(list, more) { for (const item of more) list.push(item); return list; }";
  writeFileSync(join(lib, "core/definition/compiled-schema.js"), `${appending}\n${append}\n`);
}

/**
 * Editors and commit hooks run these commands all the time, and finding and reading their 140 modules took longer than
 * their work. The error classes stay outside, since `main` must recognise them, and commander with them.
 */
async function bundleQuickCommands() {
  const errors = join(lib, "core/errors");
  const shareErrorClasses = {
    name: "share-error-classes",
    setup: (build) =>
      build.onResolve({ filter: /\/(base|validation-error)$/ }, ({ path, resolveDir }) =>
        dirname(join(resolveDir, path)) === errors
          ? { path: `../../core/errors/${basename(path)}`, external: true }
          : undefined,
      ),
  };
  const yamlLicence = readFileSync(join(dirname(require.resolve("yaml/package.json")), "LICENSE"), "utf8");
  await require("esbuild").build({
    entryPoints: ["validate", "render", "schema"].map((name) => join(lib, `cli/commands/${name}.js`)),
    outdir: join(lib, "cli/commands"),
    absWorkingDir: projectRoot,
    allowOverwrite: true,
    bundle: true,
    platform: "node",

    external: ["commander"],
    plugins: [shareErrorClasses],
    footer: { js: `/* This file includes the package yaml.\n\n${yamlLicence}*/` },
  });
}

rmSync(lib, { recursive: true, force: true });
tsc("--project", "tsconfig.build.json");
compileFormatSchema();
await bundleQuickCommands();
for (const script of findFiles(sourceFolders, /\.(sh|ps1)$/)) cpSync(join(projectRoot, script), join(lib, script));
chmodSync(join(lib, "cli/main.js"), 0o755);

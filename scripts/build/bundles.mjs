// The files of lib/ that hold other packages' code, and the list of those packages with their licences.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { findFiles, projectRoot } from "../project.mjs";

const NOTICES = "THIRD-PARTY-NOTICES.txt";
const lib = join(projectRoot, "lib");

/**
 * Requiring `process` runs all its getters, and so opens stdin. commander needs `child_process` only for commands that
 * are programs of their own. Together they took a tenth of the start-up.
 */
const cheaperBuiltins = {
  name: "cheaper-builtins",
  setup(build) {
    const namespace = "cheaper";
    const modules = {
      process: "module.exports = process;",
      child_process: 'module.exports = new Proxy({}, { get: (_, name) => require("node:child_process")[name] });',
    };
    build.onResolve({ filter: /^(node:)?(child_)?process$/, namespace: "file" }, ({ path }) => ({
      path: path.replace("node:", ""),
      namespace,
    }));
    build.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: modules[path] }));
  },
};

/** The source has only its declaration. */
const compiledSchema = {
  name: "compiled-schema",
  setup(build) {
    build.onResolve({ filter: /^\.\/compiled-schema$/ }, () => ({
      path: join(lib, "core/definition/compiled-schema.js"),
    }));
  },
};

/** esbuild leaves such characters in regular expressions. With even one, Node takes longer to read the whole file. */
function inAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Replaces a source file's module in lib/ with a bundle, and gives the files that went into that. */
async function bundle(source, options) {
  const { metafile, outputFiles } = await build({
    entryPoints: [source],
    outfile: join(lib, source.replace(/ts$/, "js")),
    absWorkingDir: projectRoot,
    bundle: true,
    platform: "node",
    format: source.endsWith(".mts") ? "esm" : "cjs",
    // The same library as ES modules, of which the bundler can drop what is not used.
    alias: { yaml: fileURLToPath(new URL("browser/index.js", import.meta.resolve("yaml/package.json"))) },
    // Names stay: stack traces show them, and errors are known by their class's name.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 120,
    metafile: true,
    write: false,
    banner: { js: `// Includes other packages: see lib/${NOTICES}.` },
    ...options,
  });
  for (const { path, text } of outputFiles) writeFileSync(path, inAscii(text));
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
}

/**
 * A bundled library takes less room, and less time to load. But a user's `npm audit` does not see it, and a fix to it
 * needs a release of ours. So a library that opens a connection or parses an archive stays a dependency.
 */
export async function bundleLibraries() {
  const inputs = await Promise.all(findFiles(["core/bundled"], /\.m?ts$/).map((source) => bundle(source)));
  return inputs.flat();
}

/** Finding and reading the 150 modules of these commands took longer than their work. */
export function bundleQuickCommands({ sourcemap }) {
  return bundle("cli/quick.ts", {
    sourcemap,
    plugins: [cheaperBuiltins, compiledSchema],
  });
}

export function writeNotices(bundledFiles) {
  const folders = bundledFiles.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const read = (name) => readFileSync(join(projectRoot, folder, name), "utf8");
    const { name, version } = JSON.parse(read("package.json"));
    return `== ${name}@${version} ==\n\n${read("LICENSE").trim()}\n`;
  });
  const heading = "cli/quick.js and the files in core/bundled/ include code of these packages.\n";
  writeFileSync(join(lib, NOTICES), [heading, ...notices].join("\n"));
}

// Compiling takes most of a quick command's time, so V8's bytecode is kept. It lies beside its source, as Python's does,
// and never in a user's cache: only one who could change the source can change what runs.
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";

/**
 * Loads a bundle that requires only Node's own modules. `saveCache` keeps what has been compiled so far, so call it
 * after the work; each `use` of a bundle has its own cache.
 */
export function loadWithCodeCache<Exports>(file: string, use: string): { exports: Exports; saveCache(): void } {
  const source = readFileSync(file);
  const cacheFile = `${file}.${use}.${process.version}.cache`;
  const cachedData = readCache(cacheFile, source);
  const wrapped = `(function (module, exports, require, __dirname) {${source}\n})`;
  const script = new Script(wrapped, { filename: file, cachedData });
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, require, dirname(file));
  return {
    exports: module.exports as Exports,
    saveCache() {
      if (!cachedData || script.cachedDataRejected) writeCache(cacheFile, source, script);
    },
  };
}

/** V8 compares only the lengths of sources, so a cache starts with the whole of its own. */
function readCache(file: string, source: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(file);
    return stored.subarray(0, source.length).equals(source) ? stored.subarray(source.length) : undefined;
  } catch {
    return undefined;
  }
}

/** V8 trusts the bytecode, so the file appears only once it is whole and on the disk. */
function writeCache(file: string, source: Buffer, script: Script): void {
  const partial = `${file}.${process.pid}.${Math.random().toString(36).slice(2)}.cache`;
  try {
    // This comes first, so that a read-only installation does not pay for the bytecode.
    writeFileSync(partial, source, { flag: "wx", mode: 0o644 });
    try {
      writeFileSync(partial, script.createCachedData(), { flag: "a", flush: true });
      renameSync(partial, file);
    } finally {
      rmSync(partial, { force: true });
    }
  } catch {
    // The command works without a cache.
  }
}

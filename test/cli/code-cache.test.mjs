import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { projectRoot } from "../../scripts/project.mjs";
import { run } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";

const LOAD = `
  const { exports, saveCache } = require(process.argv[1]).loadWithCodeCache(process.argv[2], "test");
  process.stdout.write(exports.word());
  saveCache();`;

function newBundle() {
  const folder = scratch();
  const file = join(folder, "bundle.js");
  const write = (word) => writeFileSync(file, `exports.word = () => "${word}";`);
  write("one");
  async function load() {
    const { stdout, stderr } = await run(process.execPath, ["-e", LOAD, join(projectRoot, "lib/cli/code-cache"), file]);
    assert.equal(stderr, "");
    return stdout;
  }
  return { folder, cache: `${file}.test.${process.version}.cache`, write, load };
}

test("the cache is written once, and not used for another source of the same length", async () => {
  const { cache, write, load } = newBundle();
  assert.equal(await load(), "one");
  const { ino } = statSync(cache);
  assert.equal(await load(), "one");
  assert.equal(statSync(cache).ino, ino);
  write("two");
  assert.equal(await load(), "two");
});

test("a cache that is cut short is replaced", async () => {
  const { cache, load } = newBundle();
  await load();
  const cut = readFileSync(cache).subarray(0, -100);
  writeFileSync(cache, cut);
  assert.equal(await load(), "one");
  assert.ok(statSync(cache).size > cut.length);
});

test("a cache that cannot be written is done without, and leaves nothing", async () => {
  const { folder, cache, load } = newBundle();
  mkdirSync(cache);
  assert.equal(await load(), "one");
  assert.equal(readdirSync(folder).length, 2);
});

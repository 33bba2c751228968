// `apply` of a `string_map`, as a whole process, beside the same with a tenth of the files.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { cliPath } from "../../test/rigs/processes.mjs";
import { scratch } from "../../test/rigs/scratch.mjs";
import { fixture } from "../agents.mjs";
import { interleave, numbered, timedRun } from "../measure.mjs";
import { timesAsMuch } from "../report.mjs";

export const full = { count: 5000, rounds: 3 };
export const tiny = { count: 10, rounds: 1 };

const STEPS = { first: "first apply", again: "nothing to change", changed: "every file changed" };

export async function measure({ count, rounds }) {
  const { large, small } = await interleave(rounds, { large: () => live(count), small: () => live(count / 10) });
  return Object.entries(STEPS).map(([step, name]) =>
    timesAsMuch(`${count} files, ${name}`, { ours: large[step], beside: "a tenth", theirs: small[step], goal: 12 }),
  );
}

async function live(count) {
  const root = join(scratch(), "root");
  async function apply(interval, changes) {
    const texts = numbered(count, "check").map((name) => [`${name}.yaml`, `name: ${name}\ninterval: ${interval}\n`]);
    const files = Object.fromEntries(texts);
    const values = join(scratch({ "values.yaml": stringify({ files }) }), "values.yaml");
    const flags = ["--id=map", `--values=${values}`, `--root=${root}`, "--supervisor=standalone", "--format=json"];
    const { seconds, stdout } = await timedRun(process.execPath, [
      cliPath,
      "apply",
      fixture("string-map.yaml"),
      ...flags,
    ]);
    assert.equal(JSON.parse(stdout).changed, changes);
    const folder = join(root, "filesystem/map/conf.d");
    const found = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
    assert.deepEqual(Object.fromEntries(found), files);
    return seconds;
  }
  return { first: await apply("15s", true), again: await apply("15s", false), changed: await apply("30s", true) };
}

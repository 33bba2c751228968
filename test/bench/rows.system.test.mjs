// Only that the harness still runs, and that its sides still do the same work. No figure is judged.
import assert from "node:assert/strict";
import { test } from "node:test";
import { findFiles } from "../../scripts/project.mjs";
import { needs, requireLinux } from "../rigs/requirements.mjs";

test("every row loads, and its tiny size has the settings of its full one", async () => {
  for (const file of findFiles(["bench/rows"], /\.mjs$/)) {
    const { full, tiny } = await import(`../../${file}`);
    assert.deepEqual(Object.keys(tiny), Object.keys(full), file);
  }
});

for (const name of ["start-up", "string-map", "synth"]) {
  test(`the row ${name} runs`, needs(requireLinux), async () => {
    const { measure, tiny } = await import(`../../bench/rows/${name}.mjs`);
    assert.match((await measure(tiny))[0], /\| [\d.]+ times \| goal at most/);
  });
}

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../scripts/tools/cache.mjs";
import { debianFolder } from "../scripts/tools/debian.mjs";
import { run } from "../test/rigs/processes.mjs";
import { scratch } from "../test/rigs/scratch.mjs";

/**
 * Runs each side once a round, so that a change in the machine's pace falls on all alike. The order turns round each
 * time. A side gives named figures, or nothing to sit a round out; the result has each figure's samples, by side.
 */
export async function interleave(rounds, sides) {
  const names = Object.keys(sides);
  const samples = Object.fromEntries(names.map((name) => [name, {}]));
  for (let round = 0; round < rounds; round++, names.reverse()) {
    for (const name of names) {
      for (const [figure, value] of Object.entries((await sides[name](round)) ?? {})) {
        samples[name][figure] = [...(samples[name][figure] ?? []), value];
      }
    }
  }
  return samples;
}

/** Gives `{ seconds, result }`. */
export async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { seconds: (performance.now() - started) / 1000, result };
}

/** Runs a program that must succeed, and gives `{ seconds, stdout }`. */
export async function timedRun(program, args, options) {
  const { seconds, result } = await timed(() => run(program, args, options));
  assert.equal(result.status, 0, `${program} ${args.join(" ")} failed:\n${result.stdout}${result.stderr}`);
  return { seconds, stdout: result.stdout };
}

/** Also gives `megabytes`: the peak resident memory of the program, or of its largest child. */
export async function weighedRun(program, args, options) {
  const gnuTime = findOnPath("time") ?? join(debianFolder("time"), "usr/bin/time");
  const report = join(scratch(), "kibibytes");
  const measured = await timedRun(gnuTime, ["--format=%M", `--output=${report}`, program, ...args], options);
  return { ...measured, megabytes: (Number(readFileSync(report, "utf8")) * 1024) / 1e6 };
}

export const numbered = (count, name) => Array.from({ length: count }, (_, index) => `${name}-${index}`);

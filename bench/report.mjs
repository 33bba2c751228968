// The lines that a row prints. `ours` and `theirs` are lists of samples.

/** Ours as a multiple of theirs. */
export function timesAsMuch(work, { ours, beside, theirs, unit = "s", goal }) {
  const ratio = median(ours) / median(theirs);
  const verdict = goal && judged(`at most ${goal}`, ratio <= goal);
  return line(work, `${spread(ours, unit)}; ${beside} ${spread(theirs, unit)}`, `${rounded(ratio)} times`, verdict);
}

export function timesFaster(work, { ours, beside, theirs, goal }) {
  const ratio = median(theirs) / median(ours);
  const verdict = goal && judged(`at least ${goal}`, ratio >= goal);
  return line(
    work,
    `${spread(ours, "s")}; ${beside} ${spread(theirs, "s")}`,
    `${rounded(ratio)} times faster`,
    verdict,
  );
}

/** Ten times the work may take twelve times the time and memory. Each side has `seconds` and `megabytes`. */
export function besideATenth(work, all, tenth) {
  const both = { beside: "a tenth", goal: 12 };
  return [
    timesAsMuch(`${work}, time`, { ...both, ours: all.seconds, theirs: tenth.seconds }),
    timesAsMuch(`${work}, memory`, { ...both, ours: all.megabytes, theirs: tenth.megabytes, unit: "MB" }),
  ];
}

/** How many round trips ours takes beyond theirs. */
export function tripsBeyond(work, { ours, beside, theirs, goal }) {
  const more = median(ours) - median(theirs);
  const figures = `${spread(ours, "round trips")}; ${beside} ${spread(theirs, "round trips")}`;
  return line(work, figures, `${more} more round trips`, judged(`at most ${goal}`, more <= goal));
}

/** A limit holds for the worst sample. */
export function amount(work, { ours, unit, limit }) {
  return line(work, spread(ours, unit), limit && judged(`under ${limit} ${unit}`, Math.max(...ours) < limit));
}

/** Each sample has CPU seconds, by what spent them. */
export function profile(work, samples) {
  const parts = Object.keys(samples[0]).map(
    (name) => `${name} ${rounded(median(samples.map((one) => one[name] ?? 0)))} s`,
  );
  return line(`${work}, CPU time`, parts.join("; "));
}

function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function spread(samples, unit) {
  const range = `${rounded(Math.min(...samples))} to ${rounded(Math.max(...samples))}, ${samples.length} runs`;
  return `${rounded(median(samples))} ${unit} (${samples.length > 1 ? range : "1 run"})`;
}

const rounded = (number) => Number(number.toPrecision(3));
const judged = (goal, holds) => `goal ${goal}: ${holds ? "holds" : "MISSED"}`;
const line = (work, figures, ...outcome) => `  ${[work, ...outcome].filter(Boolean).join(" | ")}\n      ${figures}`;

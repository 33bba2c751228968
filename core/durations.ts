const UNIT_MS: Readonly<Record<string, number>> = {
  w: 604_800_000,
  d: 86_400_000,
  h: 3_600_000,
  m: 60_000,
  s: 1000,
  ms: 1,
};

/** The milliseconds in `90`, `90s` or `1m30s`; undefined if the text is no duration. */
export function parseDuration(text: string): number | undefined {
  const withUnits = /^\d+$/.test(text) ? `${text}s` : text;
  if (!/^(\d+(ms|[smhdw]))+$/.test(withUnits)) return undefined;
  let total = 0;
  for (const [, count, unit = ""] of withUnits.matchAll(/(\d+)(\D+)/g)) total += Number(count) * (UNIT_MS[unit] ?? 0);
  return Number.isSafeInteger(total) ? total : undefined;
}

/** The shortest text that `parseDuration` reads as `ms`. */
export function formatDuration(ms: number): string {
  let rest = ms;
  let text = "";
  for (const [unit, length] of Object.entries(UNIT_MS)) {
    if (rest >= length) text += `${Math.floor(rest / length)}${unit}`;
    rest %= length;
  }
  return text || "0s";
}

// The compiler does not guard a program in JavaScript, where a misspelt `connection` would install on this machine.
import { parseDuration } from "../core/durations";
import type { Problems } from "../core/errors/problems";
import { nearestName, quoted } from "../core/errors/wording";
import { isRecord, own } from "../core/records";

/** What a setting must be, or the rules for its own settings. `null` leaves it to whoever uses it. */
export type Rule =
  { readonly expected: string; accepts(value: unknown): boolean } | { readonly settings: Rules } | null;
export type Rules<Settings = Record<string, unknown>> = Readonly<Record<keyof Settings, Rule>>;

export const rule = (expected: string, accepts: (value: unknown) => boolean): Rule => ({ expected, accepts });
// Inside a list or a map, an unknown has become null.
export const isText = (value: unknown) => typeof value === "string" || value === null;

export const TEXT = rule("a string", isText);
export const FLAG = rule("true or false", (value) => typeof value === "boolean");
export const COUNT = rule("a number, not below zero", (value) => typeof value === "number" && value >= 0);
export const MAP = rule("an object", isRecord);
export const CREDENTIAL = rule("text, { env: NAME } or { file: PATH }", (value) =>
  isRecord(value) ? /^(env|file)$/.test(Object.keys(value).join()) : isText(value),
);
export const TEXTS = rule("a list of strings", (value) => Array.isArray(value) && value.every(isText));
export const DURATION = rule(
  'a duration, such as "90s" or "10m"',
  (value) => typeof value === "string" && parseDuration(value) !== undefined,
);

/** Reports unknown keys and wrong types. It never quotes a value, which may be a secret in the wrong place. */
export function checkSettings(settings: unknown, rules: Rules, problems: Problems, prefix = ""): void {
  if (!isRecord(settings)) {
    problems.error("invalid-setting", `${prefix.slice(0, -1) || "the arguments"} must be an object`);
    return;
  }
  for (const [key, value] of Object.entries(settings)) {
    const rule = own(rules, key);
    if (rule === undefined) {
      const suggestion = nearestName(key, Object.keys(rules));
      problems.error("invalid-setting", `${quoted(prefix + key)} is not a setting`, { suggestion });
    }
    if (!rule || value === undefined || value === null) continue;
    if ("settings" in rule) checkSettings(value, rule.settings, problems, `${prefix}${key}.`);
    else if (!rule.accepts(value)) problems.error("invalid-setting", `${prefix}${key} must be ${rule.expected}`);
  }
}

/** The same keys, with no demands on their values, which may still be Outputs. */
export function namesOnly(rules: Rules): Rules {
  return Object.fromEntries(Object.keys(rules).map((key) => [key, null]));
}

// Checks what a release gives its chart, and reports each problem at the line that causes it.
import type { Diagnostic } from "../errors/diagnostic";
import { Problems } from "../errors/problems";
import { asRecord, dig } from "../json";
import { isRecord } from "../records";
import { startsWithPath } from "../rendered";
import { templateOf } from "../templates/parse";
import { isCollection, toPlain } from "../yaml/nodes";
import { type Chart, nameOf } from "./chart";
import { chartsInUse } from "./coalesce";
import { type Origin, Origins } from "./origins";
import { isStandIn, layersOf, type Release } from "./release";
import { type Violation, violationsOf } from "./schema-check";
import { unknownKeysIn } from "./unknown-keys";
import { type ChartValues, formatPath, mergeMaps, type ValuePath } from "./values";

/** Errors for what Helm would refuse, and warnings for keys that the chart has no use for. */
export function checkChartValues(release: Release, chart: Chart): Diagnostic[] {
  const problems = new Problems(release.given.construct);
  problems.attempt(() => new ValuesCheck(release, chart, problems).run());
  return problems.diagnostics;
}

class ValuesCheck {
  readonly #values: ChartValues;
  readonly #origins: Origins;
  readonly #hasValues: boolean;
  /** Whether all that the chart will get is known here. */
  readonly #isComplete: boolean;

  constructor(
    release: Release,
    private readonly chart: Chart,
    private readonly problems: Problems,
  ) {
    const layers = layersOf(release, problems);
    this.#values = layers.map(({ tree }) => asRecord(tree && toPlain(tree))).reduce(mergeMaps, {});
    this.#origins = new Origins(release, layers);
    this.#hasValues = release.given.values !== undefined;
    this.#isComplete = layers.every(({ tree }) => tree);
  }

  run(): void {
    const violations = this.#violations();
    for (const violation of violations) this.#refuse(violation);
    const refused = violations.filter(({ kind }) => kind === "unknown key");
    for (const { path, suggestion } of unknownKeysIn(this.#values, this.chart)) {
      if (!refused.some((violation) => startsWithPath(path, violation.path))) this.#warnOfKey(path, suggestion);
    }
  }

  #violations(): Violation[] {
    return chartsInUse(this.chart, this.#values).flatMap(({ chart, path, values }): Violation[] => {
      const isUnknown = (inner: ValuePath) => this.#isUnknown([...path, ...inner], dig(values, ...inner));
      if (!isRecord(values)) {
        return isUnknown([])
          ? []
          : [{ kind: "wrong value", path, reason: "must be a map, since it is for a subchart" }];
      }
      const violations = chart.schema ? violationsOf(values, chart.schema, isUnknown) : [];
      return violations.map((violation) => ({ ...violation, path: [...path, ...violation.path] }));
    });
  }

  /** A reference is not resolved here, and its text may be read as a value of any kind. */
  #isUnknown(path: ValuePath, value: unknown): boolean {
    if (!isStandIn(value)) return false;
    const origin = this.#origins.of(path);
    return origin.setBy === "user" ? templateOf(origin.node) !== undefined : origin.setBy === "type";
  }

  #refuse({ kind, path, reason, suggestion }: Violation): void {
    const own = this.#origins.of(path);
    const isRemoved = kind === "missing key" && own.setBy !== "chart";
    const origin = kind === "missing key" && !isRemoved ? this.#origins.of(path.slice(0, -1)) : own;
    const chart = `the chart ${nameOf(this.chart)}`;
    const messages = {
      "unknown key": `${chart} does not allow the key ${subjectOf(path, own)}`,
      "missing key": `${chart} needs ${formatPath(path)}${isRemoved ? ", and a null removes it" : ""}`,
      "wrong value": `for ${chart}, ${subjectOf(path, own)} ${reason}`,
    };
    const code = kind === "unknown key" ? "unknown-chart-value" : "invalid-chart-value";
    const details = { ...placeOf(origin, kind === "wrong value"), suggestion };
    const doubt = this.#doubtOf(own);
    if (doubt) this.problems.warn(code, `${doubt}, ${messages[kind]}`, details);
    else this.problems.error(code, messages[kind], details);
  }

  /** Values that are not given here may mend what the user did not write. */
  #doubtOf({ setBy }: Origin): string | undefined {
    if (!this.#hasValues) return "with the defaults";
    return this.#isComplete || setBy === "user" ? undefined : "unless values that are not known here fix it";
  }

  #warnOfKey(path: ValuePath, suggestion: string | undefined): void {
    const origin = this.#origins.of(path);
    // Whoever checks their values cannot mend the type.
    if (this.#hasValues && origin.setBy !== "user") return;
    const message = `the chart ${nameOf(this.chart)} has no use for the key ${subjectOf(path, origin)}`;
    this.problems.warn("unknown-chart-value", message, { ...placeOf(origin, false), suggestion });
  }
}

/** The value's name, as whoever set it knows it. */
function subjectOf(path: ValuePath, origin: Origin): string {
  if (origin.setBy === "user") return formatPath([...origin.variable.split("."), ...origin.path]);
  if (path.length === 0) return "the whole of the values";
  return `${formatPath(path)} (${origin.setBy === "type" ? "which the type sets" : "left at the chart's default"})`;
}

function placeOf(origin: Origin, isAboutValue: boolean) {
  if (origin.setBy !== "user") return origin.setBy === "type" ? { at: origin.at } : {};
  const { node, keyAt, variable } = origin;
  return { at: isAboutValue && !isCollection(node) ? node.at : keyAt, variable };
}

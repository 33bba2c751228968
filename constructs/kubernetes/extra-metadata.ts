import type { Problems } from "../../core/errors/problems";
import { quoted } from "../../core/errors/wording";
import { isOurKey } from "../../core/kubernetes/labels";
import { ENTRY_RULES } from "../../core/kubernetes/names";
import type { KubernetesPlan } from "../../core/kubernetes/plan";
import { mapValues, put } from "../../core/records";
import type { Rendered } from "../../core/rendered";
import { fromProgram } from "../../core/values/from-program";
import { describe, entriesOf, isNull, stringIn } from "../../core/yaml/nodes";

/** Adds the user's own labels or annotations, which may hold `Secret` and `UNKNOWN`, to every object. */
export function withExtraMetadata(
  rendered: Rendered<KubernetesPlan>,
  map: "labels" | "annotations",
  given: unknown,
  problems: Problems,
): Rendered<KubernetesPlan> {
  if (given === undefined) return rendered;
  const extra = fromProgram(given, problems, { name: map });
  if (extra.kind !== "map" && extra.kind !== "unknown" && !isNull(extra)) {
    problems.error("invalid-setting", `${map} must be a map, not ${describe(extra)}`);
  }
  for (const { name, value } of entriesOf(extra)) {
    const text = value.kind === "unknown" ? "" : stringIn(value);
    const keyProblem = isOurKey(name) ? "agent-constructs sets it" : ENTRY_RULES[map].key(name);
    const valueProblem =
      text === undefined ? `it must be a string, not ${describe(value)}` : ENTRY_RULES[map].value(text);
    if (keyProblem) problems.error("invalid-label", `${map} cannot have the key ${quoted(name)}: ${keyProblem}`);
    if (valueProblem)
      problems.error("invalid-label", `the value of ${quoted(name)} in ${map} is wrong: ${valueProblem}`);
  }

  const [secretPaths, unknownPaths] = [[...rendered.secretPaths], [...rendered.unknownPaths]];
  const objects = mapValues(rendered.plan.objects, (object, key) => {
    const path = ["objects", key, "metadata", map];
    const entries = { ...object.metadata[map] };
    if (extra.kind === "unknown") unknownPaths.push(path);
    for (const { name, value } of entriesOf(extra)) {
      if (Object.hasOwn(entries, name)) continue;
      put(entries, name, stringIn(value) ?? "");
      if (value.secret) secretPaths.push([...path, name]);
      if (value.kind === "unknown") unknownPaths.push([...path, name]);
    }
    return { ...object, metadata: { ...object.metadata, [map]: entries } };
  });
  return { ...rendered, plan: { ...rendered.plan, objects }, secretPaths, unknownPaths };
}

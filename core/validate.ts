import type { AgentType } from "./agent-type";
import type { Variable, VariableGroup } from "./definition/variables";
import type { Diagnostic } from "./errors/diagnostic";
import { Problems } from "./errors/problems";
import { outsideReferences, type RenderOptions, render } from "./render";
import { UNKNOWN } from "./values/markers";

type Given = Pick<RenderOptions, "values" | "variants" | "root" | "construct">;

/**
 * What is wrong with a type and its values. With no values, it is what would be wrong with any values,
 * and as warnings, what is wrong with the defaults.
 */
export function checkByRendering(type: AgentType, given: Given): Diagnostic[] {
  if (given.values !== undefined) return rehearse(type, given);
  const always = rehearse(type, { ...given, values: UNKNOWN });
  if (always.some(({ severity }) => severity === "error")) return always;
  return rehearse(type, { ...given, values: requiredAsUnknown(type.variables) }).map((diagnostic) =>
    diagnostic.severity === "error"
      ? { ...diagnostic, severity: "warning", message: `with the defaults, ${diagnostic.message}` }
      : diagnostic,
  );
}

/** What only a deployment supplies passes as unknown. */
function rehearse(type: AgentType, given: Given): Diagnostic[] {
  const references = Object.fromEntries(outsideReferences(type, given).map((name) => [name, UNKNOWN] as const));
  const settings = { agentId: "sub-agent", hostId: UNKNOWN, env: UNKNOWN, references } as const;
  const problems = new Problems();
  problems.add(problems.attempt(() => render(type, { ...given, ...settings }))?.warnings ?? []);
  return problems.diagnostics;
}

function requiredAsUnknown(members: readonly (Variable | VariableGroup)[]): object {
  const valueFor = (member: Variable | VariableGroup) =>
    member.kind === "group" ? requiredAsUnknown(member.members) : member.required ? UNKNOWN : undefined;
  return Object.fromEntries(members.map((member) => [member.name, valueFor(member)]));
}

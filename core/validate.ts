import type { AgentType } from "./agent-type";
import type { Problems } from "./errors/problems";
import { outsideReferences, type RenderOptions, render } from "./render";
import { UNKNOWN } from "./values/markers";

/**
 * Checks a type with the given values, or with any values at all if there are none, by rendering it.
 * What only a deployment supplies (`env`, resolved references, the sub-agent's id) passes as unknown.
 */
export function checkWithValues(
  type: AgentType,
  { values = UNKNOWN, ...given }: Pick<RenderOptions, "values" | "variants" | "root">,
  problems: Problems,
): void {
  const references = Object.fromEntries(outsideReferences(type, { values }).map((name) => [name, UNKNOWN] as const));
  const settings = { agentId: UNKNOWN, env: UNKNOWN, references } as const;
  problems.add(problems.attempt(() => render(type, { ...given, ...settings, values }))?.warnings ?? []);
}

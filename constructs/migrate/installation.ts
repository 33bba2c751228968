// What an Agent Control installation holds, whichever form it was read from.
import type { Platform } from "../../core/definition/definition";
import { fatal } from "../../core/errors/problems";
import { quoted } from "../../core/errors/wording";
import { agentIdProblem } from "../../core/settings";
import { entriesOf, isNull, type Node } from "../../core/yaml/nodes";
import { textAt } from "./trees";

export interface SubAgent {
  readonly id: string;
  readonly typeId: string;
  readonly values: Node;
}

export interface Installation {
  /** Undefined for a host whose system the folder does not tell. */
  readonly platform: Platform | undefined;
  readonly agents: readonly SubAgent[];
  /** Agent Control's own configuration, for its mirror, Vault and variants. */
  readonly settings: Node;
  /** The files of its own types. */
  readonly typeFiles: readonly string[];
  /** The `nr-env` values that it tells. */
  readonly env: ReadonlyMap<string, string>;
  readonly agentsNamespace?: string | undefined;
}

/** What the user must know of a migration. A line names places, and never a value. */
export class Report {
  readonly notCarriedOver: string[] = [];
  readonly notes: string[] = [];

  /** Names the keys under `node` that lead to none of the dotted paths in `used`. */
  unusedSettings(node: Node | undefined, used: readonly string[], prefix = ""): void {
    for (const { name, value } of entriesOf(node)) {
      const path = prefix + name;
      const isEmpty = isNull(value) || (value.kind === "map" && value.entries.size === 0);
      if (isEmpty || used.includes(path)) continue;
      if (value.kind === "map" && used.some((known) => known.startsWith(`${path}.`))) {
        this.unusedSettings(value, used, `${path}.`);
      } else this.notCarriedOver.push(`The setting ${shownKey(path)}.`);
    }
  }
}

/** With the space missing from `password: hunter2`, the value is part of the key. */
export function shownKey(key: string): string {
  return quoted(key.replace(/([:=]).+/s, "$1…"));
}

/** The sub-agents of an `agents` map. */
export function readAgents(agents: Node | undefined, valuesOf: (id: string) => Node, report: Report): SubAgent[] {
  if (agents && agents.kind !== "map") {
    throw fatal("invalid-installation", "agents must be a map from each sub-agent's id to its agent_type", agents);
  }
  return entriesOf(agents).flatMap(({ name: id, value }) => {
    // In Helm values, null switches off a sub-agent that the chart has by default.
    if (isNull(value)) return [];
    const typeId = textAt(value, "agent_type") ?? "";
    if (agentIdProblem(id)) report.notCarriedOver.push(`The sub-agent ${shownKey(id)}: that is not a valid id.`);
    else if (!/^[a-z][\w.]*\/[a-z][\w.]*:\d+\.\d+\.\d+$/.test(typeId)) {
      report.notCarriedOver.push(`The sub-agent ${id}: its agent_type is not NAMESPACE/NAME:VERSION.`);
    } else {
      report.unusedSettings(value, [`agents.${id}.agent_type`], `agents.${id}.`);
      return [{ id, typeId, values: valuesOf(id) }];
    }
    return [];
  });
}

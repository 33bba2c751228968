// One large stack, beside as many empty resources. Its first `up` writes no checkpoints: `fleet` shows their cost.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../test/rigs/scratch.mjs";
import { fixture } from "../agents.mjs";
import { numbered } from "../measure.mjs";
import { amount, timesAsMuch } from "../report.mjs";
import { emptyProgram, newStack, timedUp } from "../stacks.mjs";

export const full = { count: 1000 };
export const tiny = { count: 2 };

const NO_CHECKPOINTS = { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" };

/** Each sub-agent is one file, under a root of its own. */
function filesProgram({ mapFile, folder, ids }) {
  const { AgentType } = require("agent-constructs");
  const { HostAgent } = require("agent-constructs/pulumi");
  const type = AgentType.fromFile(mapFile);
  for (const id of ids) {
    new HostAgent(id, { type, values: { files: { name: id } }, root: `${folder}/${id}`, supervisor: "standalone" });
  }
}

export async function measure({ count }) {
  const [folder, ids] = [scratch(), numbered(count, "agent")];
  const stack = await newStack(filesProgram, { mapFile: fixture("string-map.yaml"), folder, ids });
  const emptyStack = await newStack(emptyProgram, { count });
  async function compare(work, outcome, env) {
    const up = async (one) => [await timedUp(Object.assign(one, { env }), count, outcome)];
    const [ours, theirs] = [await up(stack), await up(emptyStack)];
    return timesAsMuch(`${count} sub-agents, ${work}`, { ours, beside: "empty resources", theirs });
  }
  const first = await compare("first up without checkpoints", "created", NO_CHECKPOINTS);
  for (const id of ids) assert.equal(readFileSync(join(folder, id, "filesystem", id, "conf.d/name"), "utf8"), id);
  return [
    first,
    await compare("nothing to change", "unchanged", {}),
    amount("its state", { ours: [stack.stateText().length / 1e6], unit: "MB" }),
  ];
}

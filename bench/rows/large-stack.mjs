// One large stack, beside a tenth of it, empty resources, and resources that write one file with a shell.
// The first `up` writes no checkpoints: `fleet` shows their cost.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../test/rigs/scratch.mjs";
import { fixture } from "../agents.mjs";
import { storingStack, writeFileIn } from "../anchors.mjs";
import { numbered } from "../measure.mjs";
import { amount, besideATenth, profile, timesAsMuch } from "../report.mjs";
import { emptyProgram, firstUp, newStack, unchangedUps } from "../stacks.mjs";

export const full = { count: 1000, rounds: 2 };
export const tiny = { count: 10, rounds: 1 };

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

export async function measure({ count, rounds }) {
  const tenth = await installFiles(count / 10);
  const ours = await installFiles(count);
  const empty = await withoutCheckpoints(await newStack(emptyProgram, { count }), count);
  const written = scratch();
  const writeWithShell = (index) => ["sh", "-c", writeFileIn(join(written, String(index)))];
  const storing = await withoutCheckpoints(await storingStack(ours.stack, writeWithShell), count);
  assert.equal(readdirSync(written).length, count);
  const again = await unchangedUps(rounds, { tenth, ours, empty, storing });

  const first = `${count} sub-agents, first up without checkpoints`;
  const unchanged = `${count} sub-agents, nothing to change`;
  const line = (what, { seconds }, beside, other, goal) =>
    timesAsMuch(what, { ours: seconds, beside, theirs: other.seconds, goal });
  return [
    line(first, ours, "empty resources", empty, 3),
    line(first, ours, "resources that store the same and write one file", storing),
    profile(first, ours.cpu),
    profile(`${first}, the resources that store the same`, storing.cpu),
    ...besideATenth(first, ours, tenth),
    line(unchanged, again.ours, "empty resources", again.empty, 1.4),
    line(unchanged, again.ours, "resources that store the same", again.storing),
    ...besideATenth(unchanged, again.ours, again.tenth),
    amount("its state", { ours: [ours.stack.stateText().length / 1e6], unit: "MB" }),
  ];
}

async function installFiles(count) {
  const [folder, ids] = [scratch(), numbered(count, "agent")];
  const stack = await newStack(filesProgram, { mapFile: fixture("string-map.yaml"), folder, ids });
  const measured = await withoutCheckpoints(stack, count);
  for (const id of ids) assert.equal(readFileSync(join(folder, id, "filesystem", id, "conf.d/name"), "utf8"), id);
  return measured;
}

async function withoutCheckpoints(stack, count) {
  stack.env = NO_CHECKPOINTS;
  const measured = await firstUp(stack, count);
  stack.env = {};
  return measured;
}

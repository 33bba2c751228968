// Stacks on the real engine. A program is a function's text, called with `data`.
import assert from "node:assert/strict";
import { once } from "node:events";
import { pulumiProject, pulumiStack } from "../test/rigs/pulumi.mjs";
import { fixture } from "./agents.mjs";
import { interleave, timed } from "./measure.mjs";
import { watchUsage } from "./usage.mjs";

let engine;

/** Sets the engine of every later stack, by its name in scripts/tools/pulumi.mjs. */
export function useEngine(name) {
  engine = name;
}

export function newStack(main, data, env) {
  const text = `(${main})(${JSON.stringify({ ...data, typeFile: fixture("agent.yaml") })});\n`;
  return pulumiStack(pulumiProject({ "index.js": text }), { env, engine });
}

export function agentsProgram({ typeFile, agents, ...settings }) {
  const pulumi = require("@pulumi/pulumi");
  const { AgentType } = require("agent-constructs");
  const { HostAgent } = require("agent-constructs/pulumi");
  const type = AgentType.fromFile(typeFile);
  for (const { id, values } of agents) {
    const licence = pulumi.secret(values.licence);
    new HostAgent(id, { type, values: { ...values, licence }, supervisor: "systemd-user", wait: false, ...settings });
  }
}

/** Dynamic resources that do nothing, written as Pulumi's manual has them. */
export function emptyProgram({ count }) {
  const pulumi = require("@pulumi/pulumi");
  const provider = { create: async () => ({ id: "empty" }) };
  for (let index = 0; index < count; index++) new pulumi.dynamic.Resource(provider, `empty-${index}`, {});
}

/** The seconds of `pulumi up --skip-preview`, which must report at least `count` resources as `outcome`, and no others. */
export async function timedUp(stack, count, outcome, ...flags) {
  const { seconds, result } = await timed(() => stack.up(...flags));
  checkSummary(result, count, outcome);
  return seconds;
}

/** Creates a stack's `count` resources. Gives both back, with one sample of `seconds` and `megabytes`, and `cpu`. */
export async function firstUp(stack, count) {
  const { seconds, megabytes, cpu } = await weighedUp(stack, count, "created");
  return { stack, count, seconds: [seconds], megabytes: [megabytes], cpu: [cpu] };
}

/** Updates with nothing to change, by turns. Each side is what `firstUp` gave. */
export function unchangedUps(rounds, sides) {
  const again = ([name, { stack, count }]) => [name, () => weighedUp(stack, count, "unchanged")];
  return interleave(rounds, Object.fromEntries(Object.entries(sides).map(again)));
}

async function weighedUp(stack, count, outcome) {
  const engine = stack.startUp();
  const { seconds, result: usage } = await timed(() => watchUsage(engine.pid, once(engine, "close")));
  assert.equal(engine.exitCode, 0, engine.output);
  checkSummary(engine.output, count, outcome);
  return { seconds, ...usage };
}

function checkSummary(output, count, outcome) {
  const summary = /^Resources:\n\s+(?:\+ )?(\d+) (\w+)\n\n/m.exec(output);
  assert.ok(summary?.[2] === outcome && Number(summary[1]) > count, `Expected ${count} ${outcome}:\n${output}`);
}

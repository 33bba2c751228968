// The SDK's runner formats every stack trace through source maps. Here a counter stands in that place.
import assert from "node:assert/strict";
import { test } from "node:test";
import pulumi from "@pulumi/pulumi";
import { HostAgent } from "agent-constructs/pulumi";
import { probeType, register } from "../../provider/in-process.mjs";

/** How many traces `declare` has formatted by the time its resource is registered. */
async function tracesOf(declare) {
  const original = Error.prepareStackTrace;
  let count = 0;
  const counting = (error, frames) => {
    count++;
    return [error, ...frames].join("\n    at ");
  };
  Error.prepareStackTrace = counting;
  try {
    await register(declare);
  } finally {
    Error.prepareStackTrace = original;
  }
  return count;
}

test("a sub-agent has fewer stack traces formatted than a resource with no property", async () => {
  const ours = await tracesOf(() => new HostAgent("probe", { type: probeType }));
  const empty = await tracesOf(() => new pulumi.CustomResource("test:index:Empty", "empty", {}));
  assert.ok(ours < empty, `${ours} beside ${empty}`);
});

test("an error in a transformation keeps its stack", async () => {
  function refuse() {
    const error = new Error("refused");
    throw Object.assign(error, { seen: error.stack });
  }
  await tracesOf(() => {
    const declare = () => new HostAgent("probe", { type: probeType }, { transformations: [refuse] });
    assert.throws(declare, { seen: /refused\n +at refuse / });
    return [];
  });
});

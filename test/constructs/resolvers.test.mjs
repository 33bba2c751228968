import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { resolveReferences, resolveReferencesSync } from "#lib/constructs/resolvers";
import { Secret, UNKNOWN } from "#lib/core/values/markers";

const revealed = (references) => Object.fromEntries(Object.entries(references).map(([key, v]) => [key, v.reveal()]));

test("each key goes once to its namespace's resolver, and comes back secret", () => {
  const asked = [];
  const resolvers = { "nr-awssm": (key) => `value ${asked.push(key)}` };
  const references = ["nr-awssm:prod/db:password", "nr-awssm:prod/db:password", "nr-gcpsm:other"];
  assert.deepEqual(revealed(resolveReferencesSync(references, resolvers, "app/agent")), {
    "nr-awssm:prod/db:password": "value 1",
  });
  assert.deepEqual(asked, ["prod/db:password"]);
});

test("results may be promises, secrets or unknown", async () => {
  const results = { a: Promise.resolve("1"), b: new Secret("2"), c: UNKNOWN, d: "" };
  const references = Object.keys(results).map((key) => `nr-gcpsm:${key}`);
  const resolved = await resolveReferences(references, { "nr-gcpsm": (key) => results[key] }, "agent");
  assert.deepEqual(Object.values(revealed(resolved)), ["1", "2", UNKNOWN, ""]);
});

test("every failure is named in one error, which holds no secret", async () => {
  const results = {
    denied: () => Promise.reject(Object.assign(new Error("AccessDenied"), { request: { token: "hunter2" } })),
    garbled: () => JSON.parse("hunter2"),
    map: () => ({ password: "hunter2" }),
  };
  const references = Object.keys(results).map((key) => `nr-awssm:${key}`);
  const error = await resolveReferences(references, { "nr-awssm": (key) => results[key]() }, "infra").catch((e) => e);
  assert.equal(error.code, "resolver-failed");
  assert.match(
    error.message,
    /^infra: \$\{nr-awssm:denied\}: .*AccessDenied\n.*garbled.*\n.*map.*object, not a string$/,
  );
  assert.doesNotMatch(inspect(error, { depth: 9 }), /hunter2/);
});

test("synthesis refuses a promise, also one that fails later", () => {
  const resolvers = { "nr-azurekv": () => Promise.reject(new Error("later")) };
  assert.throws(() => resolveReferencesSync(["nr-azurekv:k"], resolvers, "app/agent"), /app\/agent: .*cannot wait/);
});

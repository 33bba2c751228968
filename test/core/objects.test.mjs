import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { objectOf, objectType, refused, rendered, typeOf } from "./support.mjs";

const V = '"${nr-var:v}"';
const anyValue = { v: "type: yaml" };
const whole = objectType(`spec: {v: ${V}}`, anyValue);
const cluster = (deployment, variables) => typeOf({ platform: "kubernetes", deployment, variables });

test("objects keep the definition's keys and order, and the namespaces have defaults", () => {
  const type = cluster(`{objects: {
    z: {apiVersion: v1, kind: Namespace, metadata: {name: "\${nr-ac:namespace_agents}"}},
    a: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "\${nr-sub:agent_id}-sa", namespace: "\${nr-ac:namespace}", finalizers: [a/b]}}},
    version: {interval: 1s}, guid_checker: {initial_delay: 1s}}`);
  const names = (options) =>
    Object.entries(rendered(type, options).plan.objects).map(([key, { metadata }]) => [
      key,
      metadata.name,
      metadata.namespace,
    ]);
  assert.deepEqual(names(), [
    ["z", "agents", undefined],
    ["a", "meter-sa", "agent-control"],
  ]);
  assert.deepEqual(names({ namespace: "n", agentsNamespace: "m" }), [
    ["z", "m", undefined],
    ["a", "meter-sa", "n"],
  ]);
  assert.deepEqual(rendered(type).plan.objects.a.metadata.finalizers, ["a/b"]);
  assert.deepEqual(type.warnings, []);
});

describe("a whole value", () => {
  test("keeps its variable's type", () => {
    const variables = {
      s: "type: string, default: off",
      n: "type: number, default: 0644",
      b: "type: bool, default: on",
      m: "type: string_map, default: {a: 1}",
    };
    const fields = Object.keys(variables).map((name) => `${name}: "\${nr-var:${name} }"`);
    const type = objectType(
      `spec: {${fields}, piped: "\${nr-var:n | indent 0}", joined: " \${nr-var:b}", env: "\${nr-env:A}"}`,
      variables,
    );
    assert.deepEqual(objectOf(type, { env: { A: "1" } }).spec, {
      s: "off",
      n: 420,
      b: true,
      m: { a: "1" },
      piped: "0644",
      joined: " true",
      env: "1",
    });
  });
  test("that is null is left out, but other nulls and empty collections stay", () => {
    assert.deepEqual(objectOf(objectType(`spec: {gone: ${V}, kept: null, list: [${V}]}`, anyValue)).spec, {
      kept: null,
      list: [null],
    });
    const v = JSON.parse('{"a": null, "b": {}, "c": [], "d": [null], "__proto__": {"e": "yes"}}');
    assert.deepEqual(objectOf(whole, { values: { v } }).spec, { v });
  });
  for (const [written, value] of [
    ...["y", "Yes", "ON"].map((word) => [word, true]),
    ...["n", "no", "Off"].map((word) => [word, false]),
    ...Object.entries({
      "0644": 420,
      "-010": -8,
      "0o17": 15,
      "0x1F": 31,
      "0b11": 3,
      "1_000": 1000,
      "089": 89,
      "1.10": 1.1,
      "1e3": 1000,
    }),
    ...["12:30", "2024-01-31", "1.2.3", "yEs", "_1", "10s"].map((text) => [text, text]),
    ['"yes"', "yes"],
    ["'0644'", "0644"],
    ["9007199254740992", 2 ** 53],
  ]) {
    test(`${written} from a file is ${JSON.stringify(value)}, as kubectl reads it`, () => {
      assert.deepEqual(objectOf(whole, { values: `v:\n  on: ${written}` }).spec.v, { on: value });
    });
  }
  for (const written of ["9007199254740993", "-12345678901234567890", ".inf", ".nan"]) {
    test(`${written} is refused`, () => {
      assert.equal(
        refused(() => objectOf(whole, { values: `v:\n  a: ${written}` }), "unsafe-number", /^v holds/).location.line,
        2,
      );
    });
  }
});

describe("a value is text", () => {
  const values = "v: 1.10";
  test("in a name, a namespace, and the labels and annotations of any metadata", () => {
    const tags = `labels: {a: ${V}, b: 2}, annotations: {a: ${V}}`;
    const type = objectType(
      `metadata: {name: ${V}, namespace: ${V}, ${tags}}, spec: {template: {metadata: {${tags}}}, ${tags}}`,
      anyValue,
    );
    const { metadata, spec } = objectOf(type, { values: "v: 010" });
    assert.deepEqual(
      [metadata.name, metadata.namespace, metadata.labels.a, metadata.labels.b, metadata.annotations.a],
      ["010", "010", "010", "2", "010"],
    );
    assert.deepEqual(spec, {
      template: { metadata: { labels: { a: "010", b: "2" }, annotations: { a: "010" } } },
      ...{ labels: { a: 8, b: 2 }, annotations: { a: 8 } },
    });
  });
  test("in a ConfigMap's data and a Secret's stringData, and not in another kind's", () => {
    const as = (kind, fields, options) =>
      objectOf(objectType(fields, anyValue, `apiVersion: v1, kind: ${kind}`), options);
    assert.deepEqual(as("ConfigMap", `data: {a: ${V}, b: true}`, { values }).data, { a: "1.10", b: "true" });
    assert.deepEqual(as("ConfigMap", `data: ${V}`, { values: "v: {a: yes, b: {c: 1}}" }).data, { a: "yes", b: "c: 1" });
    assert.deepEqual(as("Secret", `stringData: {a: ${V}}`, { values: "v: {b: [1]}" }).stringData, { a: "b:\n  - 1" });
    assert.deepEqual(as("Secret", `stringData: {a: ${V}}`).stringData, {});
    assert.deepEqual(as("Other", `data: {a: ${V}}`, { values }).data, { a: 1.1 });
  });
  test("in a container's env, also when the user gives the whole list", () => {
    const pod = (env, given) =>
      objectOf(objectType(`spec: {initContainers: [{env: ${env}, port: 1}], env: ${env}}`, anyValue), { values: given })
        .spec;
    const expected = { initContainers: [{ env: [{ value: "1.10" }], port: 1 }], env: [{ value: 1.1 }] };
    assert.deepEqual(pod(`[{value: ${V}}]`, values), expected);
    assert.deepEqual(pod(V, "v: [{value: 1.10}]"), expected);
  });
  test("in labels that the user gives whole", () => {
    const type = objectType(`metadata: {name: a, namespace: b, labels: ${V}}`, anyValue);
    const { release, canary } = objectOf(type, { values: "v: {release: 1.10, canary: yes}" }).metadata.labels;
    assert.deepEqual([release, canary], ["1.10", "yes"]);
    refused(() => objectOf(type, { values: "v: [a]" }), "invalid-field", /labels of it must be a map/);
  });
});

test("map keys are not templates, except label keys", () => {
  const keyed = '{"${nr-sub:agent_id}": x}';
  const type = objectType(
    `metadata: {name: a, namespace: b, labels: ${keyed}}, spec: {matchLabels: ${keyed}, other: ${keyed}}`,
  );
  const { metadata, spec } = objectOf(type);
  assert.deepEqual(
    [metadata.labels.meter, spec],
    ["x", { matchLabels: { meter: "x" }, other: { "${nr-sub:agent_id}": "x" } }],
  );
  refused(() => objectOf(objectType('spec: {labels: {"${nr-sub:agent_id}": x, meter: y}}')), "duplicate-name");
});

test("a definition's own scalars are YAML 1.2, but a leading zero is octal, as in any manifest", () => {
  const type = objectType("spec: [yes, 0o644, 0644, 0400, 089, 1.10, true]");
  assert.deepEqual(objectOf(type).spec, ["yes", 420, 420, 256, 89, 1.1, true]);
  assert.deepEqual(type.warnings, []);
});

test("health has defaults, and takes all five kinds of check", () => {
  const kinds = ["Deployment", "DaemonSet", "StatefulSet", "Instrumentation"];
  const checks = kinds.map((kind) => `{kind: ${kind}, name: "\${nr-sub:agent_id}", namespace: ns}`);
  const type = cluster(
    `{health: {checks: [${checks}, {kind: HelmReleaseWorkload, name: a, namespace: b, target_namespace: c}]}}`,
  );
  assert.deepEqual(rendered(type).plan.health, {
    ...{ intervalMs: 60_000, initialDelayMs: 0 },
    checks: [
      ...kinds.map((kind) => ({ kind, name: "meter", namespace: "ns" })),
      { kind: "HelmReleaseWorkload", name: "a", namespace: "b", targetNamespace: "c" },
    ],
  });
});

describe("is refused", () => {
  for (const [deployment, code, wording] of [
    [
      "{objects: {a: {kind: K, metadata: {name: a}}}}",
      "missing-field",
      /objects\.a lacks the required field apiVersion/,
    ],
    ["{objects: {a: {apiVersion: v1, kind: K}}}", "missing-field", /metadata/],
    ["{objects: {a: {apiVersion: v1, kind: K, metadata: {}}}}", "missing-field", /name/],
    ['{objects: {a: {apiVersion: v1, kind: K, metadata: {name: ""}}}}', "invalid-field", /is empty/],
    [
      "{objects: {a: {apiVersion: v1, kind: K, metadata: {name: a, labels: {b: [c]}}}}}",
      "invalid-field",
      /labels\.b must be a string/,
    ],
    ["{objects: [a]}", "invalid-field", /must be a map/],
    ["{health: {checks: [{kind: Pod, name: a, namespace: b}]}}", "invalid-field", /Deployment/],
    ["{health: {checks: [{kind: DaemonSet, name: a}]}}", "missing-field", /namespace/],
  ]) {
    test(deployment, () => refused(() => cluster(deployment), code, wording));
  }
});

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { render, renderHost, renderKubernetes } from "agent-constructs";
import { definition, errorsOf, failure, header, load, refused, rendered, typeOf } from "./support.mjs";

const valid = definition({});
const withField = (name, value) =>
  valid.replace(new RegExp(`^${name}: .*\\n`, "m"), () => (value === undefined ? "" : `${name}: ${value}\n`));

test("a type tells its id, platform and needs", () => {
  const type = typeOf({
    deployment: '{executables: [{id: a, path: a, args: ["${nr-env:Z}${nr-env:A}", "${nr-env:Z}"]}]}',
  });
  const { id, namespace, name, version, platform, envNames, warnings } = type;
  assert.deepEqual(
    { id, namespace, name, version, platform, envNames, warnings },
    {
      id: "shop/org.shop.meter:0.3.1",
      ...{ namespace: "shop", name: "org.shop.meter", version: "0.3.1" },
      ...{ platform: "linux", envNames: ["A", "Z"], warnings: [] },
    },
  );
});

describe("protocol_version", () => {
  for (const version of ['"1.0"', '"0.9"', "'0.10'", '"01.00"']) {
    test(`${version} is read`, () => assert.equal(load(withField("protocol_version", version)).platform, "linux"));
  }
  for (const [version, code, wording] of [
    ['"1.1"', "unsupported-protocol", /1\.1 is newer than 1\.0/],
    ['"1.10"', "unsupported-protocol", /1\.10 is newer/],
    ['"10.0"', "unsupported-protocol", /newer/],
    ["1.0", "invalid-protocol", /in quotes/],
    ['"1"', "invalid-protocol", /MAJOR\.MINOR/],
    ["1.0.0", "invalid-protocol", /MAJOR\.MINOR/],
    [undefined, "invalid-protocol", /required/],
  ]) {
    test(`${version} is refused`, () => refused(() => load(withField("protocol_version", version)), code, wording));
  }
  for (const rest of ["shape: [new]", "a: 1\na: 2", "a: [broken", "a: !future x", "a: 1\n---\nb: 2"]) {
    test(`a newer one is the only error beside ${JSON.stringify(rest)}`, () => {
      const { diagnostics } = failure(() => load(`protocol_version: "2.0"\n${rest}\n`));
      assert.deepEqual(
        diagnostics.map(({ code, location }) => [code, location.line]),
        [["unsupported-protocol", 1]],
      );
    });
  }
  test("an empty file and a list are named for what they are", () => {
    refused(() => load("# nothing\n"), "invalid-protocol", /empty/);
    refused(() => load("- a\n"), "invalid-protocol", /not a list/);
  });
});

describe("the document's fields", () => {
  for (const [name, value] of [
    ["name", "a"],
    ["name", "a_b.c9"],
    ["namespace", "a".repeat(64)],
    ["version", "1234.1234.1234"],
  ]) {
    test(`${name}: ${value} is accepted`, () => assert.equal(load(withField(name, value))[name], value));
  }
  for (const [name, value, code, wording] of [
    ["name", "Meter", "invalid-field", /name must be lower-case/],
    ["name", "a-b", "invalid-field", /lower-case/],
    ["name", "a.", "invalid-field", /lower-case/],
    ["namespace", "9a", "invalid-field", /namespace must be/],
    ["namespace", "a".repeat(65), "invalid-field", /at most 64/],
    ["namespace", undefined, "missing-field", /namespace/],
    ["version", "1.2", "invalid-field", /X\.Y\.Z/],
    ["version", "1.2.3-rc1", "invalid-field", /no suffix/],
    ["version", "v1.2.3", "invalid-field", /X\.Y\.Z/],
    ["version", "1.02.3", "invalid-field", /leading zero/],
    ["version", "12345.1234.1234", "invalid-field", /at most 14/],
    ["platform", "hosts", "invalid-field", /host or kubernetes.*did you mean "host"/],
    ["operating_system", "macos", "invalid-field", /linux or windows/],
    ["operating_system", undefined, "missing-field", /operating_system/],
    ["deployment", undefined, "missing-field", /deployment/],
    ["deployment", "{}", "invalid-field", /not be empty/],
    ["deployment", "", "invalid-field", /must be a map, not null/],
    ["deployment", "[a]", "invalid-field", /must be a map, not a list/],
  ]) {
    test(`${name}: ${value} is refused`, () => {
      assert.equal(refused(() => load(withField(name, value)), code, wording).location.file, "type.yaml");
    });
  }
  test("operating_system is refused on kubernetes", () => {
    const text = `${header("kubernetes")}operating_system: linux\ndeployment: {objects: {}}\n`;
    assert.equal(refused(() => load(text), "invalid-field", /operating_system is for hosts/).location.line, 7);
  });
  test("variables may be absent or empty", () => {
    for (const value of [undefined, ""]) assert.deepEqual(load(withField("variables", value)).variables, []);
  });
});

test("an unknown field is a warning at any depth, and nothing in it is read", () => {
  const type = load(`${header()}vendor: "\${nr-nonsense}"
deployment:
  executables:
    - {id: a, path: a, arg: ["\${nr-env:UNUSED}"]}
  filesystem:
    a: {kind: dir, text: x}
`);
  assert.deepEqual(
    type.warnings.map(({ code, message, location }) => [code, message, location.line]),
    [
      ["unknown-field", "unknown field vendor is ignored", 7],
      ["unknown-field", 'unknown field deployment.executables[0].arg is ignored; did you mean "args"?', 10],
      ["unknown-field", "unknown field deployment.filesystem.a.text is ignored", 12],
    ],
  );
  assert.deepEqual(type.envNames, []);
});

test("anchors and merges work, a date is a string, and comments mean nothing", () => {
  const type = load(`${header()}variables:
  since: &text {description: d, type: string, default: 2024-01-31}
  until: {<<: *text, default: never} # \${nr-var:gone} \${nr-
deployment:
  executables: [{id: a, path: a, args: ["\${nr-var:since}", "\${nr-var:until}"]}]
`);
  assert.deepEqual(rendered(type).plan.executables[0].args, ["2024-01-31", "never"]);
});

test("every problem of a definition comes in one run, in the file's order", () => {
  const errors = errorsOf(() =>
    load(`${header().replace("0.3.1", "0.3")}variables:
  port: {description: d, type: integer, default: 1}
  host: {description: d, type: string}
  host: {description: d, type: string, default: a}
deployment:
  executables:
    - id: a
      args: ["\${nr-var:prot}", "\${nr-sub:packages.p.dir}", "\${nr-ac:namespace}", "\${nr-var"]
  health: {interval: soon}
`),
  );
  assert.deepEqual(
    errors.map(({ code, location }) => `${location.line}:${location.column} ${code}`),
    [
      "4:10 invalid-field",
      "8:32 invalid-field",
      "10:3 duplicate-key",
      "13:7 missing-field",
      "14:15 undeclared-variable",
      "14:33 unknown-package",
      "14:61 unavailable-reference",
      "14:83 malformed-reference",
      "15:22 invalid-field",
    ],
  );
});

describe("a sub-agent's id", () => {
  const type = typeOf({});
  for (const agentId of ["a", "nr-infra2", "a".repeat(32)]) {
    test(`${agentId} is accepted`, () => assert.equal(render(type, { agentId }).plan.agentId, agentId));
  }
  for (const agentId of ["", "A", "1a", "a-", "a_b", "a.b", "../a", "a\n", "a".repeat(33)]) {
    test(`${JSON.stringify(agentId)} is refused`, () => refused(() => render(type, { agentId }), "invalid-agent-id"));
  }
  test("agent-control is reserved", () => {
    refused(() => render(type, { agentId: "agent-control" }), "invalid-agent-id", /reserved/);
  });
  test("it must be given", () => refused(() => render(type, {}), "invalid-setting", /agentId/));
});

test("a type of the other kind, or no type, is refused", () => {
  const cluster = typeOf({ platform: "kubernetes", deployment: "{objects: {}}" });
  refused(() => renderHost(cluster, { agentId: "a" }), "wrong-platform", /is a kubernetes type/);
  refused(() => renderKubernetes(typeOf({}), { agentId: "a" }), "wrong-platform", /is a linux type/);
  refused(() => render("type.yaml", { agentId: "a" }), "invalid-setting", /AgentType\.fromFile/);
});

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fileType, header, load, refused, textOf, typeOf } from "./support.mjs";

test("the tree keeps the definition's order and every field", () => {
  const { variables } = load(`${header()}variables:
  type:
    default: {description: " Mode ", type: string, default: a, variants: {values: [b], ac_config_field: modes}}
    description: {description: Old, type: "map[string]yaml", default: {}, deprecated: Use files, classification: config}
  chart-values: {description: Any, type: yaml, deprecated: true}
  key: {description: Key, type: string, required: true, default: null, deprecated: false}
deployment: {enable_file_logging: true}
`);
  const variable = (path, type, rest) => ({
    kind: "variable",
    name: path.split(".").at(-1),
    path,
    type,
    required: false,
    ...rest,
  });
  assert.deepEqual(variables, [
    {
      ...{ kind: "group", name: "type", path: "type" },
      members: [
        variable("type.default", "string", {
          description: "Mode",
          default: "a",
          variants: { values: ["b"], setting: "modes" },
        }),
        variable("type.description", "string_map", {
          description: "Old",
          default: {},
          classification: "config",
          deprecated: "Use files",
        }),
      ],
    },
    variable("chart-values", "yaml", { description: "Any", default: null, deprecated: true }),
    variable("key", "string", { description: "Key", required: true }),
  ]);
});

describe("a declaration is refused", () => {
  for (const [fields, code, wording] of [
    ["type: strng, default: a", "invalid-field", /did you mean "string"/],
    ["type: string", "invalid-default", /needs a default/],
    ["type: number, required: false, default: null", "invalid-default", /needs a default/],
    ["type: string_map", "invalid-default", /needs a default/],
    ["type: string, required: true, default: a", "invalid-default", /cannot have a default/],
    ['type: yaml, required: true, default: ""', "invalid-default", /cannot have a default/],
    ['type: number, default: "80"', "invalid-default", /must be a number.*remove the quotes/],
    ["type: string, default: 1.10", "invalid-default", /put it in quotes/],
    ["type: bool, default: 1", "invalid-default", /true or false/],
    ["type: string_map, default: {a: null}", "invalid-default", /no text for "a"/],
    ["type: string, default: a, required: maybe", "invalid-field", /must be a boolean/],
    ["required: false, default: a", "missing-field", /variables\.v needs a type/],
    ["type: number, default: 1, variants: [a]", "invalid-field", /only a string can have variants/],
    ["type: string, default: a, variants: [1]", "invalid-field", /put it in quotes/],
    ["type: string, default: a, variants: a", "invalid-field", /a list or a map/],
  ]) {
    test(fields, () => refused(() => typeOf({ variables: { v: fields } }), code, wording));
  }
  for (const name of ["_a", "9a", "a.b", "é", "__proto__", "a".repeat(65)]) {
    test(`the name ${name}`, () => refused(() => typeOf({ variables: { [name]: "type: yaml" } }), "invalid-name"));
  }
  test("that is no map", () => {
    const text = `${header()}variables: {v: 80}\ndeployment: {enable_file_logging: true}`;
    refused(() => load(text), "invalid-field", /a map with a type is a variable/);
  });
});

test("names may have capitals and dashes, be 64 long, or be those of Object's members", () => {
  for (const name of ["A-b_9", "a".repeat(64), "constructor", "toString"]) {
    const type = fileType(`\${nr-var:${name}}`, { [name]: "type: string, default: d" });
    assert.deepEqual([textOf(type, { values: {} }), textOf(type, { values: { [name]: "x" } })], ["d", "x"]);
  }
});

test("a missing description and an unused variable are warnings", () => {
  const { warnings } = load(`${header()}variables:
  bare: {type: bool, default: no}
  idle: {description: d, type: yaml}
  elsewhere: {description: d, type: yaml}
deployment:
  enable_file_logging: \${nr-var:bare}
  later: \${nr-var:elsewhere}
`);
  assert.deepEqual(
    warnings.map(({ code, variable, location }) => [code, variable, location.line]),
    [
      ["missing-description", "bare", 8],
      ["unused-variable", "idle", 9],
      ["unknown-field", undefined, 13],
    ],
  );
});

describe("variants", () => {
  const typeWith = (variants) => fileType("${nr-var:v}", { v: `type: string, default: usual, variants: ${variants}` });
  const mirrored = typeWith("{values: [east, west], ac_config_field: regions}");

  test("allow their values and the default, in either form", () => {
    for (const type of [typeWith("[east, west]"), typeWith("{values: [east, west]}"), mirrored]) {
      for (const v of ["west", "usual"]) assert.equal(textOf(type, { values: { v } }), v);
      refused(
        () => textOf(type, { values: { v: "wset" } }),
        "invalid-variant",
        /"wset".*"east" or "west".*did you mean "west"/,
      );
    }
  });
  test("allow anything when empty", () => {
    for (const variants of ["[]", "{values: []}", "{ac_config_field: k}"]) {
      assert.equal(textOf(typeWith(variants), { values: { v: "any" } }), "any");
    }
    assert.equal(textOf(mirrored, { values: { v: "any" }, variants: { regions: [] } }), "any");
  });
  test("are replaced by the setting, and not added to", () => {
    const variants = { regions: ["north"], unrelated: ["x"] };
    for (const v of ["north", "usual"]) assert.equal(textOf(mirrored, { values: { v }, variants }), v);
    refused(() => textOf(mirrored, { values: { v: "east" }, variants }), "invalid-variant", /takes "north"/);
    refused(() => textOf(mirrored, { values: { v: "nor" }, variants: { regions: "north" } }), "invalid-setting");
  });
  test("are checked after references are expanded, without showing what those gave", () => {
    const values = { v: "${nr-env:R}" };
    assert.equal(textOf(mirrored, { values, env: { R: "east" } }), "east");
    refused(
      () => textOf(mirrored, { values, env: { R: "hunter2" } }),
      "invalid-variant",
      /^v cannot be the value given/,
    );
    refused(() => textOf(mirrored, { values: { v: "${nr-file:/r}" } }), "late-reference");
  });
});

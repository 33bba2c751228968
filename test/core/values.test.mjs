import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runInNewContext } from "node:vm";
import { errorsOf, file, fileType, header, load, OWN, refused, rendered, textOf, typeOf } from "./support.mjs";

const DEFAULTS = { string: "d", bool: "false", number: "7", yaml: "{d: 1}", string_map: "{d: x}" };
const typeFor = (type) => fileType("${nr-var:v}", { v: `type: ${type}, default: ${DEFAULTS[type]}` });

describe("in a file", () => {
  for (const [type, written, text] of [
    ...["yes", "On", "TRUE", "tRuE"].map((word) => ["bool", word, "true"]),
    ...["no", "OFF", "False"].map((word) => ["bool", word, "false"]),
    ...["yes", "no", "on", "off", "2024-01-31", "12:30"].map((word) => ["string", word, word]),
    ...["0644", "1.10", "1e3", "0x1F", "12345678901234567890"].map((number) => ["number", number, number]),
    ["string", '""', ""],
    ["string", "!!str 80", "80"],
    ["yaml", "{a: null, b: [~], c: }", "a: null\nb:\n  - ~\nc:"],
    ["yaml", "false", "false"],
    ["yaml", "{other: 2}", "other: 2"],
    ["string_map", "{}", "{}"],
  ]) {
    test(`${written} for a ${type} gives ${JSON.stringify(text)}`, () => {
      assert.equal(textOf(typeFor(type), { values: `v: ${written}\n` }), text);
    });
  }
  for (const [type, written, wording] of [
    ["number", '"80"', /v must be a number, not a string; remove the quotes/],
    ["number", "80s", /no unit or separator/],
    ["number", "1,5", /no unit or separator/],
    ["number", "${nr-env:N}", /a reference always gives a string/],
    ["bool", "${nr-env:N}", /a reference always gives a string/],
    ["bool", '"true"', /remove the quotes/],
    ["bool", '"yes"', /remove the quotes/],
    ["bool", "y", /true or false/],
    ["bool", "1", /not a number/],
    ["string", "1.10", /must be a string, not a number; put it in quotes/],
    ["string", "True", /not a boolean; put it in quotes/],
    ["string", "[a]", /not a list/],
    ["string_map", "text", /a map of file names to text/],
    ["string_map", "{a.yaml: }", /no text for "a.yaml"/],
  ]) {
    test(`${written} for a ${type} is refused`, () => {
      const error = refused(() => textOf(typeFor(type), { values: `\nv: ${written}\n` }), "wrong-type", wording);
      assert.deepEqual([error.variable, error.location.file, error.location.line], ["v", "values.yaml", 2]);
    });
  }
});

describe("from a program", () => {
  for (const [type, v, wording] of [
    ["bool", "yes", /true or false/],
    ["number", "80", /must be a number/],
    ["number", Number.NaN, /NaN/],
    ["string", 1, /must be a string/],
    ["yaml", { at: [new Date(0)] }, /values\.v\.at\.0 is an instance of Date/],
    ["yaml", { f() {} }, /values\.v\.f is a function/],
    ["string", Promise.resolve("x"), /an instance of Promise/],
  ]) {
    test(`${wording.source} is refused`, () =>
      refused(() => textOf(typeFor(type), { values: { v } }), "wrong-type", wording));
  }
  test("undefined is absent, a bigint is exact, and another realm's objects are plain", () => {
    assert.equal(textOf(typeFor("yaml"), { values: { v: { a: undefined, b: 2n ** 64n } } }), "b: 18446744073709551616");
    assert.equal(textOf(typeFor("yaml"), { values: runInNewContext("({v: {a: [1]}})") }), "a:\n  - 1");
  });
  test("an error gives the construct's path and the variable's", () => {
    const [error] = errorsOf(() => textOf(typeFor("bool"), { values: { v: 1 }, construct: "app/chart/meter" }));
    assert.deepEqual([error.construct, error.variable], ["app/chart/meter", "v"]);
  });
});

test("null sets nothing, whatever the type, and so does an empty file", () => {
  const defaults = { string: "d", bool: "false", number: "7", yaml: "d: 1", string_map: "d: x" };
  for (const [type, text] of Object.entries(defaults)) {
    for (const values of ["v:", "v: null", "", "# nothing\n", "---\n", "{}", { v: null }, undefined, []]) {
      assert.equal(textOf(typeFor(type), { values }), text);
    }
  }
});

test("a required variable that is not set points at its declaration", () => {
  const type = fileType("${nr-var:v}", { v: "type: yaml, required: true" });
  for (const values of [undefined, "v:"]) {
    const { location } = refused(() => textOf(type, { values }), "missing-value", /v is required/);
    assert.deepEqual([location.file, location.line], ["type.yaml", 7]);
  }
});

describe("groups and layers", () => {
  const type = load(`${header()}variables:
  net:
    host: {description: d, type: string, required: true}
    port: {description: d, type: number, default: 1}
  extra: {description: d, type: yaml, default: {a: 1}}
deployment:
  filesystem: {out: {kind: file, text: "\${nr-var:net.host} \${nr-var:net.port} \${nr-var:extra}"}}
`);

  test("later layers win by variable, and replace a value whole", () => {
    const values = [file("net: {host: a, port: 2}\nextra: {b: 2}"), { net: { port: 3 } }, file("extra: {c: 0644}")];
    assert.equal(textOf(type, { values }), "a 3 c: 0644");
  });
  test("a null in a later layer leaves the earlier value", () => {
    assert.equal(
      textOf(type, { values: [{ net: { host: "a" } }, file("net:"), file("net: {host: }"), undefined] }),
      "a 1 a: 1",
    );
  });
  test("a layer's error is reported though a later layer covers it", () => {
    refused(() => textOf(type, { values: [{ net: { host: 1 } }, { net: { host: "a" } }] }), "wrong-type");
  });
  for (const [more, code, wording, suggestion] of [
    ["extar: 1", "unknown-variable", /"extar"/, "extra"],
    ["EXTRA: 1", "unknown-variable", /"EXTRA"/, "extra"],
    ["net: {prot: 1}", "unknown-variable", /"net\.prot"/, "port"],
    ["port: 1", "unknown-variable", /"port"/, "net.port"],
    ["net.port: 1", "unknown-variable", /nest the names/],
    ["zzz: 1", "unknown-variable", /the type takes net or extra/],
    ["__proto__: {a: 1}", "unknown-variable", /"__proto__"/],
    ["net: 1", "wrong-type", /net must be a map that sets host or port/],
    ["[a]", "wrong-type", /values must be a map/],
  ]) {
    test(`${more} is refused`, () => {
      const error = refused(() => textOf(type, { values: [{ net: { host: "a" } }, file(more)] }), code, wording);
      assert.equal(error.suggestion, suggestion);
    });
  }
  test("all problems come in one run", () => {
    const errors = errorsOf(() =>
      textOf(type, { values: 'net: {port: "1"}\nextar: 1\nextra: ${nr-env:A}', agentId: "B" }),
    );
    assert.deepEqual(errors.map(({ code }) => code).sort(), [
      ...["invalid-agent-id", "missing-value", "unknown-variable", "unresolved-reference", "wrong-type"],
    ]);
  });
});

test("an entry of a string_map that is not a string becomes its YAML text", () => {
  const type = typeOf({
    variables: { v: "type: string_map, default: {}" },
    deployment: '{filesystem: {d: {kind: dir_content_from_map, source: "${nr-var:v}"}}}',
  });
  const { plan } = rendered(type, {
    values: 'v: {a: {mode: 0644, in: ["${nr-path:agent_dir}"]}, b: 1.10, c: off, __proto__: p}',
  });
  assert.deepEqual(Object.entries(plan.mapDirectories[`${OWN}/d`]), [
    ...[
      ["a", `mode: 0644\nin:\n  - "${OWN}"`],
      ["b", "1.10"],
      ["c", "off"],
      ["__proto__", "p"],
    ],
  ]);
});

describe("references in values", () => {
  const type = typeFor("yaml");
  test("are expanded at any depth, once, and not in keys", () => {
    const values = { v: { "${nr-env:A}": [{ b: "<${nr-env:A}>" }] } };
    assert.equal(textOf(type, { values, env: { A: "${nr-env:B}", B: "no" } }), "${nr-env:A}:\n  - b: <${nr-env:B}>");
  });
  for (const reference of ["nr-var:v", "nr-sub:agent_id", "nr-ac:host_id"]) {
    test(`cannot be ${reference}`, () => {
      refused(
        () => textOf(type, { values: { v: [`\${${reference}}`] } }),
        "unavailable-reference",
        new RegExp(reference),
      );
    });
  }
  test("must be well-formed", () => {
    const { location } = refused(() => textOf(type, { values: "v: |\n  a\n  b ${nr-env}\n" }), "malformed-reference");
    assert.deepEqual([location.line, location.column], [3, 5]);
  });
  test("are not expanded in defaults", () => {
    const withDefault = fileType("${nr-var:v}", { v: 'type: string, default: "${nr-env:A} ${nr-"' });
    assert.deepEqual([textOf(withDefault), withDefault.envNames], ["${nr-env:A} ${nr-", []]);
  });
});

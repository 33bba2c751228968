import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { outsideReferences } from "agent-constructs";
import { formatDuration, parseDuration } from "#lib/core/durations";
import { fileType, header, load, OWN, objectOf, objectType, refused, rendered, textOf } from "./support.mjs";

const variables = { s: "type: string, default: one", y: "type: yaml" };

describe("a template", () => {
  for (const [template, values, text] of [
    ["${nr-var:s}${nr-var:s }", {}, "oneone"],
    [
      "${env:HOME} ${X} $${x} $nr-var:s {nr-var:s} ${ nr-var:s} ${nr",
      {},
      "${env:HOME} ${X} $${x} $nr-var:s {nr-var:s} ${ nr-var:s} ${nr",
    ],
    ["${env:X:-${nr-var:s}}", {}, "${env:X:-one}"],
    ["${nr-var:s}{nr-var:s}", { s: "$" }, "${nr-var:s}"],
    ["${nr-var:s}", { s: "$& $1 $$ \\1" }, "$& $1 $$ \\1"],
    ["${nr-var:s|indent 2}", { s: "a\nb\n" }, "a\n  b\n  "],
    ["${nr-var:s  |  indent  1 | indent 2 }", { s: "a\nb" }, "a\n   b"],
    ["${nr-var:s | indent 1}", { s: "---\na\n---\nb" }, "a\n ---\n b"],
    ["${nr-var:s | indent 0}", { s: "-----BEGIN\nb" }, "-----BEGIN\nb"],
    ["${nr-var:s}", { s: "---\na" }, "---\na"],
    ["${nr-var:y}", {}, "null"],
    ["${nr-sub:agent_id} ${nr-sub:remote_dir} ${nr-sub:shared_filesystem_dir}", {}, "meter /r /r/shared-filesystem"],
    ["${nr-sub:filesystem_agent_dir} ${nr-path:agent_dir} ${nr-ac:host_id}", {}, `${OWN} ${OWN} h-1`],
  ]) {
    test(`${template} gives ${JSON.stringify(text)}`, () => {
      assert.equal(textOf(fileType(template, variables), { values, hostId: "h-1" }), text);
    });
  }
});

describe("loading refuses", () => {
  for (const [template, code, wording] of [
    ...[
      "${nr-",
      "${nr-var}",
      "${nr-var:}",
      "${nr-var:s",
      "${nr-var: s}",
      "${nr-env:a b}",
      "${nr-env:a\\b}",
      "${nr-var:s |}",
    ].map((text) => [text, "malformed-reference", /malformed/]),
    ...["", " x", " -1", " 1 2", " 1.5", " 1001"].map((n) => [
      `\${nr-var:s | indent${n}}`,
      "malformed-reference",
      /whole number/,
    ]),
    ["${nr-vault:a:b:c}", "malformed-reference", /SOURCE:MOUNT:PATH:KEY/],
    ["${nr-kubesec:a::c}", "malformed-reference", /NAMESPACE:NAME:KEY/],
    ["${nr-evn:A}", "unknown-reference", /did you mean "nr-env"/],
    ["${nr-var:s | indnet 2}", "unknown-reference", /did you mean "indent"/],
    ["${nr-var:s | upper}", "unknown-reference", /function "upper".*use indent/],
    ["${nr-sub:agentid}", "unknown-reference", /did you mean "nr-sub:agent_id"/],
    ["${nr-path:constructor}", "unknown-reference", /use nr-path:agent_dir/],
    ["${nr-var:missing}", "undeclared-variable", /not declared/],
    ["${nr-sub:packages.p.dir}", "unknown-package", /no package "p"/],
    ["${nr-ac:namespace_agents}", "unavailable-reference", /on Kubernetes, not on hosts/],
  ]) {
    test(template, () => refused(() => fileType(template, variables), code, wording));
  }
  for (const name of [
    "sub:filesystem_agent_dir",
    "sub:shared_filesystem_dir",
    "sub:remote_dir",
    "sub:packages.p.dir",
    "ac:host_id",
    "path:agent_dir",
  ]) {
    test(`nr-${name} on Kubernetes`, () =>
      refused(() => objectType(`spec: "\${nr-${name}}"`), "unavailable-reference", /on hosts/));
  }
  test("a group, at the reference's own line and column", () => {
    const text = `${header()}variables: {g: {a: {description: d, type: yaml}}}
deployment:
  filesystem:
    f:
      kind: file
      text: | # \${nr-var:g}
        \${nr-var:g.a}
        b: \${nr-var:g}
`;
    const { location } = refused(() => load(text), "undeclared-variable", /is a group.*g\.a/);
    assert.deepEqual([location.line, location.column], [14, 12]);
  });
});

describe("outside references", () => {
  const names = [
    "nr-file:C:\\a/b.txt",
    "nr-vault:s:m:a/b:k",
    "nr-kubesec:n:s:k",
    "nr-kubecm:n:c:k",
    "nr-awssm:a",
    "nr-azurekv:b",
    "nr-gcpsm:c",
  ];
  const template = ["nr-env:A", ...names].map((name) => `\${${name}}`).join(",");
  const cluster = objectType(`spec: ${JSON.stringify(template)}, more: "\${nr-var:y}"`, variables);

  test("are listed, from the definition and from the values that win", () => {
    const values = [{ y: "${nr-awssm:lost}" }, { y: { deep: ["${nr-awssm:won} ${nr-awssm:a} ${nr-env:B}"] } }];
    assert.deepEqual(outsideReferences(cluster, { values }), [...names, "nr-awssm:won"]);
  });
  test("on a host leave out nr-file and nr-vault", () => {
    assert.deepEqual(outsideReferences(fileType(template), {}), names.slice(2));
  });
  test("are filled from references, and a file is trimmed", () => {
    const references = Object.fromEntries(names.map((name, index) => [name, ` ${index}\n`]));
    assert.equal(objectOf(cluster, { env: { A: "" }, references }).spec, ",0, 1\n, 2\n, 3\n, 4\n, 5\n, 6\n");
  });
  test("that nothing resolves are errors that name them", () => {
    refused(() => textOf(fileType("${nr-gcpsm:c}")), "unresolved-reference", /nr-gcpsm:c/);
    for (const name of ["PATH", "constructor", "__proto__"]) {
      refused(
        () => textOf(fileType(`\${nr-env:${name}}`), { env: {} }),
        "unresolved-reference",
        new RegExp(`nr-env:${name}`),
      );
    }
    refused(() => textOf(fileType("${nr-env:TOKEN}"), { env: { TOKN: "x" } }), "unresolved-reference", /env has TOKN/);
  });
  test("must be given strings", () => {
    refused(
      () => textOf(fileType("${nr-env:A}"), { env: { A: true } }),
      "wrong-type",
      /nr-env:A must be given a string/,
    );
    refused(() => textOf(fileType("${nr-env:A}"), { env: ["A=1"] }), "invalid-setting", /env must be a map/);
  });
});

describe("a string goes into text unquoted, with a warning where that garbles YAML", () => {
  for (const [template, value, warns] of [
    ...["0123", "1.10", "1e3", "12:30", "a: b", "a #b", "a\nb", "*x", " a", "[a"].map((text) => ["k: @\n", text, true]),
    ...["false", "123", "a:b", "https://x/#y", "eu-01xx", ""].map((text) => ["k: @\n", text, false]),
    ["- @", "a: b", true],
    ['k: "@"', "0123: a", false],
    ['k: "@"', "C:\\new", true],
    ["k: '@'", "it's", true],
    ["k: http://@/x", "0123", false],
    ["k: http://@/x", "a #b", true],
    ["k: |\n  @\n", "a\nb", true],
    ["k=@", "a: b", false],
    ["@\n", "a: b\nc: d", false],
  ]) {
    test(`${JSON.stringify(value)} in ${JSON.stringify(template)}`, () => {
      const { plan, warnings } = rendered(fileType(template.replace("@", "${nr-env:A}")), { env: { A: value } });
      assert.equal(plan.files[`${OWN}/out`], template.replace("@", value));
      assert.deepEqual(
        warnings.map(({ code }) => code),
        warns ? ["garbled-yaml"] : [],
      );
      assert.ok(!warnings[0]?.message.includes(value.trim().padEnd(3, "?")));
    });
  }
  test("so does a reference in a file that values give as text", () => {
    const { warnings } = rendered(fileType("${nr-var:s}", variables), {
      values: "s: |\n  key: ${nr-env:A}\n",
      env: { A: "0123" },
    });
    assert.deepEqual(
      warnings.map(({ code, location }) => [code, location.file, location.line]),
      [["garbled-yaml", "values.yaml", 2]],
    );
  });
  test("a yaml value is judged as YAML", () => {
    const warningsFor = (template, y) => rendered(fileType(template, variables), { values: { y } }).warnings.length;
    assert.equal(warningsFor("k:\n  ${nr-var:y | indent 2}\n", { a: 1, b: 2 }), 0);
    assert.equal(warningsFor("- ${nr-var:y | indent 2}\n", { a: 1, b: 2 }), 0);
    assert.equal(warningsFor("k: ${nr-var:y}\n", {}), 0);
    assert.equal(warningsFor("k: ${nr-var:y}\n", { a: 1 }), 1);
    assert.equal(warningsFor("k:\n  ${nr-var:y}\n", { a: 1, b: 2 }), 1);
  });
});

test("durations", () => {
  const valid = { 0: 0, 90: 90_000, "250ms": 250, "1m30s": 90_000, "1m5ms": 60_005, "1w1d1h": 694_800_000 };
  for (const [text, ms] of Object.entries(valid)) {
    assert.equal(parseDuration(text), ms);
    assert.equal(parseDuration(formatDuration(ms)), ms);
  }
  for (const text of ["", "1.5s", "-1s", "s", "1m30", "1 s", "1S", "1y", `${"9".repeat(20)}w`]) {
    assert.equal(parseDuration(text), undefined, text);
  }
});

test("env takes process.env as it is", () => {
  assert.equal(textOf(fileType("${nr-env:PATH}"), { env: process.env }), process.env.PATH);
});

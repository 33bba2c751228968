import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { parse } from "yaml";
import { toYaml } from "#lib/core/yaml/write";
import { fileType, textOf } from "./support.mjs";

const typeWith = (template) => fileType(template, { v: "type: yaml" });
const bare = typeWith("${nr-var:v}");

describe("a yaml value from a file becomes block-style text", () => {
  for (const [name, values, text] of [
    [
      "in the user's key order",
      "v: {z: 1, 10: 2, 2: 3, a: [x, {b: [], c: {}}, [y]]}",
      "z: 1\n10: 2\n2: 3\na:\n  - x\n  - b: []\n    c: {}\n  - - y",
    ],
    [
      "with each scalar's spelling",
      "v: [0644, 1.10, off, \"off\", 'it''s', 12345678901234567890, True, ~, 0x1F]",
      "- 0644\n- 1.10\n- off\n- \"off\"\n- 'it''s'\n- 12345678901234567890\n- True\n- ~\n- 0x1F",
    ],
    ["and each key's", 'v: {on: 1, "on2": 2, 007: 3, "<<": 4}', 'on: 1\n"on2": 2\n007: 3\n"<<": 4'],
    [
      "with aliases expanded and comments dropped",
      "v:\n  a: &x {k: 010} # note\n  b: *x",
      "a:\n  k: 010\nb:\n  k: 010",
    ],
    [
      "with merges, in which own keys and earlier maps win",
      "v:\n  a: 0\n  <<: [{a: 1, b: 1}, {b: 2, c: 2}]\n  c: 3",
      "a: 0\nb: 1\nc: 3",
    ],
    ["with no folding", `v: {a: ${"word ".repeat(50)}end}`, `a: ${"word ".repeat(50)}end`],
    ["with blocks kept", "v:\n  a: |\n    x\n\n    y\n  b: |-\n    x\n    y", "a: |\n  x\n\n  y\nb: |-\n  x\n  y"],
    [
      "from JSON, with no quotes that it does not need",
      '{\n\t"v": {"a": "b", "c": "on", "d": 1.10}\n}',
      'a: b\nc: "on"\nd: 1.10',
    ],
    ["as YAML 1.2, whatever its directive says", "%YAML 1.1\n---\nv: {a: yes, b: 2001-01-01}", "a: yes\nb: 2001-01-01"],
  ]) {
    test(name, () => assert.equal(textOf(bare, { values }), text));
  }
});

test("a last block is quoted unless the text after it leaves its value intact", () => {
  const values = "v:\n  a: |\n    x\n    y\n";
  assert.equal(textOf(typeWith("${nr-var:v}\n"), { values }), "a: |\n  x\n  y\n");
  assert.equal(textOf(bare, { values }), 'a: "x\\ny\\n"');
  assert.equal(textOf(typeWith("${nr-var:v} # end"), { values: { v: { a: "x\ny" } } }), 'a: "x\\ny" # end');
});

test("a scalar in quotes keeps them when a reference in it is expanded", () => {
  const values = `v: ["\${nr-env:A}", '\${nr-env:A}']`;
  assert.equal(textOf(bare, { values, env: { A: "it's" } }), `- "it's"\n- 'it''s'`);
});

test("a yaml value that is a string goes in as it is", () => {
  assert.equal(textOf(bare, { values: "v: |\n  # kept\n  a:   'b'\n" }), "# kept\na:   'b'\n");
  assert.equal(textOf(bare, { values: { v: "on" } }), "on");
});

describe("a string from a program or a reference", () => {
  const misread =
    "on y N Null ~ = << 0o777 0644 0b1 0xF 1e3 1_000 1,000 12:30 +1 .5 .inf 2024-01-31 :sym - --- *a &a !a @a".split(
      " ",
    );
  for (const text of [...misread, "", " a", "a: b", "a #b", "a:", "2024-01-31 10:00:00"]) {
    test(`${JSON.stringify(text)} is quoted`, () => {
      const quoted = JSON.stringify(text);
      assert.equal(textOf(bare, { values: { v: { [text]: text } } }), `${quoted}: ${quoted}`);
      assert.equal(textOf(bare, { values: "v:\n  - ${nr-env:A}", env: { A: text } }), `- ${quoted}`);
    });
  }
  for (const text of ["10s", "1.2.3", "127.0.0.1:80", "--flag=1", "a#b", "${env:X}", "C:\\a b", "é😀", "online"]) {
    test(`${text} is not`, () => assert.equal(textOf(bare, { values: { v: [text] } }), `- ${text}`));
  }
  test("has what YAML 1.1 takes for a line break escaped", () => {
    assert.equal(toYaml(["a\u0085b\u2028c\u007f"]), '- "a\\u0085b\\u2028c\\u007f"\n');
  });
});

test("numbers from a program are numbers to YAML 1.1 too", () => {
  assert.equal(toYaml([1e21, 1e-7, -0, Number.NEGATIVE_INFINITY]), "- 1.0e+21\n- 1.0e-7\n- -0.0\n- -.inf\n");
});

test("a key too long to be implicit still reads back", () => {
  const data = { a: { ["k".repeat(2000)]: { b: 1 }, ["l".repeat(2000)]: "c" } };
  assert.deepEqual(parse(toYaml(data)), data);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { Secret, UNKNOWN, ValidationError } from "agent-constructs";
import Ajv from "ajv";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { FORMAT_SCHEMA } from "#lib/core/definition/schema";
import { toYaml } from "#lib/core/yaml/write";
import { file, fileType, header, load, objectOf, objectType, rendered, textOf } from "./support.mjs";

const numRuns = Number(process.env.PROPERTY_RUNS ?? 400);
const seed = Number(process.env.PROPERTY_SEED ?? 20_240_131);
const holds = (...parts) => fc.assert(fc.property(...parts), { seed, numRuns });

const fragment = fc.constantFrom(
  ...[..."\n\n\n \t\r:#-?'\"\\|>&*!%@`,[]{}~=.+_01789eExobyn\u0085\u2028\u00a0\uFEFF\0é"],
  ...["---", "...", "<<", "on", "null", ": ", " #", "- ", "2024-01-31", "__proto__", "\ud800", "${", "$"],
);
const awkward = fc.array(fragment, { maxLength: 6 }).map((parts) => parts.join(""));
const text = fc.oneof(awkward, awkward, fc.string({ unit: "binary", maxLength: 8 }));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      text,
      text,
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.integer(),
      fc.boolean(),
      fc.constant(null),
    ),
    fc.array(tie("json"), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie("json")), { maxLength: 4 }).map(Object.fromEntries),
  ),
}));

function readsBack(yaml, expected) {
  for (const version of ["1.1", "1.2"]) assert.deepEqual(parse(yaml, { version }), expected, `${version}:\n${yaml}`);
}

test("any JSON value in a yaml variable reads back equal under YAML 1.1 and 1.2", () => {
  const variables = { v: "type: yaml" };
  const alone = fileType("${nr-var:v}", variables);
  const embedded = fileType("a:\n  b:\n    ${nr-var:v | indent 4}\n\nc: 1\n", variables);
  const whole = objectType('spec: "${nr-var:v}"', variables);
  holds(json, (value) => {
    const values = { v: [value] };
    readsBack(textOf(alone, { values }), [value]);
    readsBack(textOf(embedded, { values }), { a: { b: [value] }, c: 1 });
    readsBack(toYaml(value), value);
    assert.deepEqual(objectOf(whole, { values }).spec, [value]);
  });
});

test("a value from a file means in the rendered text what it meant in the file", () => {
  const type = fileType("${nr-var:v}\n", { v: "type: yaml" });
  const style = fc.record({
    collectionStyle: fc.constantFrom("block", "flow"),
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED"),
    defaultKeyType: fc.constant("QUOTE_DOUBLE"),
  });
  holds(json, style, (value, options) => {
    const values = stringify({ v: [value] }, options);
    fc.pre(!values.includes("\r") && unlessRefused(() => file(values)));
    assert.deepEqual(parse(textOf(type, { values })), parse(values).v);
  });
});

const SAMPLES = [
  `${header()}variables:
  group: {text: &text {description: d, type: string, default: "1", variants: {values: [a], ac_config_field: k}}}
  files: {description: d, type: string_map, required: false, default: {a: b}}
  any: {<<: *text, type: yaml, variants: []}
deployment:
  executables:
    - {id: a, path: /a, args: ["\${nr-var:any | indent 2}"], env: {A: "\${nr-env:A}"}, restart_policy: {backoff_strategy: {type: fixed}}}
  packages: {p: {download: {oci: {repository: p, version: "\${nr-var:group.text}"}}, post_download_hook: {path: a}}}
  filesystem:
    d: {kind: dir, entries: {m: {kind: dir_content_from_map, source: "\${nr-var:files}"}, f: {kind: file, text: "a: \${nr-var:any}"}}}
    c: {kind: file, copy_from_file: "\${nr-sub:packages.p.dir}/c"}
  health: {interval: 1s, checks: [{kind: Http, port: 1, headers: {A: b}, healthy_status_codes: [401]}, {kind: File, path: /h}]}
`,
  `${header("kubernetes")}variables:
  group: {text: {description: d, type: string, default: a}}
  files: {description: d, type: string_map, default: {}}
  any: {description: d, type: yaml}
deployment:
  objects:
    a:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "\${nr-var:group.text}", namespace: n1, labels: {"\${nr-env:A}": b}, annotations: "\${nr-var:files}"}
      data: {a: "\${nr-var:any}"}
      spec: {containers: [{env: "\${nr-var:any}"}]}
  health: {checks: [{kind: Deployment, name: a, namespace: b, target_namespace: c}]}
`,
];

/** Undefined if `work` throws our own error. Anything else that it throws fails the test. */
function unlessRefused(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    for (const { location } of error.diagnostics) assert.ok(!location || (location.line >= 1 && location.column >= 1));
    return undefined;
  }
}

function loadAndRender(definition) {
  const type = unlessRefused(() => load(definition));
  if (type) unlessRefused(() => rendered(type, { env: { A: "a" } }));
}

test("no damage to a definition's text makes the loader throw anything but our own error", () => {
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.nat(12),
    insert: fc.oneof(text, fc.constantFrom("*text", "&a ", "? ", "!!int ", "${nr-")),
  });
  holds(fc.constantFrom(...SAMPLES), fc.array(edit, { minLength: 1, maxLength: 3 }), (sample, edits) => {
    const damage = (source, { at, cut, insert }) =>
      source.slice(0, at % source.length) + insert + source.slice((at % source.length) + cut);
    loadAndRender(edits.reduce(damage, sample));
  });
  holds(fc.array(fragment, { maxLength: 30, size: "max" }), (parts) => void unlessRefused(() => file(parts.join(""))));
});

test("nor does any value in any field; and the printed schema refuses nothing that loads", () => {
  const printedAccepts = new Ajv({ allowUnionTypes: true }).compile(FORMAT_SCHEMA);
  const fieldsOf = (data) =>
    typeof data === "object" && data ? Object.keys(data).flatMap((key) => [[data, key], ...fieldsOf(data[key])]) : [];
  const references = fc.constantFrom("${nr-var:any}", "${nr-var:files}", "${nr-file:/a}");
  holds(
    fc.constantFrom(...SAMPLES),
    fc.nat(),
    fc.oneof(json, references, fc.constant(undefined)),
    (sample, pick, value) => {
      const data = JSON.parse(JSON.stringify(parse(sample, { merge: true })));
      const fields = fieldsOf(data);
      const [parent, key] = fields[pick % fields.length];
      parent[key] = value;
      const definition = JSON.stringify(data);
      loadAndRender(definition);
      if (unlessRefused(() => load(definition))) assert.ok(printedAccepts(JSON.parse(definition)));
    },
  );
});

test("a secret is only ever in the parts of a plan that are marked, and in no diagnostic", () => {
  const CANARY = "c4n4ry";
  const types = SAMPLES.map(load);
  const { marked } = fc.letrec((tie) => ({
    marked: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        "a",
        1,
        null,
        UNKNOWN,
        "${nr-env:S}",
        new Secret(CANARY),
        new Secret({ [CANARY]: CANARY }),
        new Secret([CANARY]),
      ),
      fc.array(tie("marked"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("a", "value", "metadata"), tie("marked")),
    ),
  }));
  const values = fc.record({ any: marked, files: marked, group: fc.record({ text: marked }) }, { requiredKeys: [] });
  holds(fc.constantFrom(...types), values, (type, given) => {
    let visible;
    try {
      const { plan, secretPaths, warnings } = rendered(type, { values: given, env: { A: "a", S: new Secret(CANARY) } });
      for (const path of secretPaths.toSorted((a, b) => b.length - a.length)) {
        path.slice(0, -1).reduce((part, key) => part[key], plan)[path.at(-1)] = null;
      }
      visible = [plan, secretPaths, warnings];
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      visible = error.diagnostics;
    }
    assert.doesNotMatch(JSON.stringify(visible), new RegExp(CANARY));
  });
});

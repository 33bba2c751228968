// `validate --chart`, for a chart with a schema. helm.system.test.mjs compares its verdicts with Helm's.
import assert from "node:assert/strict";
import { test } from "node:test";
import { reply, serve } from "../registry/fake-registry.mjs";
import { chartFiles, closed, probeType, validate, valuesFile } from "./probe.mjs";

const CHART = "the chart probe 1.0.0";
const schema = closed(
  {
    mode: { enum: ["pool", "node"] },
    replicas: { type: "integer", minimum: 1 },
    debug: { type: "boolean" },
    token: { type: "string", pattern: "^[a-f]+$" },
    image: closed({ tag: { type: "string" }, repository: { type: "string" } }, { required: ["repository"] }),
    ports: { type: "array", items: closed({ port: { type: "integer" } }, { required: ["port"] }) },
    size: { anyOf: [{ type: "integer" }, { type: "string" }] },
    storage: { oneOf: [{ type: "boolean" }, closed({ className: { type: "string" } })] },
    global: closed({ cluster: { type: "string" } }),
  },
  { required: ["mode"] },
);
const chart = chartFiles("probe", { schema, values: { mode: "pool", replicas: 1, image: { repository: "probe" } } });
const check = (values, files, flags) => validate({ ...chart, "values.yaml": valuesFile(values), ...files }, flags);

test("right values pass, and the result names the chart", async () => {
  const { status, json } = await check("replicas: null\nimage: {tag: v1}\ndebug: on\nstorage: {className: fast}");
  assert.deepEqual([status, json.diagnostics], [0, []]);
  assert.deepEqual(json.types[0].charts, [{ name: "probe", version: "1.0.0", hasSchema: true }]);
});

test("every mistake is an error with its line and path", async () => {
  const mistakes = [
    ["replica: 2", `${CHART} does not allow the key chart_values.replica; did you mean "replicas"?`],
    ["replicas: 0", `for ${CHART}, chart_values.replicas must be >= 1`],
    ["mode: poll", `for ${CHART}, chart_values.mode must be "pool" or "node"; did you mean "pool"?`],
    ["token: 1.10", `for ${CHART}, chart_values.token must be a string, not a number; put it in quotes`],
    ["image: {repository: null}", `${CHART} needs image.repository, and a null removes it`],
    ["ports: [{port: 1}, {}]", `${CHART} needs ports[1].port`],
    ["size: [1]", `for ${CHART}, chart_values.size must be a whole number or a string, not a list`],
    [
      "storage: {clasName: a}",
      `${CHART} does not allow the key chart_values.storage.clasName; did you mean "className"?`,
    ],
  ];
  const { status, found, json } = await check(mistakes.map(([line]) => line).join("\n"));
  assert.deepEqual(
    found,
    mistakes.map(([, message], index) => `values.yaml:${index + 2} error ${message}`),
  );
  assert.deepEqual([status, json.types[0].valid, json.diagnostics[0].code], [1, false, "unknown-chart-value"]);
});

test("no message or excerpt shows a value", async () => {
  const { found, stdout, stderr } = await check(
    "token: hunter2\nmode: hunter2\nreplicas: hunter2\nimage: {tag:hunter2}",
  );
  assert.equal(found.length, 4);
  assert.doesNotMatch(stdout + stderr, /hunter2/);
});

test("a reference passes for any value, and the word that stands in for it does not", async () => {
  const own = "debug: ${nr-env:DEBUG}\n";
  const values = 'token: ${nr-vault:a:b:c:d}\nstorage: "${nr-env:S}"\nmode: unknown';
  const { found } = await check(values, { "probe.yaml": probeType({ own }) });
  assert.deepEqual(found, [`values.yaml:4 error for ${CHART}, chart_values.mode must be "pool" or "node"`]);
});

test("a variable that the type passes on is named, and so is the type for its own text", async () => {
  const change = ({ variables }) => Object.assign(variables, { mode: variables.chart_version });
  const type = probeType({ own: "mode: ${nr-var:mode}\nreplicas: many\n", change });
  const { found } = await validate({ ...chart, "probe.yaml": type, "values.yaml": "# Mode\nmode: ring\n" });
  const line = type.split("\n").findIndex((text) => text.includes("own.yaml: |")) + 1;
  assert.deepEqual(found, [
    `values.yaml:2 error for ${CHART}, mode must be "pool" or "node"`,
    `probe.yaml:${line} error for ${CHART}, replicas (which the type sets) must be a whole number, not a string`,
  ]);
});

test("variables are found in a ConfigMap, under a key, and in spec.values", async () => {
  const change = ({ variables }, { values, release }) => {
    variables.chart_values = { own: variables.chart_values, global: variables.chart_values };
    variables.image = variables.chart_values.own;
    const data = {
      "values.yaml": "${nr-var:chart_values.own}",
      g: "global:\n  ${nr-var:chart_values.global | indent 2}",
    };
    Object.assign(values, { kind: "ConfigMap", stringData: undefined, data });
    const reference = { kind: "ConfigMap", name: values.metadata.name };
    Object.assign(release.spec, { valuesFrom: [reference, { ...reference, valuesKey: "g" }] });
    release.spec.values = { image: "${nr-var:image}" };
  };
  const values = "chart_values:\n  own: {debug: 3}\n  global: {clustr: a}\nimage:\n  tag: 7\n";
  const { found } = await validate({ ...chart, "probe.yaml": probeType({ change }), "values.yaml": values });
  assert.deepEqual(found, [
    `values.yaml:2 error for ${CHART}, chart_values.own.debug must be a boolean, not a number`,
    `values.yaml:3 error ${CHART} does not allow the key chart_values.global.clustr; did you mean "cluster"?`,
    `values.yaml:5 error for ${CHART}, image.tag must be a string, not a number; put it in quotes`,
  ]);
});

test("only the layers that count are checked, and each mistake is found in its own file", async () => {
  const flags = ["--values", "values.yaml", "--values", "prod.yaml", "--chart", "probe"];
  const files = { "prod.yaml": valuesFile("debug: 1") };
  const places = async (...more) => {
    const { found } = await check("replicas: x", files, [...flags, ...more]);
    return found.map((line) => line.split(" ")[0]).sort();
  };
  assert.deepEqual(await places(), ["prod.yaml:2"]);
  assert.deepEqual(await places("--merge", "deep"), ["prod.yaml:2", "values.yaml:2"]);
});

test("what other values may still supply is only a warning", async () => {
  const bare = chartFiles("probe", { schema });
  const withoutValues = await validate(bare, ["--chart", "probe"]);
  assert.equal(withoutValues.status, 0);
  assert.match(
    withoutValues.found.join(),
    /^probe.yaml:\d+ warning with the defaults, the chart probe 1.0.0 needs mode$/,
  );

  const change = (_, { release }) => release.spec.valuesFrom.unshift({ kind: "Secret", name: "kept-elsewhere" });
  const { status, found } = await validate({ ...bare, "probe.yaml": probeType({ change }), "values.yaml": "" });
  assert.equal(status, 0);
  assert.match(found.join(), /warning unless values that are not known here fix it, .* needs mode$/);
});

test("a remote $ref is not fetched, and lets any value pass", async (t) => {
  const server = await serve(t, (_, response) => reply(response, 200, "false"));
  const remote = { $ref: `http://${server.host}/affinity.json` };
  const files = chartFiles("probe", {
    schema: closed({ a: remote, b: { oneOf: [remote, { type: "string" }] }, c: { not: remote } }),
  });
  const flags = ["--values", "values.yaml", "--chart", "probe", "--plain-http"];
  const { status, stderr } = await validate({ ...files, "values.yaml": valuesFile("a: 1\nb: x\nc: x") }, flags);
  assert.deepEqual([status, server.requests], [0, []]);
  assert.match(stderr, /does not hold "http:.*affinity.json"\. Nothing is fetched/);
});

test("a chart that cannot be used is an error that says where and why", async () => {
  const cases = [
    [{ "probe/README.md": "" }, /probe is not a Helm chart: it has no Chart.yaml/],
    [{ probe: "text" }, /probe is not a Helm chart, which is a folder/],
    [{}, /cannot read probe: there is no such file or folder/],
    [{ "probe/Chart.yaml": "name: probe" }, /^probe\/Chart.yaml:1 error a chart needs a name and a version/],
    [chartFiles("probe", { values: "a: 1\n---\n- b" }), /^probe\/values.yaml:3 error .* must hold a map/],
    [chartFiles("probe", { schema: '{\n"type": "object",\n}' }), /schema.json:3 error .*line 2 has a stray comma/],
    [chartFiles("probe", { schema: { $ref: "#" } }), /schema.json cannot be used: it refers to itself without end/],
  ];
  for (const [files, message] of cases) {
    const { status, found } = await validate({ ...files, "values.yaml": "" });
    assert.match(found.join(), message);
    assert.equal(status, 1);
  }
});

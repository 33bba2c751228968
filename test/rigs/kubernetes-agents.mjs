// Definitions and values that the tests of every Kubernetes front share, and synthesis as a user runs it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AgentType } from "agent-constructs";
import { App, Chart } from "cdk8s";
import YAML from "yaml";
import { projectRoot } from "../../scripts/project.mjs";
import { scratch } from "./scratch.mjs";

export const exampleFolder = join(projectRoot, "examples/kubernetes");
export const collectorFile = join(exampleFolder, "agent-types/otel-collector.yaml");
export const exporterFile = join(exampleFolder, "agent-types/blackbox-exporter.yaml");

/** The props of the example that uses Flux. */
export function collector({ values, ...props } = {}) {
  return {
    type: AgentType.fromFile(collectorFile),
    values: { chart_version: "0.130.0", endpoint: "https://otlp.example.com", ...values },
    env: { OTLP_API_KEY: "" },
    ...props,
  };
}

/** The props of the example that declares plain objects. */
export function exporter(props = {}) {
  return { type: AgentType.fromFile(exporterFile), ...props };
}

/** The text of a definition. `variables` gives each one's type; all are required. */
export function definition({ variables = {}, objects, checks }) {
  const declared = Object.entries(variables).map(([name, type]) => [name, { description: name, type, required: true }]);
  const header = {
    protocol_version: "1.0",
    namespace: "acme",
    name: "probe",
    version: "1.0.0",
    platform: "kubernetes",
  };
  const deployment = { objects, health: checks && { checks } };
  return YAML.stringify(
    { ...header, variables: Object.fromEntries(declared), deployment },
    { aliasDuplicateObjects: false },
  );
}

export function typeOf(parts) {
  return AgentType.fromYaml(definition(parts));
}

/** An object of a definition, named after the sub-agent. */
export function declared(apiVersion, kind, body, metadata) {
  return {
    apiVersion,
    kind,
    metadata: { name: "${nr-sub:agent_id}", namespace: "${nr-ac:namespace}", ...metadata },
    ...body,
  };
}

/** A release whose `spec.values` is the variable `values`, whole. */
export const inlineRelease = {
  variables: { values: "yaml" },
  objects: {
    release: declared("helm.toolkit.fluxcd.io/v2", "HelmRelease", {
      spec: { interval: "5m", chartRef: { kind: "OCIRepository", name: "chart" }, values: "${nr-var:values}" },
    }),
  },
};

const AWKWARD_STRINGS = [
  ..."yes No on OFF y n ~ null = << 0o777 0O7 0X1F 0b1 0644 1_000 +1 1e3 1.10 .5 .inf 12:30 2024-01-01 - ? *a !a".split(
    " ",
  ),
  ...[
    "",
    " a",
    "a: b",
    "a #b",
    "it's",
    '"',
    "\\n",
    "pa$$word",
    "${env:X}",
    "é😀",
    "a\r\nb",
    " a\n\tb \n\n",
    "---\n...\n",
  ],
  ...["\t", "\n", " \n", "a\u0085b", "a\u2028b", "\ufeffa", "\u007f", "\u0001", "\uffff"],
];

/** What serialisers lose or misread. */
export const awkward = {
  protocols: { grpc: null, http: {}, none: [], holes: [null, 0, false] },
  strings: AWKWARD_STRINGS,
  keys: Object.fromEntries([...AWKWARD_STRINGS, "constructor", "toJSON", "resolve"].map((text) => [text, text])),
};

/** Runs `build(chart, app)` and `app.synth()`. Gives the files' text, their objects, and what went to stderr. */
export function synth(build, { chart, app: appProps } = {}) {
  const outdir = scratch();
  const app = new App({ outdir, ...appProps });
  const warnings = [];
  const { error } = console;
  console.error = (line) => warnings.push(line);
  try {
    build(new Chart(app, "chart", chart), app);
    app.synth();
  } finally {
    console.error = error;
  }
  const text = readManifests(outdir);
  return { text, objects: parseManifests(text), warnings };
}

export function readManifests(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".yaml"));
  return files
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .filter(Boolean)
    .join("---\n");
}

export function parseManifests(text) {
  return YAML.parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());
}

export function ofKind(objects, kind) {
  return objects.find((object) => object.kind === kind);
}

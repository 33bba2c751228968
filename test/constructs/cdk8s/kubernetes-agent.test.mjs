import assert from "node:assert/strict";
import { test } from "node:test";
import { ValuesFile } from "agent-constructs";
import { KubernetesAgent } from "agent-constructs/cdk8s";
import { ApiObject, Chart, JsonPatch, Testing, YamlOutputType } from "cdk8s";
import { Construct } from "constructs";
import YAML from "yaml";
import {
  awkward,
  collector,
  declared,
  exporter,
  inlineRelease,
  ofKind,
  synth,
  typeOf,
} from "../../rigs/kubernetes-agents.mjs";

const one = (props, options) => synth((chart) => new KubernetesAgent(chart, "otel", props), options);
const names = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace ?? ""}/${metadata.name}`);
const checksumOf = ({ objects }) =>
  ofKind(objects, "Deployment").spec.template.metadata?.annotations?.["agent-constructs/config-checksum"];

test("writes a type's objects, labelled, under the names that it renders", () => {
  const { objects, warnings } = one(collector());
  assert.deepEqual(names(objects), [
    "HelmRepository agent-control/otel",
    "Secret agent-control/otel-values",
    "HelmRelease agent-control/otel",
  ]);
  for (const { metadata } of objects) {
    assert.equal(metadata.labels["app.kubernetes.io/managed-by"], "agent-constructs");
    assert.equal(metadata.labels["agent-constructs/agent-id"], "otel");
    assert.equal(metadata.annotations["agent-constructs/agent-type"], "example/com.example.otel_collector:1.0.0");
  }
  assert.deepEqual(warnings, []);
});

test("a wrong value or option prints as its message and the program's own line, and keeps its diagnostics", () => {
  for (const [wrong, code] of [
    [{ values: { chart_version: ["1"] } }, "wrong-type"],
    [{ createNamespace: true }, "invalid-setting"],
  ]) {
    assert.throws(
      () => one({ ...collector(), ...wrong }),
      (error) => {
        assert.deepEqual([error.code, { ...error }.diagnostics[0].code], [code, code]);
        const firstFrame = error.stack.split("\n").find((line) => line.startsWith("    at "));
        assert.ok(firstFrame.includes(import.meta.url), error.stack);
        return true;
      },
    );
  }
});

test("gives the same bytes when the construct moves or is renamed", () => {
  const moved = synth(
    (chart) => new KubernetesAgent(new Construct(chart, "team"), "Other", collector({ agentId: "otel" })),
  );
  assert.equal(moved.text, one(collector()).text);
});

test("keeps nulls, empty collections and awkward text, in every layout of the output", () => {
  const values = { ...awkward, ...JSON.parse('{"__proto__": {"a": 1}}') };
  const props = { type: typeOf(inlineRelease), values: { values } };
  for (const yamlOutputType of Object.values(YamlOutputType).filter(Number.isInteger)) {
    const { text } = one(props, { app: { yamlOutputType } });
    for (const version of ["1.1", "1.2"]) assert.deepEqual(YAML.parse(text, { version }).spec.values, values);
  }
  const chart = Testing.chart();
  new KubernetesAgent(chart, "otel", props);
  assert.deepEqual(Testing.synth(chart)[0].spec.values, values);
  assert.deepEqual(JSON.parse(JSON.stringify(chart.toJson()))[0].spec.values, values);
});

test("leaves other objects of the chart as cdk8s writes them", () => {
  const other = (chart) =>
    new ApiObject(chart, "other", { apiVersion: "v1", kind: "Thing", spec: { a: null, b: "=" } });
  const together = synth((chart) => {
    other(chart);
    new KubernetesAgent(chart, "otel", { type: typeOf(inlineRelease), values: { values: awkward } });
  });
  assert.ok(together.text.startsWith(`${synth(other).text}---\n`));
});

test("reaches each object by its key, for patches and metadata", () => {
  const { objects } = synth((chart) => {
    const agent = new KubernetesAgent(chart, "otel", collector());
    assert.deepEqual(agent.objectKeys, ["repository", "values", "release"]);
    const release = agent.object("release");
    release.addJsonPatch(
      JsonPatch.add("/spec/values", { grpc: null, mode: "0o777" }),
      JsonPatch.remove("/spec/install"),
    );
    release.metadata.addLabel("tier", "1");
    chart.toJson();
    assert.throws(() => agent.object("relase"), /chart\/otel: .*no object "relase", only repository, values, release/);
  });
  const { spec, metadata } = ofKind(objects, "HelmRelease");
  assert.deepEqual([spec.values, spec.install, metadata.labels.tier], [{ grpc: null, mode: "0o777" }, undefined, "1"]);
});

test("a patch that fails names the object and prints none of it", () => {
  const build = (chart) =>
    new KubernetesAgent(chart, "otel", collector({ env: { OTLP_API_KEY: "canary" } }))
      .object("values")
      .addJsonPatch(JsonPatch.test("/kind", "ConfigMap"));
  assert.throws(
    () => synth(build),
    ({ message }) => /chart\/otel\/values/.test(message) && !/canary/.test(message),
  );
});

test("takes the chart's labels and the app's resolvers, but gives no namespace to a cluster-scoped object", () => {
  const role = declared(
    "rbac.authorization.k8s.io/v1",
    "ClusterRole",
    { rules: [{ verbs: ["TOKEN"] }] },
    { namespace: undefined },
  );
  const resolvers = [{ resolve: (context) => context.value === "TOKEN" && context.replaceValue("get") }];
  const options = { chart: { namespace: "apps", labels: { team: "a" } }, app: { resolvers } };
  const [{ metadata, rules }] = one({ type: typeOf({ objects: { constructor: role } }) }, options).objects;
  assert.deepEqual([metadata.namespace, metadata.labels.team, rules], [undefined, "a", [{ verbs: ["get"] }]]);
});

test("layers values, and names the construct in an error", () => {
  const layers = [collector().values, ValuesFile.fromYaml("mode: daemonset\nchart_values: {umask: 0644}")];
  const { stringData } = ofKind(one({ ...collector(), values: layers }).objects, "Secret");
  assert.match(stringData["defaults.yaml"], /^mode: daemonset$/m);
  assert.equal(stringData["values.yaml"], "umask: 0644\n");
  assert.throws(() => one(collector({ values: { endpont: "x" } })), {
    name: "ValidationError",
    message: /chart\/otel.*endpoint/s,
  });
});

test("refuses a misspelt or ill-typed option, as a program in JavaScript may give", () => {
  assert.throws(
    () => one(exporter({ agentNamespace: "a", flux: "false" })),
    /"agentsNamespace".*flux must be true or false/s,
  );
});

test("an object can be written as a part of other YAML", () => {
  const chart = Testing.chart();
  new KubernetesAgent(chart, "otel", collector());
  const data = { items: chart.toJson(), copy: { ...chart.toJson()[0] }, last: chart.toJson()[2] };
  assert.deepEqual(YAML.parse(YAML.stringify(data)), data);
});

test("adds extra labels and annotations, and refuses those that Kubernetes would, or that are ours", () => {
  const { objects } = one(exporter({ labels: { team: "obs", constructor: "y" }, annotations: { note: "a: b" } }));
  for (const { metadata } of objects) {
    assert.deepEqual(
      [metadata.labels.team, metadata.labels.constructor, metadata.annotations.note],
      ["obs", "y", "a: b"],
    );
  }
  assert.equal(ofKind(objects, "Deployment").spec.template.metadata.labels.team, undefined);
  for (const props of [
    { labels: { team: "a b" } },
    { labels: { "a/b/c": "x" } },
    { labels: { replicas: 3 } },
    { labels: { "agent-constructs/agent-id": "other" } },
    { labels: { "app.kubernetes.io/managed-by": "me" } },
    { annotations: { "no spaces": "x" } },
  ]) {
    assert.throws(() => one(exporter(props)), { code: "invalid-label" }, JSON.stringify(props));
  }
});

test("flux: false refuses a type with Flux objects, naming each, and takes a plain one", () => {
  assert.throws(() => one(collector({ flux: false })), {
    code: "flux-required",
    message: /repository \(HelmRepository\), release \(HelmRelease\)/,
  });
  assert.equal(one(exporter({ flux: false })).objects.length, 3);
});

test("a changed ConfigMap restarts nothing, unless rollOnChange asks", () => {
  const changed = { values: { modules: { tcp: { prober: "tcp" } } } };
  const deployment = (props) => ofKind(one(exporter(props)).objects, "Deployment");
  assert.deepEqual(deployment(changed), deployment());

  const rolling = (props) => checksumOf(one(exporter({ rollOnChange: true, ...props })));
  assert.match(rolling(), /^sha256:[0-9a-f]{64}$/);
  assert.notEqual(rolling(changed), rolling());
  assert.equal(rolling({ values: { replicas: 3 }, labels: { team: "obs" } }), rolling());
  const patched = synth((chart) =>
    new KubernetesAgent(chart, "otel", exporter({ rollOnChange: true }))
      .object("config")
      .addJsonPatch(JsonPatch.add("/data/b", "c")),
  );
  assert.notEqual(checksumOf(patched), rolling());
  assert.match(one(collector({ rollOnChange: true })).warnings.join(), /nothing-to-roll/);
});

test("rollOnChange follows every way in which a pod reads a Secret, and no Secret that it does not read", () => {
  const rolls = (spec) => {
    const objects = {
      secret: declared("v1", "Secret", { stringData: { a: "${nr-var:text}" } }),
      workload: declared("apps/v1", "Deployment", { spec: { template: { spec } } }),
    };
    const type = typeOf({ variables: { text: "string" }, objects });
    const [first, second] = ["a", "b"].map((text) => checksumOf(one({ type, values: { text }, rollOnChange: true })));
    return first !== second;
  };
  const name = "otel";
  assert.ok(rolls({ volumes: [{ secret: { secretName: name } }] }));
  assert.ok(rolls({ volumes: [{ projected: { sources: [{ secret: { name } }] } }] }));
  assert.ok(rolls({ initContainers: [{ envFrom: [{ secretRef: { name } }] }] }));
  assert.ok(rolls({ containers: [{ env: [{ valueFrom: { secretKeyRef: { name } } }] }] }));
  assert.ok(!rolls({ volumes: [{ configMap: { name } }, { secret: { secretName: "other" } }] }));
});

test("creates each namespace once, before all that asked, and as no sub-agent's", () => {
  const { objects } = synth((chart, app) => {
    new KubernetesAgent(chart, "a", collector({ createNamespaces: true }));
    new KubernetesAgent(new Chart(app, "another"), "b", exporter({ createNamespaces: true }));
    new KubernetesAgent(chart, "c", exporter({ createNamespaces: true, namespace: "agents" }));
  });
  assert.deepEqual(names(objects.slice(0, 2)), ["Namespace /agent-control", "Namespace /agents"]);
  assert.equal(objects.length, 11);
  assert.deepEqual(objects[0].metadata, {
    name: "agent-control",
    labels: { "app.kubernetes.io/managed-by": "agent-constructs" },
    annotations: {
      "kustomize.toolkit.fluxcd.io/prune": "disabled",
      "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
      "kustomize.toolkit.fluxcd.io/substitute": "disabled",
    },
  });
});

test("sharing namespaces never puts charts in a cycle", () => {
  const ask = (chart, id, agentsNamespace) =>
    new KubernetesAgent(chart, id, exporter({ createNamespaces: true, agentsNamespace }));
  for (const arrange of [
    (chart) => ask(new Chart(chart, "inner"), "b"),
    (chart, app) => chart.addDependency(Chart.of(ask(new Chart(app, "other"), "b"))),
    (chart, app) => [ask(new Chart(app, "other"), "b", "more"), ask(chart, "c", "more")],
  ]) {
    const { objects } = synth((chart, app) => [ask(chart, "a"), arrange(chart, app)]);
    assert.equal(names(objects).filter((name) => name === "Namespace /agents").length, 1);
  }
});

test("one name in two namespaces fails where cdk8s would write both objects to one file", () => {
  const twice = (yamlOutputType, chartOfSecond) => () => {
    const build = (chart, app) => {
      new KubernetesAgent(chart, "a", exporter({ agentId: "probe" }));
      new KubernetesAgent(chartOfSecond(chart, app), "b", exporter({ agentId: "probe", agentsNamespace: "more" }));
    };
    return synth(build, { app: { yamlOutputType } }).objects.length;
  };
  const [same, other] = [(chart) => chart, (_, app) => new Chart(app, "other")];
  const clash = /chart\/a\/config and \w+\/b\/config would both be written to the file ConfigMap\.probe/;
  assert.throws(twice(YamlOutputType.FILE_PER_RESOURCE, other), clash);
  assert.throws(twice(YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE, same), clash);
  assert.equal(twice(YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE, other)(), 6);
});

test("two sub-agents that render one object fail, naming both, unless their clusters differ", () => {
  const twice = (props) => (chart, app) => {
    new KubernetesAgent(chart, "a", exporter({ agentId: "probe", createNamespaces: true }));
    new KubernetesAgent(
      new Chart(app, "staging"),
      "b",
      exporter({ agentId: "probe", createNamespaces: true, ...props }),
    );
  };
  assert.throws(() => synth(twice()), {
    code: "duplicate-object",
    message: /chart\/a and staging\/b both render ConfigMap agents\/probe/,
  });
  assert.equal(synth(twice({ cluster: "staging" })).objects.length, 10);
  assert.equal(synth(twice({ agentsNamespace: "more" })).objects.length, 9);
});

test("the list of a sub-agent's objects follows patches and removals, and marks what deletes itself", () => {
  const { objects } = synth((chart) => {
    const agent = new KubernetesAgent(chart, "probe", exporter());
    agent.object("config").addJsonPatch(JsonPatch.replace("/metadata/name", "renamed"));
    agent.object("deployment").addJsonPatch(JsonPatch.add("/spec/ttlSecondsAfterFinished", 0));
    agent.node.tryRemoveChild("service");
  });
  const lists = objects.map(({ metadata }) => JSON.parse(metadata.annotations["agent-constructs/objects"]));
  const config = { apiVersion: "v1", kind: "ConfigMap", name: "renamed", namespace: "agents" };
  const optional = { apiVersion: "apps/v1", kind: "Deployment", name: "probe", namespace: "agents", optional: true };
  assert.deepEqual(lists, Array(2).fill([config, optional]));
});

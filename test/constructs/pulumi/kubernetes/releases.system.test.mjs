// What `up` makes of a Flux release, on the real plugin and source controller. Put `helm-controller` on PATH to run the
// real one of those too.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { brokenChart, ChartRepository } from "../../../rigs/chart-repository.mjs";
import { fluxTools, startFlux } from "../../../rigs/flux.mjs";
import { Cluster } from "../../../rigs/kubernetes.mjs";
import { kubernetesStack, kubernetesStackTools } from "../../../rigs/kubernetes-stack.mjs";
import { run, waitFor } from "../../../rigs/processes.mjs";
import { needs } from "../../../rigs/requirements.mjs";
import { chartType } from "./fixtures/types.mjs";

function program({ pulumi, k8s, AgentType, KubernetesAgent }, { type, values, secret, args, note }) {
  const chart_values = { ...values.chart_values, ...(secret && { refuse: pulumi.secret(secret) }) };
  const agent = new KubernetesAgent("echo", {
    type: AgentType.fromFile(type),
    values: { ...values, chart_values },
    healthTimeout: "5m",
    ...args,
  });
  const configMap = (name, options) =>
    new k8s.core.v1.ConfigMap(name, { metadata: { name, namespace: args.namespace, labels: { note } } }, options);
  configMap("dependant", { dependsOn: agent });
  configMap("unrelated");
}

const tools = needs(() => [kubernetesStackTools(), fluxTools()]);

describe("a Flux release under Pulumi", { ...tools, concurrency: 2 }, () => {
  const cluster = new Cluster();
  const [charts, mirror] = [new ChartRepository(), new ChartRepository()];
  before(async () => {
    await Promise.all([cluster.start(), charts.start(), mirror.start()]);
    await charts.publish("echo", "1.0.0");
    await charts.publish("echo", "1.1.0", brokenChart);
    await charts.publish("echo", "2.0.0", { "templates/none.yaml": "" });
    await mirror.publish("echo", "3.0.0");
    cluster.startControllers();
    await startFlux(cluster);
  });
  after(() => Promise.all([cluster.stop(), charts.stop(), mirror.stop()]));

  /** A stack with a namespace of its own. `change` gives it other values and options, and the ConfigMaps a new note. */
  async function start(namespace) {
    await cluster.kubectl(["create", "namespace", namespace]);
    const stack = await kubernetesStack(cluster, program, { type: chartType });
    const get = (object) => cluster.get("-n", namespace, object);
    return {
      stack,
      get,
      change: (note, values, { secret, ...args } = {}) =>
        stack.set({ note, secret, values: { url: charts.url, ...values }, args: { namespace, ...args } }),
      noteOf: async (name) => (await get(`configmap/${name}`)).metadata.labels.note,
      installed: async () => {
        const { version, values } = (await get("configmap/echo")).data;
        return { version, values };
      },
    };
  }

  test("new values with a bad version fail, though Flux first says Ready", async () => {
    const { stack, change, installed, noteOf, get } = await start("versions");
    assert.doesNotMatch(await change("first", { chart_values: { size: 1 } }).preview(), /warning: echo/);
    await stack.up();
    assert.deepEqual(await installed(), { version: "1.0.0", values: '{"size":1}' });
    const writtenAt = async (name) => Number((await get(`configmap/${name}`)).metadata.resourceVersion);
    assert.ok((await writtenAt("dependant")) > (await writtenAt("echo")));

    const broken = await change("broken", { chart_version: "1.1.0", chart_values: { size: 2 } }).failedUp();
    const cause = /echo: HelmRelease versions\/echo: not Ready: UpgradeFailed: .*this version is broken/g;
    assert.equal(broken.split("Diagnostics:")[1].match(cause).length, 1, broken);
    assert.doesNotMatch(broken, /^\s+at .*:\d+/m);
    assert.deepEqual([await noteOf("dependant"), await noteOf("unrelated")], ["first", "broken"]);

    // Nothing changes now, and the release is as broken as before.
    assert.match(await stack.preview(), /warning: echo: HelmRelease versions\/echo: .*this version is broken/);
    assert.match(await stack.failedUp("--refresh"), /error: echo: .*this version is broken/);

    await change("mended", { chart_values: { size: 3 } }).up();
    const absent = await change("absent", { chart_version: "3.0.0", chart_values: { size: 4 } }).failedUp();
    assert.match(absent, /error: echo: .*HelmChart versions\/versions-echo is not Ready: .*version matching '3.0.0'/);

    // The chart stays stalled, and the release says so, until Flux has read the other repository.
    await change("mirrored", { url: mirror.url, chart_version: "3.0.0", chart_values: { size: 4 } }).up();
    assert.deepEqual(await installed(), { version: "3.0.0", values: '{"size":4}' });
    assert.equal(await noteOf("dependant"), "mirrored");
    assert.doesNotMatch(stack.transcript, /timed out/);

    await stack.destroy();
    assert.equal(await cluster.kubectl(["get", "-n", "versions", "helmreleases,configmaps", "-o", "name"]), "");
  });

  test("what Flux says of the chart before is no failure", async () => {
    const { stack, change, get } = await start("mending");
    await change("first", {}).up();
    assert.match(await change("absent", { chart_version: "9.9.9" }).failedUp(), /version matching '9.9.9'/);
    await change("mended", {}).up();

    // Flux gives up on version 1.0.0 with the values that come with 2.0.0.
    await change("new", { chart_version: "2.0.0", chart_values: { key: "the new layout" } }).up();
    assert.match((await get("helmrelease/echo")).status.conditions[0].message, /succeeded .* echo@2.0.0/);
    assert.doesNotMatch(stack.transcript, /timed out/);
  });

  test("while Flux tries again, up waits out its time, and gives Flux's message without secrets", async () => {
    const { stack, change, get } = await start("retrying");
    await change("first", {}).up();
    await change("refused", {}, { secret: "canary-1", wait: false }).up();
    await waitFor("a failure", async () => JSON.stringify(await get("helmrelease/echo")).includes("refuses canary-1"));

    const output = await change("refused", {}, { secret: "canary-1", healthTimeout: "5s" }).failedUp();
    assert.match(output, /error: echo: HelmRelease retrying\/echo: timed out after 5s; .*the chart refuses \[secret\]/);
    await stack.refresh("--diff");
    assert.doesNotMatch(stack.transcript + stack.stateText(), /canary/);
  });

  test("it only warns with wait: false, of a suspended release, and of one that is gone", async () => {
    const { stack, change, noteOf } = await start("warnings");
    assert.match(await change("broken", { chart_version: "1.1.0" }).failedUp(), /InstallFailed/);
    const unawaited = await change("unawaited", { chart_version: "1.1.0" }, { wait: false }).up();
    assert.match(unawaited, /warning: echo: .*InstallFailed: .*this version is broken/);
    assert.equal(await noteOf("dependant"), "unawaited");

    assert.match(await change("suspended", { suspend: true }).up(), /warning: echo: .*: suspended/);
    await cluster.kubectl(["delete", "-n", "warnings", "helmrelease/echo"]);
    assert.match(await stack.up(), /warning: echo: .* has no such object; "pulumi up --refresh"/);
  });

  test("an inline program of the Automation API waits too, and its failure deletes nothing", async () => {
    const { stack, change, noteOf } = await start("inline");
    await change("first", {}).up();
    change("broken", { chart_version: "1.1.0" });
    const script = `
      const { LocalWorkspace } = require("@pulumi/pulumi/automation");
      const { ResourceMonitorClient } = require("@pulumi/pulumi/proto/resource_grpc_pb");
      const { signalAndWaitForShutdown } = ResourceMonitorClient.prototype;
      ResourceMonitorClient.prototype.signalAndWaitForShutdown = function (...args) {
        console.log("the program is complete");
        return signalAndWaitForShutdown.apply(this, args);
      };
      const program = async () => void require("./index.js");
      LocalWorkspace.selectStack({ projectName: "project", stackName: "test", program }, { workDir: __dirname })
        .then((stack) => stack.up({ onOutput: console.log }))
        .then(() => console.log("up passed"), () => console.log("up failed"));
    `;
    writeFileSync(join(stack.folder, "inline.js"), script);
    const { stdout, stderr } = await run(process.execPath, ["inline.js"], {
      cwd: stack.folder,
      env: stack.environment,
    });
    assert.match(stdout, /this version is broken.*up failed/s, stderr);
    assert.doesNotMatch(stdout, /the program is complete/);
    assert.equal(await noteOf("dependant"), "first");
  });
});

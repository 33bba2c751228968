import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import pulumi from "@pulumi/pulumi";
import { cli, waitFor } from "../../rigs/processes.mjs";
import { needs, requireLinux } from "../../rigs/requirements.mjs";
import { scratch } from "../../rigs/scratch.mjs";
import { captureProgress, newRun, Resource, sharedFileType } from "./in-process.mjs";
import { probeFile, probeRoot, publishProbe } from "./probe.mjs";

const { location, digest } = await publishProbe();
captureProgress();

function setUp(t, defaults = {}, ids = undefined) {
  const host = probeRoot({ after: t.after.bind(t) }, ids);
  const args = { root: host.root, supervisor: "standalone", registry: { location }, ...defaults };
  return { host, args, agent: new Resource(args) };
}

describe("the provider on this machine", needs(requireLinux), () => {
  test("the preview's count of restarts agrees with what then happens to the process", async (t) => {
    const { host, agent } = setUp(t);
    await agent.up();
    assert.deepEqual([agent.state.status.healthy, agent.state.status.digests], [true, { probe: digest }]);
    assert.equal((await agent.preview()).changes, false);
    for (const [change, restarts] of [
      [{ wait: true, rollback: false, forgetUnreachable: true }, false],
      [{ requires: ["/bin/sh"], verify: { path: "true" } }, false],
      [{ values: { licence: pulumi.secret("none") } }, false],
      [{ values: { sources: { new: "x" } } }, true],
    ]) {
      const [pid, count] = [host.pid(), agent.inputs.restarts];
      assert.equal((await agent.preview(change)).changes, true);
      await agent.up(change);
      assert.deepEqual([host.pid() !== pid, agent.inputs.restarts - count], [restarts, Number(restarts)]);
    }
  });

  test("refresh lists drift without the host's text, and the next update repairs it", async (t) => {
    const { host, agent } = setUp(t, { values: { sources: pulumi.secret({ "hidden-name": "x" }) } });
    await agent.up();
    await agent.refresh();
    assert.equal((await agent.preview()).changes, false);

    chmodSync(host.path("licence.txt"), 0o644);
    await agent.refresh();
    assert.deepEqual(agent.inputs.drift, { found: [`${host.path("licence.txt")} has another mode`], restart: false });
    writeFileSync(host.path("probe.conf"), "typed on the host");
    rmSync(host.path("sources.d/hidden-name"));
    await agent.refresh();
    assert.deepEqual(agent.inputs.drift.found.sort(), [
      `${host.path("licence.txt")} has another mode`,
      `${host.path("probe.conf")} was edited`,
      `a file in ${host.path("sources.d")} is missing`,
    ]);

    await agent.up();
    assert.deepEqual([agent.inputs.restarts, agent.state.drift], [1, undefined]);
    assert.match(host.read("probe.conf"), /mode=fine/);
    await agent.refresh();
    assert.equal((await agent.preview()).changes, false);
  });

  test("an nr-file value never enters the state, and refresh notices its rotation", async (t) => {
    const file = join(scratch({ key: "first-secret\n" }), "key");
    const { host, agent } = setUp(t, { values: { licence: `\${nr-file:${file}}` } });
    await agent.up();
    assert.equal(host.read("licence.txt"), "first-secret");
    writeFileSync(file, "second-secret");
    await agent.refresh();
    assert.match(agent.state.drift.found.join(), /licence.txt is out of date/);
    assert.doesNotMatch(JSON.stringify([agent.state, agent.inputs]), /(first|second)-secret/);
    await agent.up();
    assert.equal(host.read("licence.txt"), "second-secret");
  });

  test("the command line needs --force, which shows as drift; and adopt takes over with no restart", async (t) => {
    const { host, args, agent } = setUp(t);
    const flags = ["--id", "probe", "--root", host.root, "--supervisor", "standalone", "--registry", location];
    const apply = (...more) => cli(["apply", probeFile, ...flags, ...more]);
    assert.equal((await apply()).status, 0);
    const pid = host.pid();
    await assert.rejects(agent.up(), /belongs to the command line. Set adopt/);
    await agent.up({ adopt: true });
    assert.equal(host.pid(), pid);
    await assert.rejects(new Resource(args, { stack: "other" }).up(), /the stack organization\/project\/test/);

    const values = ["--values", join(scratch({ values: "interval: 1" }), "values")];
    assert.match((await apply(...values)).stderr, /--force/);
    assert.equal((await apply(...values, "--force")).status, 0);
    await agent.refresh();
    assert.match(agent.state.drift.found.join(), /probe.conf is out of date/);
  });

  test("a failed update that is not rolled back is recorded, and tried again even after a refresh", async (t) => {
    const { host, agent } = setUp(t, { rollback: false });
    await agent.up();
    const broken = { values: { mode: "broken", licence: pulumi.secret("key-1234") } };
    const error = await agent.up(broken).catch((thrown) => thrown);
    assert.match(error.message, /refusing the licence \[secret\]/);
    assert.deepEqual([error.id, error.reasons, error.properties.status.healthy], [agent.id, [error.message], false]);
    assert.match(error.properties.__provider, /^exports.handler/);
    assert.match(host.read("probe.conf"), /mode=broken/);
    await agent.refresh();
    assert.equal((await agent.preview(broken)).changes, true);
    await agent.up();
    assert.deepEqual([agent.state.status.healthy, agent.state.unfinished], [true, undefined]);
  });

  test("an agent that falls ill during its soak is rolled back", async (t) => {
    const { host, agent } = setUp(t);
    await agent.up();
    await assert.rejects(agent.up({ values: { mode: "flaky" }, soak: "2m" }), /Rolled back/);
    assert.match(host.read("probe.conf"), /mode=fine/);
  });

  test("a rename keeps the agent: when it fails, when it is undone half way, and when it ends", async (t) => {
    const { host, args, agent } = setUp(t);
    await agent.up();
    writeFileSync(host.path("data"), "the agent's own");
    await assert.rejects(new Resource(args).up({ values: { mode: "broken" } }), /Rolled back/);
    await agent.refresh();
    assert.ok(agent.id, "the old resource still owns it");
    const pid = await waitFor("the old agent", () => host.pid());

    // The new name was created, the update then failed elsewhere, and the user went back to the old name.
    const abandoned = new Resource(args);
    await abandoned.up();
    const undoing = newRun();
    await agent.up({}, undoing);
    await abandoned.destroy(undoing);
    await agent.refresh();
    assert.ok(agent.id, "the old resource owns it again");

    // The old self may also be deleted in a later run, which knows nothing of the new one.
    const renamed = new Resource(args);
    await renamed.up();
    assert.equal((await newRun().read(agent.id, agent.state)).id, undefined);
    await agent.destroy();
    assert.deepEqual([host.pid(), host.read("data")], [pid, "the agent's own"]);
    await renamed.destroy();
    assert.equal(host.isInstalled(), false);
  });

  test("a rename that changes the id, and clashes over shared files, says what to do", async (t) => {
    const { args, agent } = setUp(t, { type: sharedFileType }, ["probe", "cache"]);
    await agent.up();
    await assert.rejects(new Resource(args).up({ agentId: "cache" }), /redis.yaml.*\n.*set agentId to the old id/s);
  });

  test("a new root or id replaces the agent, old one first; an unknown or respelt root does not", async (t) => {
    const { host, agent } = setUp(t, { type: sharedFileType });
    await agent.up();
    for (const change of [{ root: `${host.root}-2` }, { agentId: "other" }]) {
      const { replaces, deleteBeforeReplace } = await agent.preview(change);
      assert.deepEqual([replaces, deleteBeforeReplace], [["plan"], true]);
    }
    assert.equal((await agent.preview({ agentId: "other", connection: { host: "new" } })).deleteBeforeReplace, false);
    assert.equal((await agent.preview({ root: `${host.root}/` })).changes, false);
    const unknown = pulumi.runtime.unknownValue;
    const news = { ...agent.inputs, plan: unknown, target: unknown, settings: unknown, secretRevisions: unknown };
    assert.deepEqual(await newRun().diff(agent.id, agent.state, news), { changes: true });
  });

  test("a sub-agent that is gone from its host is gone from the state after a refresh", async (t) => {
    const { host, agent } = setUp(t, { type: sharedFileType });
    await agent.up();
    rmSync(host.root, { recursive: true });
    await agent.refresh();
    assert.equal(agent.id, undefined);
    assert.equal(existsSync(host.root), false);
  });

  test("a state of format 1 is still understood, and a newer one is refused by every method", async (t) => {
    const { host, agent } = setUp(t);
    const text = readFileSync(new URL("fixtures/state-format-1.json", import.meta.url), "utf8");
    const { id, inputs, outputs } = JSON.parse(text.replaceAll("/ROOT", host.root).replaceAll("/REGISTRY", location));
    Object.assign(agent, { id, inputs, state: outputs });
    const same = { values: { licence: pulumi.secret("sample-key"), sources: { __meta: "${nr-file:/etc/passwd}" } } };
    assert.equal((await agent.preview(same)).changes, false, "an upgrade shows no change");
    await newRun().update(id, { ...outputs, drift: { found: [], restart: true } }, inputs);
    await agent.refresh();
    assert.deepEqual(
      [agent.state.drift, agent.state.status.healthy, host.read("licence.txt")],
      [undefined, true, "sample-key"],
    );

    const [run, newer] = [newRun(), { ...outputs, format: 2 }];
    for (const call of [
      () => run.check(newer, inputs),
      () => run.diff(id, newer, inputs),
      () => run.read(id, newer),
      () => run.update(id, newer, inputs),
      () => run.delete(id, newer),
    ]) {
      await assert.rejects(call, /has format 2, and this release .* reads up to 1/);
    }
    await agent.destroy();
    assert.equal(host.isInstalled(), false);
  });
});

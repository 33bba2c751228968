// The Pulumi fronts, installed as users install them.
// OLDEST_PEERS=1 adds the oldest peers that package.json allows.
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { pulumiProgram } from "../rigs/pulumi.mjs";
import { needs, requireLinux } from "../rigs/requirements.mjs";
import { declareInCluster, previewWithPlugin, runOnHost } from "./jobs.mjs";
import { fetchTools, Project } from "./project.mjs";
import { tarball } from "./sources.mjs";

const bothPeers = ["@pulumi/pulumi", "@pulumi/kubernetes"];

describe(
  "a Pulumi project",
  needs(() => [requireLinux(), fetchTools(), pulumiProgram()]),
  () => {
    let packed;
    before(async () => {
      packed = await tarball();
    });

    test("tarball, pnpm, Node 20, pinned peers, CommonJS, TypeScript 5 as Pulumi runs it", async (t) => {
      const project = new Project({ node: 20, manager: "pnpm", peers: "pinned", typescript: 5 });
      await project.install(packed, ["@pulumi/pulumi"], ["typescript"]);
      assert.ok(!project.has("@pulumi/kubernetes"));
      await previewWithPlugin(project);
      await runOnHost(t, project);
    });

    test("tarball, npm, Node 24, newest peers, ESM, TypeScript 6", async (t) => {
      const project = new Project({ node: 24, manager: "npm", peers: "newest", typescript: 6, esm: true });
      await project.install(packed, bothPeers);
      assert.ok(!project.has("typescript"));
      await previewWithPlugin(project);
      await declareInCluster(project);
      await runOnHost(t, project);
    });

    if (!process.env.OLDEST_PEERS) return;
    test("tarball, pnpm, Node 20, oldest peers, CommonJS, TypeScript 5", async (t) => {
      const project = new Project({ node: 20, manager: "pnpm", peers: "oldest", typescript: 5 });
      await project.install(packed, bothPeers);
      await previewWithPlugin(project);
      await declareInCluster(project);
      await runOnHost(t, project);
    });
  },
);

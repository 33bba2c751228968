// The cdk8s front, installed as users install it.
// OLDEST_PEERS=1 adds the oldest peers that package.json allows.
import { describe, test } from "node:test";
import { needs } from "../rigs/requirements.mjs";
import { cdk8sCli, synthesise } from "./jobs.mjs";
import { fetchTools, Project } from "./project.mjs";
import { gitUrl, tarball } from "./sources.mjs";

const peers = ["cdk8s", "constructs"];

describe(
  "a cdk8s project",
  needs(() => [fetchTools(), cdk8sCli()]),
  () => {
    test("git URL, npm, Node 20, pinned peers, CommonJS, TypeScript 5", async () => {
      const project = new Project({ node: 20, manager: "npm", peers: "pinned", typescript: 5 });
      const url = await gitUrl();
      project.writeJson("package.json", { private: true, allowScripts: { [url]: true } });
      project.write({ ".npmrc": "strict-allow-scripts=true\n" });
      await project.install(url, peers);
      await synthesise(project);
    });

    test("git URL, pnpm, Node 24, newest peers, ESM, TypeScript 7", async () => {
      const project = new Project({ node: 24, manager: "pnpm", peers: "newest", typescript: 7, esm: true });
      const url = await gitUrl();
      project.write({ "pnpm-workspace.yaml": `allowBuilds:\n  "agent-constructs@${url}": true\n` });
      await project.install(url, peers);
      await synthesise(project);
    });

    if (!process.env.OLDEST_PEERS) return;
    test("tarball, pnpm, Node 20, oldest peers, CommonJS, TypeScript 5", async () => {
      const project = new Project({ node: 20, manager: "pnpm", peers: "oldest", typescript: 5 });
      await project.install(await tarball(), peers);
      await synthesise(project);
    });
  },
);

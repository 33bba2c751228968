// Everything that needs a real API server, which is started once.
import { after, before, describe } from "node:test";
import { Cluster } from "../../rigs/kubernetes.mjs";
import { kubernetesTool } from "../../rigs/kubernetes-tools.mjs";
import { needs, requireLinux } from "../../rigs/requirements.mjs";
import { applyTests } from "./cluster/apply.mjs";
import { statusTests } from "./cluster/status.mjs";

const tools = needs(() => {
  requireLinux();
  for (const name of ["kube-apiserver", "flux"]) kubernetesTool(name);
});

describe("on a real API server", tools, () => {
  const cluster = new Cluster();
  before(() => cluster.start());
  after(() => cluster.stop());

  describe("status --kubernetes", () => statusTests(cluster));
  describe("applying", () => applyTests(cluster));
});

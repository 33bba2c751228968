import assert from "node:assert/strict";
import { join } from "node:path";
import { condaProgram } from "../../scripts/tools/conda.mjs";
import { run } from "./processes.mjs";
import { scratch } from "./scratch.mjs";

const KUBERNETES = ["etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3"];
const PACKAGES = { flux: ["flux=2.8.8"], helm: ["kubernetes-helm=4.2.0"] };

/** The path of etcd, kube-apiserver, kubectl, flux or helm. */
export function kubernetesTool(name) {
  return condaProgram(name, ...(PACKAGES[name] ?? KUBERNETES));
}

const home = scratch({ kubeconfig: "apiVersion: v1\nkind: Config\n" });

/** An environment in which no program finds this machine's own clusters. */
export const noCluster = {
  HOME: home,
  KUBECONFIG: join(home, "kubeconfig"),
  KUBERNETES_SERVICE_HOST: "",
  XDG_CACHE_HOME: join(home, "cache"),
  XDG_CONFIG_HOME: join(home, "config"),
  XDG_DATA_HOME: join(home, "data"),
};

/** Runs one of those programs, which must succeed, and gives its output. */
export async function runTool(name, args, { env, ...options } = {}) {
  const result = await run(kubernetesTool(name), args, { ...options, env: { ...noCluster, ...env } });
  assert.equal(result.status, 0, `${name} ${args.join(" ")}\n${result.stderr}${result.stdout}`);
  return result.stdout;
}

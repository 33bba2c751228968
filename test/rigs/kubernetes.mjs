// A real etcd and kube-apiserver on loopback, with Flux's real CRDs. No controller runs, so tests set statuses.
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { kubernetesTool, runTool } from "./kubernetes-tools.mjs";
import { freePort, waitFor } from "./processes.mjs";
import { scratch, writeFiles } from "./scratch.mjs";

/** The operator's own CRD is not to be had, so this one takes any body. */
const instrumentationCrd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "instrumentations.newrelic.com" },
  spec: {
    group: "newrelic.com",
    scope: "Namespaced",
    names: { kind: "Instrumentation", plural: "instrumentations" },
    versions: [
      {
        name: "v1beta3",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

/** Its kubeconfig has the contexts "admin" (the current one), "viewer" (no rights until granted) and "stranger". */
export class Cluster {
  #folder = scratch();
  #servers = [];
  kubeconfig = join(this.#folder, "kubeconfig");

  async start() {
    const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
    const [clientUrl, peerUrl] = [client, peer].map((number) => `http://127.0.0.1:${number}`);
    this.#writeCredentials(`https://127.0.0.1:${port}`);
    this.#serve("etcd", {
      "data-dir": "etcd",
      "listen-client-urls": clientUrl,
      "advertise-client-urls": clientUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
    });
    this.#serve("kube-apiserver", {
      "etcd-servers": clientUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "cert-dir": "certs",
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      "service-account-key-file": "accounts.key",
      "service-account-signing-key-file": "accounts.key",
      "service-account-issuer": `https://127.0.0.1:${port}`,
      "service-cluster-ip-range": "10.0.0.0/24",
      "disable-admission-plugins": "ServiceAccount",
    });
    const flux = await runTool("flux", ["install", "--export", "--components=source-controller,helm-controller"]);
    await waitFor("the API server", () => this.kubectl(["get", "--raw", "/readyz"])).catch((cause) => {
      throw new Error(readFileSync(join(this.#folder, "log"), "utf8").slice(-3000), { cause });
    });
    const crds = flux.split(/^---\n/m).filter((document) => /^kind: CustomResourceDefinition$/m.test(document));
    await this.apply([...crds, `${JSON.stringify(instrumentationCrd)}\n`].join("---\n"));
    await this.kubectl(["wait", "--for=condition=Established", "--timeout=90s", "crd", "--all"]);
  }

  async stop() {
    const running = this.#servers.filter((server) => server.exitCode === null && server.signalCode === null);
    await Promise.all(running.map((server) => server.kill("SIGKILL") && once(server, "exit")));
  }

  kubectl(args, input) {
    return runTool("kubectl", args, { input, env: { KUBECONFIG: this.kubeconfig } });
  }

  /** Strict server-side apply, of YAML text or a list of objects. */
  apply(manifests, ...flags) {
    const text =
      typeof manifests === "string" ? manifests : JSON.stringify({ apiVersion: "v1", kind: "List", items: manifests });
    return this.kubectl(["apply", "--server-side", "--validate=strict", "-f", "-", ...flags], text);
  }

  async get(...args) {
    return JSON.parse(await this.kubectl(["get", "-o", "json", ...args]));
  }

  /** Says what a controller would. */
  setStatus(namespace, object, status) {
    const patch = JSON.stringify([{ op: "add", path: "/status", value: status }]);
    return this.kubectl(["patch", "-n", namespace, object, "--subresource=status", "--type=json", "-p", patch]);
  }

  #serve(program, flags) {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const log = openSync(join(this.#folder, "log"), "a");
    const server = spawn(kubernetesTool(program), args, { cwd: this.#folder, stdio: ["ignore", log, log], env: {} });
    process.on("exit", () => server.kill("SIGKILL"));
    this.#servers.push(server);
  }

  #writeCredentials(server) {
    const tokens = { admin: randomUUID(), viewer: randomUUID(), stranger: randomUUID() };
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writeFiles(this.#folder, {
      "accounts.key": privateKey.export({ type: "sec1", format: "pem" }),
      "tokens.csv": `${tokens.admin},admin,1,system:masters\n${tokens.viewer},viewer,2\n`,
      kubeconfig: JSON.stringify({
        apiVersion: "v1",
        kind: "Config",
        "current-context": "admin",
        clusters: [{ name: "rig", cluster: { server, "certificate-authority": "certs/apiserver.crt" } }],
        users: Object.entries(tokens).map(([name, token]) => ({ name, user: { token } })),
        contexts: Object.keys(tokens).map((name) => ({ name, context: { cluster: "rig", user: name } })),
      }),
    });
  }
}

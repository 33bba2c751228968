// Which test files each command runs. Files named *.system.test.mjs drive real components, and are left to
// `npm run test:all` unless they are listed here.
import { findFiles } from "../scripts/project.mjs";

const pathsOf = (...names) => names.map((name) => `test/${name}.system.test.mjs`);

/** In `npm test`: one suite for each kind of real component that needs no compiler. */
const QUICK = pathsOf(
  "charts/helm", // Helm
  "constructs/cdk8s/cli", // cdk8s's command line
  "constructs/cdk8s/flux", // Flux's command line
  "constructs/kubernetes/cluster", // An API server
  "host/inventory/ansible", // Ansible
  "host/supervisor/systemd", // systemd --user
  "host/transport/ssh/machine", // A booted host with sshd
  "host/windows/scripts", // PowerShell
  "registry/real-tools", // A registry, oras and cosign
  "secrets/vault", // Vault
);

/** In `npm test` on a prebuilt engine, and in `npm run test:all` on today's too. */
const QUICK_WITH_PULUMI = pathsOf(
  "codegen/sdks/python", // Python and mypy
  "first-boot/cloud-init", // cloud-init
  "provider/node-exporter", // Pulumi and an exporter
);

/** `npm run test:all` repeats these on the oldest engine that we support. */
const ALSO_ON_OLDEST_PULUMI = pathsOf("provider/engine", "provider/deleted-with");

const WITH_PEERS = pathsOf("package/cdk8s", "package/pulumi");

/** The runs of Node's test runner that make up a command: the `files` of each, and what it adds to the `env`. */
export function chooseRuns({ unit, slow, "newest-peers": newestPeers, parts }) {
  const all = findFiles(["test"], /\.test\.mjs$/);
  const system = all.filter((file) => file.endsWith(".system.test.mjs"));
  const units = all.filter((file) => !system.includes(file));
  const isNamed = (file) => parts.some((part) => file.includes(part));

  if (parts.length > 0) return [{ files: (unit ? units : all).filter(isNamed) }];
  if (unit) return [{ files: units }];
  if (newestPeers) return [{ files: WITH_PEERS, env: { NEWEST_PEERS: "1" } }];
  if (!slow) return [{ files: [...QUICK, ...QUICK_WITH_PULUMI, ...units], env: { NO_COMPILER: "1" } }];
  return [
    { files: system.filter((file) => !QUICK.includes(file)) },
    { files: ALSO_ON_OLDEST_PULUMI, env: { OLDEST_PULUMI: "1" } },
  ];
}

// A copy of examples/sharded with a backend of its own, for its test and its benchmark.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { projectRoot } from "../../scripts/project.mjs";
import { localPulumi } from "../../scripts/tools/pulumi.mjs";
import { isolatedIn, run } from "../rigs/processes.mjs";
import { pulumiProject } from "../rigs/pulumi.mjs";
import { scratch } from "../rigs/scratch.mjs";

const TSX = fileURLToPath(import.meta.resolve("tsx/cli"));

export class ShardedExample {
  folder = pulumiProject({});

  /** `env` chooses the engine and the backend. */
  constructor(env = localPulumi(scratch()).env) {
    const filter = (path) => !/\/(\.hosts|Pulumi\..+\.yaml)$/.test(path);
    cpSync(join(projectRoot, "examples/sharded"), this.folder, { recursive: true, filter });
    this.env = { ...env, ...isolatedIn(scratch()) };
  }

  tsx = (...args) => run(process.execPath, [TSX, ...args], { cwd: this.folder, env: this.env });

  /** `summary` has each stack's number of hosts and result, as printed at the end. */
  async rollout(...args) {
    const result = await this.tsx("rollout.ts", ...args);
    const rows = result.stdout.split(/^Stack +Hosts +Result$/m)[1] ?? "";
    const summary = [...rows.matchAll(/^(\S+) +(\d+) +(.+)$/gm)].map((row) => row.slice(1).join(" "));
    return { status: result.status, summary, output: result.stdout + result.stderr };
  }

  /** A path in a sub-agent's directory. */
  path = (host, agent, ...names) => join(this.folder, ".hosts", host, "filesystem", agent, ...names);

  /** The heartbeats that run now, each as `{ host, pid, interval }`. */
  heartbeats() {
    const prefix = join(this.folder, ".hosts/");
    const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
    const found = pids.flatMap((pid) => {
      const [, flag, script, , interval] = argumentsOf(pid);
      if (flag !== "-e" || !script?.startsWith(prefix)) return [];
      return { host: script.slice(prefix.length).split("/")[0], pid, interval };
    });
    return found.sort((a, b) => a.host.localeCompare(b.host));
  }

  /** A standalone supervisor whose root is gone ends itself and its agent. */
  removeHosts = () => rmSync(join(this.folder, ".hosts"), { recursive: true, force: true, maxRetries: 3 });
}

function argumentsOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
  } catch {
    return [];
  }
}

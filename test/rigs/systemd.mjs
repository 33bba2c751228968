// A real `systemd --user` that shares no unit, cgroup or /run with the machine's. It has no journal.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, existsSync, mkdirSync, openSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { findOnPath, Unavailable } from "../../scripts/tools/cache.mjs";
import { run, waitFor } from "./processes.mjs";
import { requireRoot } from "./requirements.mjs";
import { scratch } from "./scratch.mjs";

const program = ["/usr/lib/systemd/systemd", "/lib/systemd/systemd"].find((path) => existsSync(path));
const hierarchies = ["/sys/fs/cgroup", "/sys/fs/cgroup/systemd", "/sys/fs/cgroup/unified"].filter((path) =>
  existsSync(join(path, "cgroup.procs")),
);

/** For `needs`. */
export function requireSystemd() {
  requireRoot();
  if (!program || !findOnPath("systemctl")) throw new Unavailable("needs systemd to be installed");
  try {
    accessSync(hierarchies[0], constants.W_OK);
  } catch {
    throw new Unavailable("needs a writable cgroup file system");
  }
}

/**
 * Starts a manager for `uid`. Give `env` to whatever must reach it; `stop` ends it and all its units.
 * `reboot` replaces it with a new one, which starts only what is enabled.
 */
export async function startUserSystemd({ uid = 0 } = {}) {
  const folder = scratch({
    "targets/default.target": "[Unit]\n",
    "targets/basic.target": "[Unit]\n",
    "targets/shutdown.target": "[Unit]\nDefaultDependencies=no\n",
    // SIGTERM starts this one.
    "targets/exit.target": "[Unit]\nDefaultDependencies=no\nRequires=exit.service\nAfter=exit.service\n",
    "targets/exit.service":
      "[Unit]\nDefaultDependencies=no\nRequires=shutdown.target\nAfter=shutdown.target\nSuccessAction=exit-force\n[Service]\nSlice=-.slice\n",
  });
  const env = { HOME: join(folder, "home"), XDG_RUNTIME_DIR: join(folder, "run") };
  const configHome = join(env.HOME, ".config");
  const unitDirectory = join(configHome, "systemd/user");
  mkdirSync(unitDirectory, { recursive: true });
  const systemctl = (...args) => run("systemctl", ["--user", ...args], { env, uid, gid: uid });

  let stop = await boot(folder, uid, systemctl);
  return {
    env: { ...env, XDG_CONFIG_HOME: configHome },
    configHome,
    unitDirectory,
    systemctl,
    stop: () => stop(),
    async reboot() {
      await stop();
      execFileSync("rm", ["-rf", env.XDG_RUNTIME_DIR]);
      stop = await boot(folder, uid, systemctl);
    },
  };
}

async function boot(folder, uid, systemctl) {
  const cgroups = hierarchies.map((hierarchy) => join(hierarchy, `rig-${basename(folder)}`));
  for (const path of [...cgroups, join(folder, "run")]) mkdirSync(path, { mode: 0o700 });
  execFileSync("chown", ["-R", `${uid}:${uid}`, folder, ...cgroups]);

  const logPath = join(folder, "systemd.log");
  const log = openSync(logPath, "a");
  const script = fileURLToPath(new URL("systemd.sh", import.meta.url));
  const manager = spawn("sh", [script, folder, String(uid), program, ...cgroups], { stdio: ["ignore", log, log] });
  const exited = once(manager, "exit");
  // Also when a test file ends without its hooks.
  const destroy = () => cgroups.forEach(removeCgroup);
  process.prependListener("exit", destroy);
  manager.unref();

  async function stop() {
    manager.ref();
    manager.kill("SIGTERM");
    const impatience = setTimeout(() => manager.kill("SIGKILL"), 30_000);
    await exited;
    clearTimeout(impatience);
    destroy();
    process.off("exit", destroy);
  }

  const answers = async () => (await systemctl("is-active", "default.target")).status === 0;
  await waitFor("systemd --user", async () => manager.exitCode !== null || (await answers()));
  if (manager.exitCode !== null) throw new Error(`systemd --user ended:\n${readFileSync(logPath, "utf8")}`);
  return stop;
}

/** Removes a cgroup of the rig's own, ending what still runs in it. */
function removeCgroup(path) {
  for (let attempt = 0; existsSync(path); attempt++) {
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.isDirectory()) removeCgroup(join(path, entry.name));
    }
    try {
      const pids = readFileSync(join(path, "cgroup.procs"), "utf8").split("\n").map(Number);
      for (const pid of pids.filter((pid) => pid > 0)) process.kill(pid, "SIGKILL");
      rmdirSync(path);
    } catch (error) {
      if (attempt === 200) throw error;
      execFileSync("sleep", ["0.05"]);
    }
  }
}

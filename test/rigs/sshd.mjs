// Debian's sshd on loopback. It sees this machine's files, but its users, sudo, /etc, /usr and /run are its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath, Unavailable } from "../../scripts/tools/cache.mjs";
import { debianFolder } from "../../scripts/tools/debian.mjs";
import { freePort, waitFor } from "./processes.mjs";
import { requireRoot } from "./requirements.mjs";
import { scratch, writeFiles } from "./scratch.mjs";
import { newKey, sshConfig } from "./ssh-keys.mjs";

/** `admin` and `csh` have sudo, `asked` has it with a password, `guest` has none, and `barred` has no shell. */
const USERS = {
  root: { id: 0, shell: "/bin/sh" },
  admin: { id: 61001, shell: "/bin/bash" },
  asked: { id: 61002, shell: "/bin/sh" },
  guest: { id: 61003, shell: "/bin/sh" },
  csh: { id: 61004, shell: "/etc/tcsh" },
  barred: { id: 61005, shell: "/usr/sbin/nologin" },
  sshd: { id: 61006, shell: "/usr/sbin/nologin" },
  nobody: { id: 65534, shell: "/usr/sbin/nologin" },
};

const IN_NAMESPACE = `
  mount -t overlay overlay -o "lowerdir=$1/usr:/usr" /usr
  mount -t overlay overlay -o "lowerdir=$2/etc:/etc" /etc
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir /run/sshd
  exec /usr/sbin/sshd -D -e -f "$2/sshd_config"`;

/** For `needs`. */
export function prepareSshd() {
  requireRoot();
  if (!findOnPath("ssh")) throw new Unavailable("needs OpenSSH's client");
  return debianFolder("openssh-server", "libwrap0", "sudo", "tcsh");
}

/**
 * `config` is more of sshd_config, `env` is set in every session (its PATH under sudo too), and `files` are written
 * under `folder`, as "etc/nologin" or "home/admin/.bashrc". `key` logs in as every user.
 */
export async function startSshd({ port, hostKey = newKey(), key = newKey(), config = "", env = {}, files = {} } = {}) {
  const tools = prepareSshd();
  port ??= await freePort();
  const folder = scratch();
  const sessionEnv = { PATH: "/usr/local/bin:/usr/bin:/bin", ...env };
  chmodSync(folder, 0o755);
  writeFiles(folder, { ...accountFiles(folder, sessionEnv), authorized_keys: key.publicKey, ...files });
  writeFiles(folder, { sshd_config: sshdConfig(folder, port, hostKey, sessionEnv, config) });
  cpSync(join(tools, "bin/tcsh"), join(folder, "etc/tcsh"));

  const unshare = ["unshare", "--mount", "--propagation=private", "sh", "-ec", IN_NAMESPACE, "sh", tools, folder];
  const child = spawn("setpriv", ["--pdeathsig=TERM", ...unshare], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    log += text;
  });
  await waitFor("sshd", () => log.includes("Server listening") || child.exitCode !== null);
  if (child.exitCode !== null) throw new Error(`sshd did not start: ${log}`);

  const configFile = sshConfig().file;
  const count = (pattern) => log.match(pattern)?.length ?? 0;
  return {
    port,
    folder,
    key,
    hostKey,
    /** A `connection`, as root unless `settings` say otherwise. */
    connection: (settings = {}) => ({
      host: "127.0.0.1",
      port,
      user: "root",
      privateKey: key.privateKey,
      hostKey: hostKey.publicKey,
      configFile,
      ...settings,
    }),
    /** From now on these keys alone log in. */
    authorize: (...keys) => writeFileSync(join(folder, "authorized_keys"), keys.map((k) => k.publicKey).join("\n")),
    log: () => log,
    logins: () => count(/^Accepted publickey/gm),
    sessions: () => count(/^Starting session/gm),
    /** Ends the server and its connections, as a machine that is switched off. */
    async stop() {
      if (child.exitCode === null && child.signalCode === null) endWithConnections(child.pid);
      await exited;
      child.stderr.destroy();
    },
  };
}

/** A PATH for a session that holds these programs of /usr/bin alone. */
export function pathWith(...programs) {
  const folder = scratch();
  chmodSync(folder, 0o755);
  for (const program of programs) symlinkSync(join("/usr/bin", program), join(folder, program));
  return folder;
}

/** Ends an sshd and the sshd processes below it. What their sessions started sees the end of its input. */
function endWithConnections(pid) {
  try {
    if (readFileSync(`/proc/${pid}/comm`, "utf8") !== "sshd\n") return;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    process.kill(pid, "SIGKILL");
    for (const child of children) endWithConnections(Number(child));
  } catch (error) {
    if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
  }
}

function accountFiles(folder, env) {
  const users = Object.entries(USERS);
  const each = (line) => users.map(([name, user]) => `${line(name, user)}\n`).join("");
  return {
    ...Object.fromEntries(users.map(([name]) => [`home/${name}/.hushlogin`, ""])),
    "etc/passwd": each((name, { id, shell }) => `${name}:x:${id}:${id}::${folder}/home/${name}:${shell}`),
    "etc/group": each((name, { id }) => `${name}:x:${id}:`),
    "etc/shadow": each((name) => `${name}:*:::::::`),
    "etc/pam.d/sudo": "auth required pam_deny.so\naccount required pam_permit.so\nsession required pam_permit.so\n",
    "etc/sudoers": [
      `Defaults env_reset, use_pty, !fqdn, !syslog, secure_path="${env.PATH}"`,
      "root, admin, csh ALL=(ALL) NOPASSWD: ALL",
      "asked ALL=(ALL) ALL\n",
    ].join("\n"),
  };
}

function sshdConfig(folder, port, hostKey, env, more) {
  const variables = Object.entries(env).map(([name, value]) => `"${name}=${value}"`);
  return `${more}
    ListenAddress 127.0.0.1:${port}
    HostKey ${hostKey.file}
    AuthorizedKeysFile ${folder}/authorized_keys
    PidFile none
    LogLevel VERBOSE
    StrictModes no
    UsePAM no
    PasswordAuthentication no
    KbdInteractiveAuthentication no
    MaxStartups 100
    SetEnv ${variables.join(" ")}
  `;
}

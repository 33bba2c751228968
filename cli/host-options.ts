// The flags that say which host, and which root on it.
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../core/durations";
import { agentIdProblem } from "../core/settings";
import type { Host } from "../host/spec";
import { SUPERVISOR_KINDS } from "../host/supervisor/kinds";
import { parseSshAddress } from "../host/transport/ssh/address";
import type { SshConnection } from "../host/transport/ssh/connection";
import { addGroup, repeated } from "./command";
import { stderrReporter } from "./output";

export interface LoginFlags {
  readonly sudo?: boolean;
  readonly sshKey?: string;
  readonly sshConfig?: string;
  readonly sshHostKey?: string;
  readonly sshJump?: string;
  readonly trustOnFirstUse?: boolean;
}

export const LOGIN_FLAGS = ["sudo", "sshKey", "sshConfig", "sshHostKey", "sshJump", "trustOnFirstUse"];

/** With `manyHosts`, `--ssh` gives a list. */
export function addHostOptions(command: Command, { manyHosts = false } = {}): Command {
  const host = `the host, or an alias from ~/.ssh/config${manyHosts ? "; repeatable" : ""} (default: this machine)`;
  const ssh = new Option("--ssh <[USER@]HOST[:PORT]>", host);
  const supervisor = "what keeps the agent running, for plan and apply (default: systemd, or windows)";
  const options = [
    new Option("--root <directory>", "the directory that holds all sub-agents (default: Agent Control's)"),
    new Option("--supervisor <kind>", supervisor).choices(SUPERVISOR_KINDS),
    manyHosts ? ssh.argParser(repeated) : ssh,
    new Option("--sudo", "with --ssh: work as root, through a sudo that needs no password"),
    new Option("--ssh-key <file>", "the private key (default: what ssh would use)"),
    new Option("--ssh-config <file>", "read this in place of ~/.ssh/config"),
    new Option("--ssh-host-key <key>", "the host's public key (default: from known_hosts)"),
    new Option("--ssh-jump <[USER@]HOST[:PORT]>", "a jump host"),
    new Option("--trust-on-first-use", "accept the key of a host that is not known yet"),
  ];
  addGroup(command, "Host options:", options);
  return command.hook("preAction", () => {
    const { root, ssh: address, inventory } = command.opts();
    if ((address ?? inventory) !== undefined) return;
    const orphan = options.find(
      (option) => LOGIN_FLAGS.includes(option.attributeName()) && command.opts()[option.attributeName()],
    );
    if (orphan) command.error(`error: ${orphan.long} needs --ssh`);
    if (root) command.setOptionValue("root", resolve(root));
  });
}

/** The flags of a command that names an installed sub-agent. */
export interface AgentFlags {
  readonly id: string;
  readonly root?: string;
  readonly format: string;
}

export function idOption(description = "the sub-agent's id"): Option {
  return new Option("--id <id>", description).argParser((id) => {
    const problem = agentIdProblem(id);
    if (problem !== undefined) throw new InvalidArgumentError(problem);
    return id;
  });
}

/** `--no-wait`, and how long to wait. */
export function addWaitOptions(command: Command): Command {
  const timeout = "how long to wait for health, as in 90s (default: from the type)";
  return command
    .option("--no-wait", "do not wait for health")
    .addOption(new Option("--health-timeout <duration>", timeout).argParser(milliseconds).conflicts("wait"));
}

export function milliseconds(text: string): number {
  const duration = parseDuration(text);
  if (duration === undefined) throw new InvalidArgumentError("It must be a duration, such as 500ms, 30s or 1m30s.");
  return duration;
}

/** Does some work with the host engine, which is only now loaded, on the host that the flags name. */
export async function onHost<Result>(
  command: Command,
  work: (operations: typeof import("../host/operations"), host: Host, connection?: SshConnection) => Promise<Result>,
): Promise<Result> {
  const { connect }: typeof import("../host/transport/connect") = require("../host/transport/connect");
  const flags = command.opts<LoginFlags & { ssh?: string | string[] }>();
  const [address] = [flags.ssh].flat();
  const connection = address === undefined ? undefined : connectionTo(address, flags);
  const transport = connect(connection, stderrReporter);
  try {
    return await work(require("../host/operations"), { transport, reporter: stderrReporter }, connection);
  } finally {
    await transport.close();
    const { hostKey } = transport.learntKeys();
    if (hostKey)
      stderrReporter.warn(`trusted a new host key, and kept it nowhere. Next time: --ssh-host-key '${hostKey}'`);
  }
}

export function connectionTo(address: string, flags: LoginFlags): SshConnection {
  return { ...parseSshAddress(address), ...sharedConnection(flags) };
}

/** What the flags say of every host. */
export function sharedConnection(flags: LoginFlags): Omit<SshConnection, "host"> {
  const { sudo, sshKey, sshConfig, sshHostKey, sshJump, trustOnFirstUse } = flags;
  const privateKey = sshKey === undefined ? undefined : { file: sshKey };
  return {
    sudo,
    privateKey,
    configFile: sshConfig,
    hostKey: sshHostKey,
    trustOnFirstUse,
    proxy: sshJump === undefined ? undefined : { ...parseSshAddress(sshJump), privateKey, trustOnFirstUse },
    // Someone is waiting at a terminal, where a stack would wait for a machine to boot.
    dialErrorLimit: 3,
  };
}

import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import { ConnectionError } from "../../../core/errors/connection-error";
import type { OperatingSystem } from "../../../core/host/plan";
import type { Channel, Transport } from "../transport";
import { formatSshAddress, hostAndPort } from "./address";
import { clientSocket } from "./client-socket";
import type { LearntHostKeys, SshConnection } from "./connection";
import type { Carried, Link } from "./link";
import { lastLines } from "./login-failure";
import type { Lease } from "./pool";
import { forwardRequest, programRequest, type Request, relayRequest } from "./requests";
import type { Slots } from "./slots";

/** One user's view of a host's link. Closing it ends its own channels alone. */
export class SshTransport implements Transport {
  readonly label: string;
  private readonly closing = new AbortController();
  private lease: Lease | undefined;
  private forwardingForbidden = false;

  constructor(
    private readonly connection: SshConnection,
    private readonly takeLease: () => Lease,
  ) {
    this.label = formatSshAddress(connection);
    setMaxListeners(0, this.closing.signal);
  }

  learntKeys(): LearntHostKeys {
    return this.lease?.link.login.learntKeys ?? {};
  }

  async operatingSystem(): Promise<OperatingSystem> {
    return (await this.link.shell()) === "posix" ? "linux" : "windows";
  }

  async open(argv: readonly string[]): Promise<Channel> {
    const shell = await this.link.shell();
    const sudo = this.connection.sudo === true && shell === "posix";
    const carried = await this.session(this.link.channels, programRequest(shell, argv, sudo));
    const { client } = carried;
    if (!(await client.begun)) {
      const { status, log } = await client.refusal();
      if (status === null) throw this.link.lost("no answer in time");
      if (!sudo) throw new ConnectionError("login-refused", `${this.label} runs no command: ${lastLines(log)}`);
      const message = `${this.label} must allow this user sudo with no password or terminal: ${lastLines(log)}`;
      throw new ConnectionError("sudo-refused", message);
    }
    const exit = this.exitOf(carried);
    // A caller that is still reading has not looked at `exit` yet.
    exit.catch(() => {});
    const { stdin, stdout, stderr } = client;
    const close = () => {
      stdin.destroy();
      // Unread output would keep its session, and so its slot.
      stdout.resume();
      stderr.resume();
    };
    return { stdin, stdout, stderr, exit, close };
  }

  async dial(host: string, port: number): Promise<Duplex> {
    const { client, master } = this.forwardingForbidden
      ? await this.session(this.link.relays, relayRequest(await this.link.shell(), host, port))
      : await this.link.carry(forwardRequest(host, port), this.closing.signal);
    if (await client.begun) return clientSocket(client);
    const { status, log } = await client.refusal();
    // It is the master that hears why a port was not forwarded, among the answers to its other clients.
    const heard = /stdio forwarding/i.test(log) ? `${master?.log}\n${log}` : "";
    if (heard.includes("open failed: administratively prohibited")) {
      this.forwardingForbidden = true;
      return this.dial(host, port);
    }
    const why = [...heard.matchAll(/connect failed: (?!open failed)(.*)/g)].at(-1)?.[1];
    const reason = status === null ? "no answer in time" : lastLines(why ?? log);
    throw new ConnectionError("dial-failed", `${this.label} cannot connect to ${hostAndPort(host, port)}: ${reason}`);
  }

  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort(new ConnectionError("connection-lost", `the connection to ${this.label} was closed`));
    this.lease?.release();
  }

  private get link(): Link {
    this.closing.signal.throwIfAborted();
    this.lease ??= this.takeLease();
    return this.lease.link;
  }

  private async session(slots: Slots, request: Request): Promise<Carried> {
    const release = await slots.take();
    try {
      const carried = await this.link.carry(request, this.closing.signal);
      carried.client.ended.then(release, release);
      return carried;
    } catch (error) {
      release();
      throw error;
    }
  }

  /** ssh gives 255 for a lost link, and also for a program that a signal ended or that gave 255 itself. */
  private async exitOf({ client, master }: Carried): Promise<number | null> {
    const { link } = this;
    const status = await client.ended;
    if (status !== 255 || (await master?.answers())) return status;
    throw link.lost(master?.log ?? "");
  }
}

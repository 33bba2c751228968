import { setMaxListeners } from "node:events";
import { ConnectionError } from "../../../core/errors/connection-error";
import type { Reporter } from "../../../core/reporter";
import { formatSshAddress } from "./address";
import { Client } from "./client";
import type { SshConnection } from "./connection";
import { type Launch, Login } from "./login";
import { lastLines, loginFailure } from "./login-failure";
import { Master } from "./master";
import { patiently } from "./patience";
import { greetingRequest, type Request, type Shell, shellOf } from "./requests";
import { Slots } from "./slots";
import { feedWatchdog, watchdogSeconds } from "./watchdog";

/** A client, begun or refused, and the master that it went through if any. */
export interface Carried {
  readonly client: Client;
  readonly master?: Master;
}

interface Established {
  readonly shell: Shell;
  readonly master?: Master;
}

/** The connection to one host that all its transports share. It logs in on first use, and again after a loss. */
export class Link {
  readonly login: Login;
  // sshd allows ten sessions. One is the watchdog's, and one is kept for the relays that holders of channels wait for.
  readonly channels = new Slots(8);
  // One agent that hangs must not fail its neighbours' health checks.
  readonly relays = new Slots(1, 2_000);
  private readonly closing = new AbortController();
  private establishing: Promise<Established> | undefined;
  private established: Established | undefined;

  constructor(
    private readonly connection: SshConnection,
    private readonly reporter: Reporter,
    /** Windows' OpenSSH cannot share a connection. */
    private readonly multiplex = process.platform !== "win32",
  ) {
    this.login = new Login(connection);
    setMaxListeners(0, this.closing.signal);
  }

  get isUp(): boolean {
    return this.established !== undefined && this.established.master?.running !== false;
  }

  async shell(): Promise<Shell> {
    return (this.established ?? (await this.establish())).shell;
  }

  /** Throws if the host cannot be logged in to. A request that the host turns down is the caller's to explain. */
  async carry(request: Request, signal: AbortSignal, mayReconnect = true): Promise<Carried> {
    const { master } = await this.establish();
    if (master) {
      const client = new Client(master.launch, request, this.login.limitMs, signal);
      if (await client.begun) return { client, master };
      signal.throwIfAborted();
      if (!(await master.answers())) {
        // Nothing has run yet, so it is safe to ask again.
        if (mayReconnect) return this.carry(request, signal, false);
        throw this.lost(master.log);
      }
      // A server with a lower MaxSessions than the default gets a connection for each session beyond it.
      if (!/session request failed/.test((await client.refusal()).log)) return { client, master };
    }
    return { client: await this.logIn((launch) => this.alone(launch, request, signal), signal) };
  }

  lost(log: string): ConnectionError {
    const message = `lost the connection to ${formatSshAddress(this.connection)}: ${lastLines(log)}`;
    return new ConnectionError("connection-lost", message);
  }

  close(): void {
    this.closing.abort(this.lost("it was closed"));
  }

  private async establish(): Promise<Established> {
    if (this.established && this.isUp) return this.established;
    this.established?.master?.stop();
    this.establishing ??= this.logIn((launch) => this.greet(launch), this.closing.signal).finally(() => {
      this.establishing = undefined;
    });
    this.established = await this.establishing;
    return this.established;
  }

  private logIn<T>(work: (launch: Launch) => Promise<T>, signal: AbortSignal): Promise<T> {
    return patiently(() => this.login.attempt(work), { login: this.login, reporter: this.reporter, signal });
  }

  /** Logs in, and runs the one command that shows which shell answers, and that it takes commands at all. */
  private async greet(launch: Launch): Promise<Established> {
    const { signal } = this.closing;
    const { limitMs } = this.login;
    const keepAlive = await this.login.target.keepAlive();
    signal.throwIfAborted();
    const master = this.multiplex ? new Master(launch, signal) : undefined;
    try {
      const refusal = await master?.loggedIn(limitMs);
      if (refusal) throw loginFailure(refusal, this.login);
      const client = new Client(master?.launch ?? launch, greetingRequest(watchdogSeconds(keepAlive)), limitMs, signal);
      const answer = await client.begun;
      if (!answer) throw loginFailure(await client.refusal(), this.login);
      const shell = shellOf(answer);
      if (master && shell === "posix" && watchdogSeconds(keepAlive) > 0) feedWatchdog(client, keepAlive);
      else client.stop();
      return { shell, master };
    } catch (error) {
      master?.stop();
      throw error;
    }
  }

  private async alone(launch: Launch, request: Request, signal: AbortSignal): Promise<Client> {
    const client = new Client(launch, request, this.login.limitMs, signal);
    if (await client.begun) return client;
    const refusal = await client.refusal();
    const loggedIn = refusal.status !== 255 || /^Authenticated to /m.test(refusal.log);
    if (!loggedIn) throw loginFailure(refusal, this.login);
    return client;
  }
}

import { type LearntHostKeys, perDialTimeoutOf, type SshConnection } from "./connection";
import { loginEnvironment } from "./environment";
import { privateFolder } from "./guardian";
import { Hop } from "./hop";
import { type OpenSshProcess, options, startOpenSsh } from "./openssh";
import { quoteForPosix } from "./posix-command";
import { windowsCommandLine } from "./windows-command";

/** Starts ssh with more options, and a command for the host if any. */
export type Launch = (more: readonly string[], command?: string) => OpenSshProcess;

/** Starts clients that log in to one host. */
export class Login {
  readonly target: Hop;
  readonly proxy: Hop | undefined;
  private readonly env: NodeJS.ProcessEnv;

  constructor(connection: SshConnection) {
    this.env = loginEnvironment(connection);
    this.target = new Hop(connection, "connection", connection.configFile, this.env);
    this.proxy = connection.proxy && new Hop(connection.proxy, "connection.proxy", connection.configFile, this.env);
  }

  get learntKeys(): LearntHostKeys {
    const [hostKey, proxyHostKey] = [this.target.learntKey, this.proxy?.learntKey];
    return { ...(hostKey && { hostKey }), ...(proxyHostKey && { proxyHostKey }) };
  }

  /** ssh bounds the wait for a server's greeting. This bounds the rest: authentication, and a first command. */
  get limitMs(): number | undefined {
    const limits = [this.target, this.proxy].flatMap((hop) => (hop ? [perDialTimeoutOf(hop.endpoint)] : []));
    return limits.includes(0) ? undefined : 1000 * limits.reduce((sum, seconds) => sum + seconds, 15);
  }

  /** Keys are on disk only while `logIn` runs, so it must not return before its client is authenticated. */
  async attempt<T>(logIn: (launch: Launch) => Promise<T>): Promise<T> {
    const folder = privateFolder();
    try {
      const args = [...(await this.target.prepare(folder.path)), ...(await this.throughProxy(folder.path))];
      const result = await logIn((more, command) => {
        // Of two values for an option, ssh takes the first.
        const all = [...more, ...options({ ControlPath: "none" }), ...args, "--", this.target.endpoint.host];
        return startOpenSsh("ssh", command === undefined ? all : [...all, command], this.env);
      });
      await Promise.all([this.target.learn(folder.path), this.proxy?.learn(folder.path)]);
      return result;
    } finally {
      folder.remove();
    }
  }

  // `ProxyJump` cannot give the jump host a key or a host key of its own.
  private async throughProxy(folder: string): Promise<string[]> {
    if (!this.proxy) return [];
    const literal = (arg: string) => arg.replaceAll("%", "%%");
    const args = [...options({ ControlPath: "none" }), ...(await this.proxy.prepare(folder))].map(literal);
    const argv = ["ssh", ...args, "-W", "[%h]:%p", "--", literal(this.proxy.endpoint.host)];
    return options({ ProxyCommand: process.platform === "win32" ? windowsCommandLine(argv) : quoteForPosix(argv) });
  }
}

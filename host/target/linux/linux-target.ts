import { posix } from "node:path";
import { HostError } from "../../../core/errors/host-error";
import type { PackageEntry } from "../../../registry/package-source";
import type { ScriptCall, ScriptResult } from "../../supervisor/supervisor";
import type { Transport } from "../../transport/transport";
import { readWhole, startOf } from "../common";
import type { Change, Execution, Identity, InspectOptions, LockName, PathFacts, Target } from "../target";
import { mountAllowsPrograms, parseInspection } from "./answers";
import { ShellClient } from "./client";
import { becoming, execute, MARK } from "./execute";
import { fieldsOf, inGroups } from "./frames";
import { ShellSession } from "./session";
import { checkTools } from "./tools";
import { unpack } from "./unpack";

const LOCK_TAKEN = 4;
const LOCK_DELETED = 5;

export class LinuxTarget implements Target {
  private mayHoldLock = false;
  private loadedScript: string | undefined;

  static async open(transport: Transport, root: string): Promise<LinuxTarget> {
    const session = await ShellSession.open(transport, root.replace(/\/$/, ""));
    return new LinuxTarget(new ShellClient(session, transport.label), root);
  }

  private constructor(
    private readonly client: ShellClient,
    private readonly root: string,
  ) {}

  async facts() {
    const { facts, programs } = await this.client.greeting;
    if (programs.flock) return facts;
    throw new HostError("missing-program", `${this.client.label} has no flock. Install util-linux.`);
  }

  checkTools(variables: readonly string[]) {
    return checkTools(this.client, variables);
  }

  async inspect(paths: readonly string[], { follow, known, skipContent }: InspectOptions = {}) {
    const stampOf = (path: string) => known?.get(path)?.stamp;
    const groups = [paths.filter(stampOf), paths.filter((path) => !stampOf(path))].flatMap((alike) =>
      inGroups(alike, (path) => path.length),
    );
    const outputs = groups.map((group) => {
      const recorded = group.flatMap((path) => stampOf(path) || []);
      const stamps = skipContent ? "any" : recorded.map((stamp) => `${stamp}/`).join("");
      return this.client.must("look at files", "inspect", follow ? "follow" : "", stamps, ...group);
    });
    const found = new Map<string, PathFacts>();
    const [greeting, ...answers] = await Promise.all([this.client.greeting, ...outputs]);
    for (const [path, facts] of answers.flatMap((output) => [...parseInspection(output, greeting)])) {
      const unchanged = facts.stamp !== undefined && facts.stamp === stampOf(path);
      found.set(path, unchanged ? { ...facts, digest: known?.get(path)?.digest } : facts);
    }
    return found;
  }

  async list(directory: string) {
    const names = fieldsOf(await this.client.must(`list ${directory}`, "list", directory));
    return names.filter((name) => !["", ".", ".."].includes(name));
  }

  async readStart(path: string, maxBytes: number, identity?: Identity) {
    if (identity) {
      const bytes = await this.client.must(
        `read ${path}`,
        "read_as",
        ...becoming(identity),
        path,
        String(maxBytes + 1),
      );
      return bytes.length > 0 ? startOf(bytes, maxBytes, String) : undefined;
    }
    const answer = await this.client.ask("read", path, String(maxBytes + 1));
    if (answer.status !== 0 && /No such file|Not a directory/.test(answer.output.toString())) return undefined;
    return startOf(this.client.outputOf(answer, `read ${path}`), maxBytes, String);
  }

  read(path: string, maxBytes?: number): Promise<string | undefined> {
    return readWhole(this, this.client.label, path, maxBytes);
  }

  async resolve(path: string) {
    return fieldsOf(await this.client.must(`resolve ${path}`, "resolve", path))[0] || undefined;
  }

  async allowsPrograms(path: string) {
    return mountAllowsPrograms(await this.client.must(`resolve ${path}`, "mounts", path));
  }

  async agentControlRuns() {
    return (await this.client.ask("agent_control")).status === 0;
  }

  async lock(name: LockName, directory: string, waitMs: number) {
    for (let attempt = 1; ; attempt++) {
      const [made, locked] = await this.askForLock(name, directory, waitMs);
      // The last sub-agent to leave deletes these directories, perhaps just as they are made.
      if (locked.status === LOCK_DELETED && attempt < (made.status === 0 ? 100 : 3)) continue;
      this.client.outputOf(made, `make ${directory}`);
      if (locked.status !== LOCK_TAKEN) this.client.outputOf(locked, `lock ${directory}`);
      return locked.status === 0;
    }
  }

  async tryLock(name: LockName, directory: string) {
    const answers = await this.askForLock(name, directory, 0);
    return answers.every(({ status }) => status === 0);
  }

  async unlock(name: LockName) {
    this.client.tell("unlock", name);
  }

  change(changes: readonly Change[]) {
    return this.client.change(changes);
  }

  async finish(changes: readonly Change[]) {
    await this.client.change(changes, [{ operation: "finish", args: [] }]);
    this.mayHoldLock = false;
  }

  async queue(changes: readonly Change[], onAnswer?: (isMade: boolean) => void) {
    this.client.queue(changes, onAnswer);
  }

  awaitQueue() {
    return this.client.awaitQueue();
  }

  unpack(directory: string, entries: AsyncIterable<PackageEntry>) {
    return unpack(this.client, directory, entries);
  }

  async run({ script, args }: ScriptCall): Promise<ScriptResult> {
    if (script !== this.loadedScript) this.client.tell("load", script);
    this.loadedScript = script;
    const { status, output } = await this.client.ask("run", ...args);
    const [stdout = "", stderr = ""] = output.toString().split("\0");
    return { status, stdout, stderr };
  }

  execute(execution: Execution) {
    return execute(this.client, execution);
  }

  async endLeftovers(mark: string) {
    await this.client.must("end what hooks have left running", "end_leftovers", `${MARK}=${mark}`);
  }

  close() {
    const { session } = this.client;
    return this.mayHoldLock ? session.close() : session.leave();
  }

  private askForLock(name: LockName, directory: string, waitMs: number) {
    const { client, root } = this;
    this.mayHoldLock = true;
    const parts = posix.relative(root, directory).split("/");
    const way = [root, ...parts.map((_, index) => posix.join(root, ...parts.slice(0, index + 1)))];
    return Promise.all([client.ask("directories", ...way), client.ask("lock", name, directory, String(waitMs / 1000))]);
  }
}

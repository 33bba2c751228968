// The real Pulumi engine, with a file backend. Guard a suite with `needs(pulumiProgram)`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { projectRoot } from "../../scripts/project.mjs";
import { localPulumi } from "../../scripts/tools/pulumi.mjs";
import { isolatedIn, run } from "./processes.mjs";
import { scratch } from "./scratch.mjs";

export { pulumiProgram } from "../../scripts/tools/pulumi.mjs";

const PLAIN = ["--non-interactive", "--color=never"];

/** A scratch project whose program is `files["index.js"]`, with this checkout and its peers linked in. */
export function pulumiProject(files, { peers = join(projectRoot, "node_modules") } = {}) {
  const folder = scratch({
    "Pulumi.yaml": "name: project\nruntime: {name: nodejs, options: {typescript: false}}\n",
    "package.json": '{ "private": true }\n',
    ...files,
  });
  const links = { "agent-constructs": projectRoot, "@pulumi": join(peers, "@pulumi") };
  for (const [name, target] of Object.entries(links)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
  return folder;
}

/**
 * Makes a stack for the project in `folder`, which may be anywhere. Its state is kept in a scratch folder.
 * `engine` is as for `pulumiProgram`, such as "oldest".
 */
export async function pulumiStack(folder, { name = "test", env, engine } = {}) {
  const stack = new Stack(folder, name, env);
  stack.useEngine(engine);
  await stack.ok(["stack", "init", name]);
  return stack;
}

class Stack {
  #home = scratch();
  #engine;
  /** All that the engine has printed, for a search for secrets. */
  transcript = "";

  /** Set `folder` after moving the project. `env` goes to every command, and may be changed too. */
  constructor(folder, name, env = {}) {
    Object.assign(this, { folder, name, env });
  }

  /** Runs the later commands with another engine, on the same state. */
  useEngine(engine) {
    this.#engine = localPulumi(this.#home, { engine });
  }

  /** What points Pulumi at this stack's state, and keeps it away from this machine's own files. */
  get environment() {
    return { ...this.#engine.env, ...isolatedIn(this.#home), ...this.env };
  }

  /** Starts `pulumi up`, for a test that interrupts it. `wrap` may give another command line that runs it. */
  startUp(wrap = (argv) => argv) {
    const [program, ...args] = wrap([this.#engine.program, ...this.#unprompted("up", PLAIN)]);
    const child = spawn(program, args, { cwd: this.folder, env: { ...process.env, ...this.environment } });
    child.output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        child.output += text;
      });
    }
    return child;
  }

  /** Runs `pulumi ARGS`. `output` has both streams. */
  async run(args, { env } = {}) {
    const result = await run(this.#engine.program, [...args, ...PLAIN], {
      cwd: this.folder,
      env: { ...this.environment, ...env },
    });
    const output = result.stdout + result.stderr;
    this.transcript += output;
    return { ...result, output };
  }

  /** Runs a command that must succeed, and gives its output. */
  async ok(args, options) {
    const { status, output } = await this.run(args, options);
    assert.equal(status, 0, `pulumi ${args.join(" ")} failed:\n${output}`);
    return output;
  }

  /** Runs a command that must fail, and gives its output. */
  async fails(args, options) {
    const { status, output } = await this.run(args, options);
    assert.notEqual(status, 0, `pulumi ${args.join(" ")} should have failed:\n${output}`);
    return output;
  }

  preview = (...flags) => this.ok(["preview", "--diff", "--stack", this.name, ...flags]);
  up = (...flags) => this.ok(this.#unprompted("up", flags));
  failedUp = (...flags) => this.fails(this.#unprompted("up", flags));
  refresh = (...flags) => this.ok(this.#unprompted("refresh", flags));
  destroy = (...flags) => this.ok(this.#unprompted("destroy", flags));

  /** The state file's text, with secrets encrypted as they are stored. */
  stateText() {
    const project = /^name: *(\S+)/m.exec(readFileSync(join(this.folder, "Pulumi.yaml"), "utf8"))[1];
    return readFileSync(join(this.#home, "state/.pulumi/stacks", project, `${this.name}.json`), "utf8");
  }

  /** The stored resources of a type, such as "pulumi-nodejs:dynamic/agents:HostAgent". */
  resources(type) {
    return (JSON.parse(this.stateText()).checkpoint.latest?.resources ?? []).filter((each) => each.type === type);
  }

  /** The stack's outputs, as stored. */
  outputs() {
    return this.resources("pulumi:pulumi:Stack")[0].outputs;
  }

  #unprompted(command, flags) {
    return [command, "--yes", "--skip-preview", "--stack", this.name, ...flags];
  }
}

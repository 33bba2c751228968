// Follows a tutorial from a clone of the repository, by the page's own blocks:
//
//   sh               is run, and must succeed. With `fails` after the language, it must fail.
//   text             is part of the output of the commands before it: those lines in that order. `…` is any text.
//   diff file=NAME   is an edit of that file.
//   ANY file=NAME    is saved as that file.
import assert from "node:assert/strict";
import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { projectRoot } from "../../scripts/project.mjs";
import { findOnPath, Unavailable } from "../../scripts/tools/cache.mjs";
import { manifest } from "../package/project.mjs";
import { freshClone } from "../package/sources.mjs";
import { run } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { readPage } from "./pages.mjs";

/** The reader's environment below turns scripts off, and the build is one. */
const BUILD_ON_PACK = ["npm pack", "npm pack --ignore-scripts=false"];

export class Tutorial {
  #home = scratch();
  #env;
  #blocks;
  #last;
  /** Where the reader is. It follows the page's `cd`. */
  folder = readersClone();
  /** Each `sh` block that has run, as `{ code, output }`, with the code as the page has it. */
  transcript = [];

  /** `substitutions` are `[text, replacement]` pairs for the page's blocks. Each must be of use. */
  constructor(name, { env, substitutions = [] }) {
    this.#env = { ...readerEnvironment(this.#home), ...env, PATH: withoutCheckout(env.PATH) };
    this.#blocks = readPage(`docs/tutorials/${name}.md`).blocks.map((block) => ({ ...block, original: block.code }));
    for (const [text, replacement] of [BUILD_ON_PACK, ...substitutions]) {
      const users = this.#blocks.filter(({ code }) => code.includes(text));
      assert.ok(users.length > 0, `${name}.md no longer has ${text}`);
      for (const block of users) block.code = block.code.replaceAll(text, () => replacement);
    }
  }

  /** Takes the blocks in order: all that are left, or those before the first that has the text `until`. */
  async follow({ until } = {}) {
    const end = until ? this.#blocks.findIndex(({ original }) => original.includes(until)) : this.#blocks.length;
    assert.notEqual(end, -1, `no block that is left has ${until}`);
    for (const block of this.#blocks.splice(0, end)) await this.#take(block);
  }

  /** Runs commands in the reader's shell, which keeps its folder and its exported variables. */
  async shell(commands) {
    const state = join(this.#home, "shell");
    const script = `exec 2>&1\ntrap 'env -0 > "${state}"' EXIT\n${commands}`;
    const options = { cwd: this.folder, env: this.#env };
    const { status, stdout } = await run("bash", ["-e", "-o", "pipefail", "-c", script], options);
    const variables = readFileSync(state, "utf8").matchAll(/([^=\0]+)=([^\0]*)\0/g);
    this.#env = Object.fromEntries([...variables].map(([, name, value]) => [name, value]));
    this.folder = this.#env.PWD;
    return { status, output: stdout };
  }

  async #take(block) {
    const place = `${block.path}:${block.line}`;
    const file = /^file=(\S+)$/.exec(block.info)?.[1];
    if (block.language === "sh") await this.#run(block, place);
    else if (block.language === "text") assertShows(this.#last, block.code, place);
    else if (!file) assert.fail(`${place}: the block is neither run nor saved`);
    else if (block.language === "diff") edit(join(this.folder, file), block.code, place);
    else writeFileSync(join(this.folder, file), block.code);
  }

  async #run({ code, original, info }, place) {
    const { status, output } = await this.shell(code);
    assert.equal(status !== 0, info === "fails", `${place}: exited with ${status}\n${code}\n${output}`);
    this.#last = output;
    this.transcript.push({ code: original, output });
  }
}

/** For `needs`, where a page runs `curl`. */
export function requireCurl() {
  if (!findOnPath("curl")) throw new Unavailable("needs curl");
}

/** The versions that the checkout pins, for packages that a page installs with none. */
export function pinned(...names) {
  return [names.join(" "), names.map((name) => `${name}@${manifest.devDependencies[name]}`).join(" ")];
}

/** Alone in its parent, where the page makes the project. It borrows this checkout's dependencies, to save time. */
function readersClone() {
  const clone = join(scratch(), "agent-constructs");
  renameSync(freshClone(), clone);
  symlinkSync(join(projectRoot, "node_modules"), join(clone, "node_modules"));
  return clone;
}

function readerEnvironment(home) {
  return {
    XDG_CACHE_HOME: join(home, "cache"),
    DOCKER_CONFIG: join(home, "docker"),
    // The reader answers `yes`.
    PULUMI_SKIP_CONFIRMATIONS: "true",
    // The install script of @pulumi/kubernetes would download a plugin.
    npm_config_ignore_scripts: "true",
    // `npx` must never fetch a package of our name.
    npm_config_yes: "false",
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
}

/** `npm test` puts this checkout's programs on PATH, and a reader has none of them. */
function withoutCheckout(path) {
  const folders = path.split(delimiter);
  return folders.filter((folder) => !folder.includes("node_modules")).join(delimiter);
}

function edit(path, diff, place) {
  const lines = diff.trimEnd().split("\n");
  const without = (sign) => lines.flatMap((line) => (line.startsWith(sign) ? [] : `${line.slice(1)}\n`)).join("");
  const parts = readFileSync(path, "utf8").split(without("+"));
  assert.equal(parts.length, 2, `${place}: the edit must fit in one place`);
  writeFileSync(path, parts.join(without("-")));
}

function assertShows(output, shown, place) {
  const remaining = linesOf(output);
  for (const line of linesOf(shown).filter((line) => line !== "…")) {
    const parts = line.split("…").map((part) => part.replace(/[^\w ]/g, "\\$&"));
    const index = remaining.findIndex((printed) => new RegExp(`^${parts.join(".*")}$`).test(printed));
    assert.notEqual(index, -1, `${place}: the output lacks "${line}":\n${output}`);
    remaining.splice(0, index + 1);
  }
}

/** Columns are as wide as their longest cell, so runs of spaces do not count. */
function linesOf(text) {
  const lines = text.split("\n").map((line) => line.trim().replace(/\s+/g, " "));
  return lines.filter((line) => line !== "");
}

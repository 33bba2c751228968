// The ways in which users get the package. All work on a copy, since other test files are using this checkout's lib/.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { projectRoot } from "../../scripts/project.mjs";
import { run } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";

/** Runs a program that must succeed, and gives its stdout. */
export async function succeeds(program, args, options) {
  const { status, stdout, stderr } = await run(program, args, options);
  assert.equal(status, 0, `${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** The working tree as a fresh clone would have it: nothing installed, nothing built. */
export function freshClone() {
  const clone = scratch();
  const ignored = [".git", ...readFileSync(join(projectRoot, ".gitignore"), "utf8").replaceAll("/", "").split(/\s+/)];
  for (const name of readdirSync(projectRoot).filter((name) => !ignored.includes(name))) {
    cpSync(join(projectRoot, name), join(clone, name), { recursive: true });
  }
  return clone;
}

/** The path of the tarball that `npm pack` makes in a clone. */
export async function pack(clone) {
  const name = await succeeds("npm", ["pack", "--silent"], { cwd: clone, env: { npm_config_prefer_offline: "true" } });
  return join(clone, name.trim());
}

/** A tarball, made quickly: the clone borrows this checkout's dependencies. */
export function tarball() {
  const clone = freshClone();
  symlinkSync(join(projectRoot, "node_modules"), join(clone, "node_modules"));
  return pack(clone);
}

/** The URL of a local repository that holds the working tree. */
export async function gitUrl() {
  const cwd = freshClone();
  const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "true" };
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  await succeeds("git", ["init", "--quiet"], { cwd, env });
  await succeeds("git", ["add", "--all"], { cwd, env });
  await succeeds("git", [...author, "commit", "--quiet", "--message=All"], { cwd, env });
  return `git+${pathToFileURL(cwd)}`;
}

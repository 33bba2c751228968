// Hosts whose programs are not GNU's: Debian's builds of BusyBox and uutils.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { findOnPath } from "../../scripts/tools/cache.mjs";
import { debianFolder } from "../../scripts/tools/debian.mjs";
import { needs, requireLinux } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { copy, dir, file, map, PACKAGE, packages } from "./suite/definitions.mjs";
import { localRig } from "./suite/rig.mjs";
import { TestHost } from "./suite/test-host.mjs";
import { tapped } from "./tap.mjs";

const OWNER = { kind: "stack", stack: "acme/infra/prod", token: "first" };

const busybox = () => join(debianFolder("busybox"), "bin/busybox");
const uutils = () => debianFolder("rust-coreutils");

/** A folder in which each name leads to the one program. */
function linksTo(program, names) {
  const bin = scratch();
  for (const name of names) symlinkSync(program, join(bin, name));
  return bin;
}

const withPath = (path) => (transport) => ({
  ...transport,
  open: (argv) => transport.open(["env", `PATH=${path}`, ...argv]),
});

/** Has a program note the arguments of each call, and then run. Gives the `wrap` for a host, and its `calls`. */
function noting(name) {
  const bin = scratch({ log: "" });
  const script = `#!/bin/sh\necho "$*" >>${bin}/log\nexec ${findOnPath(name)} "$@"\n`;
  writeFileSync(join(bin, name), script, { mode: 0o755 });
  const calls = () => readFileSync(join(bin, "log"), "utf8").split("\n").filter(Boolean);
  return { wrap: withPath(`${bin}:${process.env.PATH}`), calls };
}

const version = (number) => ({
  packages: packages(String(number), { path: "sh", args: ["-c", "echo made >made"] }),
  filesystem: { f: file(`text ${number}`), "map.d": map({ [number]: "x" }) },
  shared_filesystem: { bin: dir({ tool: copy(`${PACKAGE}/bin/tool`) }) },
});

describe("BusyBox", { ...needs(() => requireLinux() ?? busybox()), concurrency: 3 }, () => {
  test("is refused before anything is written, and is not taken for a host whose files are gone", async (t) => {
    const host = new TestHost(t, localRig);
    const applets = execFileSync(busybox(), ["--list"], { encoding: "utf8" }).trim().split("\n");
    const stack = host.as(OWNER, withPath(linksTo(busybox(), applets)));
    const refusal = { code: "missing-program", message: /cannot run "stat --printf".*GNU coreutils.*BusyBox/ };
    await assert.rejects(stack.apply("a", version(1)), { ...refusal, outcome: "unchanged" });
    assert.deepEqual(host.list(), []);

    await host.stack().apply("a", version(1));
    const before = host.snapshot("", { identity: true });
    await assert.rejects(stack.refresh("a", version(1)), refusal);
    await assert.rejects(stack.remove("a"), refusal);
    assert.deepEqual(host.snapshot("", { identity: true }), before);
  });

  test("is refused by the names of its programs, where the others are GNU's", async (t) => {
    const host = new TestHost(t, localRig);
    const stack = host.as(OWNER, withPath(`${linksTo(busybox(), ["rm", "sync"])}:${process.env.PATH}`));
    const refusal = { code: "missing-program", message: /cannot run "rm --one-file-system", "sync -d"\./ };
    await assert.rejects(stack.apply("a", version(1)), refusal);
    assert.deepEqual(host.list(), []);
    await host.stack().apply("a", version(1));
    await assert.rejects(stack.remove("a"), refusal);
  });

  test("as env alone is refused only for a variable that a shell cannot export", async (t) => {
    const host = new TestHost(t, localRig);
    const stack = host.as(OWNER, withPath(`${linksTo(busybox(), ["env"])}:${process.env.PATH}`));
    const verifying = (name) => stack.apply("a", version(1), {}, { verify: { path: "true", env: { [name]: "x" } } });
    await assert.rejects(verifying("a.b"), { code: "missing-program", message: /"a\.b" needs "env -S"/ });
    assert.deepEqual(host.list(), []);
    await verifying("a_b");
  });
});

test(
  "an old uutils, whose dd reads ahead, is refused and not waited for",
  needs(() => requireLinux() ?? uutils()),
  async (t) => {
    const host = new TestHost(t, localRig);
    const bin = linksTo(join(uutils(), "usr/bin/coreutils"), ["dd"]);
    const stack = host.as(OWNER, withPath(`${bin}:${process.env.PATH}`));
    await assert.rejects(stack.apply("a", version(1)), { code: "missing-program", message: /cannot run "dd / });
    assert.deepEqual(host.list(), []);
  },
);

test("sync always gets -d, without which uutils flushes the whole machine", needs(requireLinux), async (t) => {
  const host = new TestHost(t, localRig);
  const { wrap, calls } = noting("sync");
  const stack = host.as(OWNER, wrap);
  await stack.apply("a", version(1));
  await assert.rejects(stack.apply("a", version(2), {}, { verify: { path: "false" } }), { outcome: "rolled-back" });
  await stack.remove("a");
  assert.deepEqual(new Set(calls().map((call) => call.split(" ")[0])), new Set(["-d"]));
});

test("a package's files are not hashed again while they are unchanged", needs(requireLinux), async (t) => {
  const { wrap, calls } = noting("sha256sum");
  const stack = new TestHost(t, localRig).as(OWNER, wrap);
  await stack.apply("a", { packages: packages("1") });
  const earlier = calls().length;
  await stack.apply("a", { packages: packages("1") });
  const hashed = calls().slice(earlier).join("\n");
  assert.match(hashed, /ledger\.json/);
  assert.doesNotMatch(hashed, /bin\/tool/);
});

describe("sub-agents that are applied together", needs(requireLinux), () => {
  const deployment = { filesystem: { f: file("text") } };

  test("try the host's programs once", async (t) => {
    const { wrap, calls } = noting("ln");
    const stack = new TestHost(t, localRig).as(OWNER, wrap);
    await Promise.all(["a", "b", "c"].map((id) => stack.apply(id, deployment)));
    assert.deepEqual(calls(), ["-sT --version"]);
  });

  test("do not fail with the one whose session is cut while it tries them", async (t) => {
    const host = new TestHost(t, localRig);
    const { wrap, calls } = noting("ln");
    const cutAtTrial = (transport) =>
      tapped(wrap(transport), (bytes, stdin) => {
        if (bytes.toString().startsWith("probe ")) stdin.end();
        else if (stdin.writable) stdin.write(bytes);
      });
    await assert.rejects(host.as(OWNER, cutAtTrial).apply("a", deployment), /ended early/);
    await host.as(OWNER, wrap).apply("b", deployment);
    assert.deepEqual([host.read("filesystem/b/f"), calls()], ["text", ["-sT --version"]]);
  });
});

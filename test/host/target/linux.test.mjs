import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import fc from "fast-check";
import { LinuxTarget } from "#lib/host/target/linux/linux-target";
import { localTransport } from "#lib/host/transport/local";
import { findOnPath, Unavailable } from "../../../scripts/tools/cache.mjs";
import { waitFor } from "../../rigs/processes.mjs";
import { needs, requireLinux, requireRoot } from "../../rigs/requirements.mjs";
import { scratch } from "../../rigs/scratch.mjs";
import { isRunning } from "../suite/test-host.mjs";

const COREUTILS =
  "env dd uname stat readlink sha256sum cat realpath mkdir chmod sync cp mv rm rmdir ln timeout tail sleep";

/** A host that has only these programs, with `shell` as its sh. */
function hostWith(shell, ...more) {
  const bin = scratch();
  for (const name of [...COREUTILS.split(" "), ...more]) symlinkSync(findOnPath(name), join(bin, name));
  symlinkSync(findOnPath(shell), join(bin, "sh"));
  const local = localTransport();
  return { ...local, open: (argv) => local.open(["env", `PATH=${bin}`, ...argv]) };
}

async function open(t, transport, root = scratch()) {
  const target = await LinuxTarget.open(transport, root);
  t.after(() => target.close());
  return { target, root };
}

function requireShell(shell) {
  requireLinux();
  if (!findOnPath(shell)) throw new Unavailable(`needs ${shell}`);
}

const awkward = fc.string({ unit: fc.constantFrom(..."\n\r\t \\%$`'\"*?[-.;&|\x01\x1e\x1f\x7féāЁ€😀c0") });
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

for (const shell of ["dash", "bash"]) {
  describe(
    `a minimal host whose sh is ${shell}`,
    needs(() => requireShell(shell)),
    () => {
      const minimal = () => hostWith(shell, "flock");

      test("any name and any text arrive byte for byte, and are found again", async (t) => {
        const { target, root } = await open(t, minimal());
        const names = awkward.filter((name) => !["", ".", ".."].includes(name));
        const texts = fc
          .tuple(awkward, fc.constantFrom("", "\0", "\\c", "x".repeat(3000)), awkward)
          .map((parts) => parts.join(""));
        const samples = fc.sample(fc.tuple(names, texts), { seed: 1, numRuns: 600 });
        const files = [...new Map(samples)].map(([name, text]) => ({ name, text, mode: 0o600 }));
        const [from, directory] = [join(root, "stage"), join(root, "a dir\n")];
        await target.change([
          { op: "directories", paths: [from, directory] },
          { op: "write", directory: from, files: files.slice(20) },
          ...files.slice(0, 20).map((one) => ({ op: "write", directory: from, files: [one] })),
          { op: "place", from, directory, names: files.map(({ name }) => name), via: ".via" },
        ]);

        const found = await target.inspect(files.map(({ name }) => join(directory, name)));
        for (const { name, text } of files) {
          assert.equal(readFileSync(join(directory, name), "utf8"), text);
          assert.equal(found.get(join(directory, name)).digest, sha256(text));
        }
        assert.deepEqual((await target.list(directory)).sort(), files.map(({ name }) => name).sort());
      });

      test("a name that is not UTF-8 can be listed and removed", async (t) => {
        const { target, root } = await open(t, minimal());
        writeFileSync(Buffer.concat([Buffer.from(`${root}/caf`), Buffer.of(0xe9, 0xff)]), "");
        await target.change([{ op: "remove", directory: root, names: await target.list(root) }]);
        assert.deepEqual(readdirSync(root), []);
      });

      test("a link that is planted after we looked is not followed, and stops the changes after it", async (t) => {
        const { target, root } = await open(t, minimal());
        const victim = scratch({ "d/f": "precious" });
        symlinkSync(victim, join(root, "link"));
        const [from, directory] = [join(root, "stage"), join(root, "link/d")];
        await target.change([
          { op: "remove", directory, names: ["f"] },
          { op: "directories", paths: [from] },
          { op: "write", directory: from, files: [{ name: "f", text: "ours", mode: 0o600 }] },
        ]);
        for (const change of [
          { op: "place", from, directory, names: ["f"], via: ".via" },
          { op: "directories", paths: [join(directory, "new")] },
          { op: "mode", path: directory, mode: 0o777 },
          { op: "save", path: join(directory, "f"), text: "ours" },
        ]) {
          const after = { op: "directories", paths: [join(root, "after")] };
          await assert.rejects(target.change([change, after]), { code: "operation-failed", message: /symbolic link/ });
        }
        assert.deepEqual(
          [readdirSync(join(victim, "d")), readFileSync(join(victim, "d/f"), "utf8")],
          [["f"], "precious"],
        );
        assert.deepEqual(readdirSync(root).sort(), ["link", "stage"]);
      });

      for (const tar of [["tar"], []]) {
        test(`unpacks ${tar.length > 0 ? "with" : "without"} tar, and outlives an archive that goes wrong`, async (t) => {
          const { target, root } = await open(t, hostWith(shell, "flock", ...tar));
          const big = Buffer.alloc(9 << 20, "0123456789\n");
          const fileOf = (path, bytes) => ({
            kind: "file",
            path,
            mode: 0o750,
            size: bytes.length,
            content: [bytes.subarray(0, 5), bytes.subarray(5)],
          });
          async function* broken() {
            yield fileOf("first", big);
            throw new Error("the digest is wrong");
          }
          mkdirSync(join(root, "broken"));
          await assert.rejects(target.unpack(join(root, "broken"), broken()), /the digest is wrong/);

          await target.unpack(root, [
            { kind: "directory", path: "-d", mode: 0o755 },
            fileOf("-d/big", big),
            fileOf("empty", Buffer.alloc(0)),
            { kind: "symlink", path: "link", target: "-d/big" },
            { kind: "hardlink", path: "same", target: "-d/big" },
          ]);
          assert.ok(readFileSync(join(root, "same")).equals(big));
          assert.deepEqual(
            ["-d", "-d/big", "empty"].map((path) => lstatSync(join(root, path)).mode & 0o777),
            [0o755, 0o750, 0o750],
          );
          assert.equal(readlinkSync(join(root, "link")), "-d/big");
        });
      }

      test("a program gets its arguments and variables, and no lock, channel or command line has them", async (t) => {
        const { target, root } = await open(t, minimal());
        await target.lock("agent", join(root, "locked"), 0);
        const script = `printf '%s|' "$@" "$KEY" "$IFS_TOO"; cat; sleep 600 & echo $! >pid; cat /proc/$PPID/cmdline >parent`;
        const command = {
          path: "sh",
          args: ["-c", script, "sh", "", "--", "a\n*"],
          env: { KEY: "canary\n'$x'", IFS_TOO: " " },
        };
        const result = await target.execute({ command, directory: root, timeoutMs: 60_000, scratch: root });
        const pid = Number(readFileSync(join(root, "pid"), "utf8"));
        t.after(() => process.kill(pid));
        assert.deepEqual(result, { status: 0, output: "|--|a\n*|canary\n'$x'| |" });
        assert.doesNotMatch(readFileSync(join(root, "parent"), "utf8"), /canary/);
        await waitFor("its child", () => readFileSync(`/proc/${pid}/comm`, "utf8") === "sleep\n");
        // A shell can only name, and so close, the first ten.
        const held = new Set(
          readdirSync(`/proc/${pid}/fd`)
            .filter((fd) => fd < 10)
            .map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`)),
        );
        assert.deepEqual(held, new Set(["/dev/null", join(root, "stdout"), join(root, "stderr")]));

        const other = await open(t, minimal(), root);
        assert.equal(await other.target.lock("agent", join(root, "locked"), 0), false);
        await target.close();
        assert.equal(await other.target.lock("agent", join(root, "locked"), 0), true);
      });

      test("a program that runs out of time is ended, with its children", async (t) => {
        const { target, root } = await open(t, minimal());
        const command = { path: "sh", args: ["-c", "sleep 600 & echo $! >&2; wait"], env: {} };
        const { status, output } = await target.execute({ command, directory: root, timeoutMs: 1500, scratch: root });
        assert.equal(status, "timeout");
        await waitFor("the child's end", () => /^\d+\n$/.test(output) && !isRunning(Number(output)));
      });

      test("after a queued change that fails, the host only drops locks until the queue is awaited", async (t) => {
        const [{ target, root }, heard] = [await open(t, minimal()), []];
        const making = (name) => [{ op: "directories", paths: [join(root, name)] }];
        await target.lock("root", join(root, "locked"), 0);
        for (const name of ["first", "no/parent", "later"])
          await target.queue(making(name), (made) => heard.push(made));
        await target.unlock("root");
        const calls = [
          target.change(making("changed")),
          target.run({ script: 'mkdir "$1"', args: [join(root, "ran")] }),
          target.unpack(root, [{ kind: "directory", path: "unpacked", mode: 0o755 }]),
          target.list(root),
        ];
        await Promise.all(calls.map((call) => assert.rejects(call, /cannot make .*no\/parent/)));
        assert.equal(await (await open(t, minimal(), root)).target.lock("root", join(root, "locked"), 5000), true);

        await assert.rejects(target.awaitQueue(), /cannot make .*no\/parent/);
        assert.deepEqual(heard, [true, false, false]);
        assert.deepEqual((await target.list(root)).sort(), ["first", "locked"]);
        await target.run({ script: 'mkdir "$1"', args: [join(root, "ran")] });
        assert.deepEqual((await target.list(root)).sort(), ["first", "locked", "ran"]);
      });

      test("the last changes drop the lock, unless they or a queued one fail", async (t) => {
        const { target, root } = await open(t, minimal());
        const making = (name) => [{ op: "directories", paths: [join(root, name)] }];
        const other = (await open(t, minimal(), root)).target;
        const isFree = () => other.tryLock("agent", join(root, "locked"));
        await target.lock("agent", join(root, "locked"), 0);

        await assert.rejects(target.finish(making("no/parent")), /cannot make .*no\/parent/);
        await target.queue(making("no/queued"));
        await assert.rejects(target.finish([]), /cannot make .*no\/queued/);
        await assert.rejects(target.awaitQueue());
        await target.list(root);
        assert.equal(await isFree(), false);

        await target.finish(making("last"));
        assert.equal(await isFree(), true);
      });

      test("a file that is out of sight is not taken for a missing one", needs(requireRoot), async (t) => {
        const asNobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
        const local = localTransport();
        const { target, root } = await open(t, {
          ...local,
          open: (argv) => local.open([...asNobody, shell, ...argv.slice(1)]),
        });
        await assert.rejects(target.read(join(root, "a/b")), /Permission denied/);
        assert.equal(await target.read("/nonexistent/a/b"), undefined);
        await assert.rejects(target.list(scratch()), /Permission denied\nRun as root or with sudo/);
      });

      test("a file that cannot be looked up, as on a failed disk, is not taken for a missing one", async (t) => {
        const { target, root } = await open(t, minimal());
        await assert.rejects(target.read(join(root, "x".repeat(300), "ledger.json")), /File name too long/);
      });

      test("a missing program is named", async (t) => {
        const { target } = await open(t, hostWith(shell));
        await assert.rejects(target.facts(), { code: "missing-program", message: /flock/ });
      });
    },
  );
}

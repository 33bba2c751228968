// Runs first-boot scripts on one booted machine, each under a root of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, linkSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { AgentType } from "agent-constructs";
import { cloudInit } from "agent-constructs/host";
import { shellAgent } from "../host/accounts/machine-host.mjs";
import { copy, definitionOf, dir, file, map, OWN, PACKAGE } from "../host/suite/definitions.mjs";
import { certificates, fakeRegistry, reply, serve } from "../registry/fake-registry.mjs";
import { prepareCloudMachine, startCloudMachine } from "../rigs/cloud-init.mjs";
import { ACCOUNT, dockerRegistryProgram, startDockerRegistry } from "../rigs/docker-registry.mjs";
import { buildPackage, signingKey } from "../rigs/packages.mjs";
import { needs } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { NewRoot, userData } from "./machine.mjs";

const SECRET = "hunter2-s3cret";
const TOOL = "#!/bin/sh\necho tool\n";
/** The commands that run a script as on a machine that has only that program. */
const DOWNLOADERS = { curl: "PATH=/opt/curl sh", wget: "PATH=/opt/wget sh" };
/** Stands before each program there, and notes its command line. */
const NOTING = '#!/bin/sh\nprintf "%s\\n" "$0 $*" >>/run/command-lines\nexec "/usr/bin/${0##*/}" "$@"\n';

const prepare = () => [prepareCloudMachine(), dockerRegistryProgram()];
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const https = (url, bytes, more) => ({ download: { https: { version: "1", url, sha256: sha256(bytes), ...more } } });
const oci = { main: { download: { oci: { repository: "acme/tool", version: "1" } } } };

describe("first boot", { ...needs(prepare), concurrency: 3 }, () => {
  let machine;
  const commandLinesWith = async (text) => (await machine.shell(`grep -aF '${text}' /run/command-lines`)).stdout;
  const newRoot = (id) => new NewRoot(machine, id);

  before(async () => {
    machine = await startCloudMachine("#cloud-config\n{}\n");
    await newRoot("").write("/opt/note", NOTING);
    await machine.shell(`chmod +x /opt/note; mkdir /opt/curl; cd /opt/curl
      perl -e 'symlink "/opt/note", s|.*/||r for glob "/usr/bin/*"'; cp -a . ../wget; rm wget ../wget/curl`);
  });
  after(() => machine?.stop());

  test("leaves the files and the ledger that apply does", async (t) => {
    const tree = scratch({ "top/bin/tool": TOOL, 'top/a "b"\\é': "x", "top/private/key": "k", shallow: "left out" });
    chmodSync(join(tree, "top/bin/tool"), 0o4755);
    chmodSync(join(tree, "top/private/key"), 0o200);
    chmodSync(join(tree, "top/private"), 0o500);
    symlinkSync("./bin/tool", join(tree, "top/link"));
    linkSync(join(tree, "top/bin/tool"), join(tree, "top/hard"));
    const archive = execFileSync("tar", ["-cz", "."], { cwd: tree });
    const server = await serve(t, ({ url }, response) => reply(response, 200, url.endsWith("gz") ? archive : TOOL));
    const hook = `echo "$WORD" >${OWN}/from-hook; echo more >>bin/tool; touch added; chown daemon private`;
    const deployment = shellAgent({
      script: `printf 'healthy: true\\nstart_time_unix_nano: 1\\nstatus_time_unix_nano: %s\\n' "$(date +%s%N)" >"$1/health"`,
      run_as: { user: "whole", groups: ["adm"] },
      enable_file_logging: true,
      packages: {
        main: {
          ...https(`${server.url}/tool.tar.gz`, archive, { strip: 1 }),
          post_download_hook: { path: "/bin/sh", args: ["-c", hook], env: { WORD: "${nr-ac:host_id}", "a.b": "c" } },
        },
        single: https(`${server.url}/single`, TOOL),
      },
      reported_version_package: "main",
      filesystem: {
        "notify.sh": { ...file("$(touch /run/never) `x` \\n %s \x1e\x1f\0 é"), mode: "0750" },
        drop: { ...dir({}), mode: "1777" },
        mine: { ...dir({}), mode: "0700" },
        "conf.d": map({ one: "1", two: "2" }),
        tool: copy(`${PACKAGE}/bin/tool`),
      },
      shared_filesystem: { bin: dir({ tool: { ...copy(`${PACKAGE}/link`), mode: "0755" } }) },
      executable: { check: { args: ["-c", `test "$(id -un)" = whole && grep good ${OWN}/config`] } },
      health: {
        checks: [
          { kind: "File", path: `${OWN}/health` },
          { kind: "Exec", path: "test", args: ["-s", `${OWN}/from-hook`] },
        ],
      },
    });
    const bytes = join(scratch({ bytes: Buffer.from([0, 255, 10, 92, 30, 31, 248]) }), "bytes");
    const args = ["--plain-http", "--file", `raw=${bytes}`, "--unit-setting", "MemoryMax=512M", "--verify", "true"];
    const root = await newRoot("whole").prepare(deployment, args, ["--allow-secrets", "--max-bytes", "32000"]);
    const state = async () => {
      const { firstBoot: _, ...ledger } = await root.ledger();
      const listing = await root.host.there(`cd /srv/whole; find . -printf '%p %y %m %u:%g %l\\n' | sort`);
      return { ledger: JSON.parse(JSON.stringify(ledger, (key, part) => (key === "stamp" ? 0 : part))), listing };
    };

    await root.installs("bash");
    await root.assertAsApplied();
    const booted = await state();
    await root.host.ok("remove", "whole");
    assert.equal(await root.host.there("find /srv/whole /run/never -type f 2>/dev/null; rm -r /srv/whole"), "");
    await root.host.apply("whole", ...root.args);
    assert.deepEqual(booted, await state());
  });

  test("fills nr-file and host_id as the engine does", async () => {
    const texts = [
      ...["plain", "", "  padded\n", "on", "No", "~", "1_000", "0x1F", "1e3", "12:30", ".5", "-.INF", "2026-01-02"],
      ...["a: b", "a #b", "a:", "- a", "-a", "?", "[a", "@a", "'a'", ":a", "---\nkey: value\nlonger: line two"],
      ...['say "hi" \\n & \\\\', "tab\there\r\nnext", "$(id) `id` %s \\c", "\uFEFFpaß€😀\u{10FFFF}\u00A0", "é", "main"],
    ];
    const root = newRoot("filled");
    await machine.shell("mkdir /etc/filled");
    const writes = texts.map((text, index) => `echo ${Buffer.from(text).toString("base64")} | base64 -d >${index}`);
    await machine.shell(`cd /etc/filled; ${writes.join("; ")}`);
    const references = [...texts.keys()].map((index) => `\${nr-file:/etc/filled/${index}}`);
    const settings = { whole: references, joined: references.map((one) => `${one} \${nr-file:/etc/machine-id}`) };
    const indented = references.map((one) => one.replace("}", " | indent 4}"));
    const deployment = shellAgent({
      filesystem: {
        yaml: file("top:\n  ${nr-var:settings | indent 2}"),
        raw: file([...references, ...indented, "${nr-ac:host_id}", "${nr-env:GIVEN}"].join("|")),
      },
      executable: { env: Object.fromEntries(references.map((one, index) => [`V${index}`, one])) },
      health: { checks: [{ kind: "Exec", path: "true", args: references }] },
    });
    const type = JSON.parse(definitionOf({ platform: "linux" }, deployment).text);
    type.variables.settings = { description: "Settings", type: "yaml", required: true };
    const folder = scratch({ "type.yaml": JSON.stringify(type), "values.yaml": JSON.stringify({ settings }) });
    root.args = [join(folder, "type.yaml"), "--values", join(folder, "values.yaml"), "--env", `GIVEN=${SECRET}`];
    const flags = ["--script", "--allow-secrets", "--max-bytes", "32000"];
    await root.upload(await userData(...root.args, "--id", "filled", "--root", root.root, ...flags));
    await root.installs();
    await root.assertAsApplied();
    assert.match(await root.host.there(`cat ${root.own}/yaml`), /- plain\n.*- ""\n.*- padded\n.*- "on"\n/);
  });

  test("installs linked sub-agents, of which one reads its secret at boot", async () => {
    const root = newRoot("linked");
    await root.write("/etc/linked-key", `${SECRET}\n`);
    const typeOf = (deployment) => AgentType.fromYaml(definitionOf({ platform: "linux" }, deployment).text);
    const shared = (entries) => ({ shared_filesystem: { "integrations.d": dir(entries) } });
    const executable = { env: { KEY: "${nr-file:/etc/linked-key}", DIR: "${nr-sub:shared_filesystem_dir}" } };
    const deployments = {
      linked: shellAgent({ executable, ...shared({}), run_as: { user: "linked" } }),
      redis: { ...shared({ "redis.yml": file("redis") }), run_as: { user: "linked" } },
      mysql: shared({ "mysql.yml": file("mysql") }),
    };
    const agents = Object.entries(deployments).map(([agentId, one]) => ({
      agentId,
      type: typeOf(one),
      root: root.root,
    }));
    const warnings = [];
    const reporter = { progress() {}, warn: (line) => warnings.push(line) };
    await root.upload(await cloudInit(agents, { script: true, reporter }));
    assert.match(warnings.join(), /"linked" runs as linked, and cannot read the shared files of "mysql"/);
    await root.installs();
    for (const [id, deployment] of Object.entries(deployments)) {
      assert.deepEqual((await root.host.run("plan", id, deployment)).json.actions, [], id);
    }
    assert.ok(await root.host.may("linked", `grep redis ${root.root}/shared-filesystem/integrations.d/redis.yml`));
  });

  for (const [program, shell] of Object.entries(DOWNLOADERS)) {
    test(`${program} gets an anonymous token, follows a redirect without it, and tries again`, async (t) => {
      const key = signingKey();
      const { location } = await buildPackage({ repository: "acme/tool", version: "1", files: { tool: TOOL }, key });
      const storage = await fakeRegistry(t, location);
      let faults = [];
      const registry = await fakeRegistry(t, location, {
        intercept({ url, headers }, response) {
          if (url.startsWith("/token?")) return reply(response, 200, { access_token: "granted", expires_in: 60 });
          const challenge = { "www-authenticate": `Bearer realm="${registry.url}/token",service="rig"` };
          if (headers.authorization !== "Bearer granted") return reply(response, 401, "", challenge);
          if (!url.includes("/blobs/")) return false;
          if (faults.length > 0) return faults.shift()(response);
          return reply(response, 307, "", { location: url.includes("?") ? storage.url + url : `${url}?a=1&b=2` });
        },
      });
      const keyFile = join(scratch({ key: key.jwks }), "key");
      const port = Number(new URL(storage.url).port);
      const checks = [
        {
          kind: "Http",
          host: "127.0.0.1",
          port,
          path: "/up",
          headers: { "x-word": 'a "b"' },
          healthy_status_codes: [404],
        },
        { kind: "Tcp", host: "127.0.0.1", port },
      ];
      const deployment = { packages: oci, health: { checks } };
      const root = await newRoot(program).prepare(deployment, [...registry.flags, "--public-key", keyFile]);
      storage.requests.length = 0;
      faults = [
        (response) => reply(response, 503),
        (response) => response.writeHead(200, { "content-length": 99 }).write("cut", () => response.destroy()) || true,
      ];
      await root.installs(shell);
      assert.deepEqual(faults, []);
      const [download, health] = storage.requests;
      assert.match(download.headers["user-agent"], new RegExp(`^${program}/`, "i"));
      assert.deepEqual([download.headers.authorization, health.headers["x-word"]], [undefined, 'a "b"']);
      assert.equal((await root.assertAsApplied()).packages.main.signed, true);
    });

    test(`${program} logs in to a real registry behind a private CA`, async (t) => {
      const { caFile, certFile, keyFile } = certificates();
      const { host, stop } = await startDockerRegistry({ certFile, keyFile });
      t.after(stop);
      const registry = { ...ACCOUNT, caFile };
      await buildPackage({ location: host, repository: "acme/tool", version: "1", files: { tool: TOOL }, registry });
      const password = join(scratch({ password: ACCOUNT.password }), "password");
      const login = ["--registry-username", ACCOUNT.username, "--registry-password-file", password];
      const args = ["--registry", host, "--registry-ca", caFile, ...login];
      const root = await newRoot(`private-${program}`).prepare({ packages: oci }, args, ["--allow-secrets"]);
      await root.installs(shell);
      assert.notEqual(await commandLinesWith(`${root.root}/.agent-constructs`), "");
      assert.equal(await commandLinesWith(btoa(`${ACCOUNT.username}:${ACCOUNT.password}`)), "");
      await root.assertAsApplied();
    });

    test(`${program} names a missing file and a wrong digest, and a later run works`, async (t) => {
      let answer = [200, TOOL];
      const server = await serve(t, (_, response) => reply(response, ...answer));
      const packages = { main: https(`${server.url}/tool?key=${SECRET}`, TOOL) };
      const root = await newRoot(`flaky-${program}`).prepare({ packages }, ["--plain-http"], ["--allow-secrets"]);
      answer = [404];
      const log = await root.fails(/error: cannot download http:.*\/tool: the server answered 404/, shell);
      assert.deepEqual([log.includes(SECRET), await commandLinesWith(SECRET)], [false, ""]);
      answer = [200, "#!/bin/sh\nother"];
      await root.fails(new RegExp(`has the digest sha256:\\w+, but sha256:${sha256(TOOL)} is pinned`), shell);
      answer = [200, TOOL];
      await root.installs(shell);
      await root.assertAsApplied();
    });
  }

  test("keeps to TLS, and leaves a failed install in place if it is told to", async (t) => {
    const { caFile, tls } = certificates();
    const plain = await serve(t, (_, response) => reply(response, 200, TOOL));
    let answer = [200, TOOL];
    const server = await serve(t, ({ url }, response) => reply(response, ...(url === "/tool" ? answer : [500])), tls);
    const port = Number(new URL(server.url).port);
    const check = { kind: "Http", scheme: "https", host: "127.0.0.1", port, path: "/up", ca_file: `${OWN}/ca.pem` };
    const deployment = {
      packages: { main: https(`${server.url}/tool`, TOOL) },
      filesystem: { "ca.pem": file(readFileSync(caFile, "utf8")) },
      health: { checks: [check] },
    };
    const flags = ["--no-rollback", "--health-timeout", "1s"];
    const root = await newRoot("kept").prepare(deployment, ["--registry-ca", caFile], flags);
    answer = [302, "", { location: `${plain.url}/tool` }];
    await root.fails(/it redirects from HTTPS to HTTP/);
    assert.deepEqual(plain.requests, []);

    answer = [200, TOOL];
    const { status, log } = await root.boot();
    assert.equal(status, 1);
    assert.match(log, /it is not healthy: Http check: GET https:.*\/up answered 500/);
    assert.deepEqual((await root.host.status("kept")).drift[0], { kind: "interrupted", subject: "kept" });
    await root.host.ok("remove", "kept");
    assert.equal(await root.host.there(`find ${root.root} -type f 2>/dev/null`), "");
  });

  test("a failing hook, check, verify or reference is rolled back, with its words and no secret", async (t) => {
    const server = await serve(t, (_, response) => reply(response, 200, TOOL));
    const root = newRoot("failing");
    const failing = {
      path: "/bin/sh",
      args: ["-c", 'echo "refused $READ and $GIVEN." >&2; exit 3'],
      env: { READ: "${nr-file:/etc/failing-key}", GIVEN: "${nr-env:GIVEN}" },
    };
    const prepared = (deployment, ...args) =>
      root.prepare(deployment, ["--plain-http", "--env", "GIVEN=given-word", ...args], ["--allow-secrets"]);
    const said = "exited with status 3\n  refused \\[secret\\] and \\[secret\\]\\.";

    await prepared({ packages: { main: { ...https(`${server.url}/tool`, TOOL), post_download_hook: failing } } });
    await root.fails(/nr-file:\/etc\/failing-key}: this machine has no such file/);
    await root.write("/etc/failing-key", Buffer.from([65, 0, 255]));
    await root.fails(/it must be UTF-8 text/);
    await root.write("/etc/failing-key", SECRET);
    await root.fails(new RegExp(`the hook of package main ${said}`), DOWNLOADERS.curl);
    assert.equal((await commandLinesWith(SECRET)) + (await commandLinesWith("given-word")), "");
    await prepared(shellAgent({ executable: { check: failing } }));
    await root.fails(new RegExp(`the check of main ${said}`));
    await prepared({ filesystem: { config: file("x") } }, "--verify", "false");
    await root.fails(/verify exited with status 1/);
  });

  test("replaces a service, and gives it back if the agent is not healthy, or is removed", async () => {
    const root = newRoot("replacer");
    const unit = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n";
    await root.write("/etc/systemd/system/old.service", unit);
    await machine.shell("systemctl enable --now old");
    const old = () => root.host.there("systemctl is-enabled old; systemctl is-active old");
    const args = ["--replaces", "old"];

    await root.prepare(shellAgent({ config: "a bad day" }), args);
    await root.fails(/it is not healthy: .*replacer.* is failed\n {2}Last lines of [\s\S]*a bad day/);
    assert.equal(await old(), "enabled\nactive");
    await root.prepare(shellAgent(), args);
    await root.installs();
    assert.equal(await old(), "disabled\ninactive");
    await root.assertAsApplied();
    await root.host.ok("remove", root.id);
    assert.equal(await old(), "enabled\nactive");
  });

  test("a list of steps that cannot be written out is a failure", async () => {
    const root = await newRoot("full").prepare({ filesystem: { config: file("x") } });
    const grep = '#!/bin/sh\ncase $2 in *.install*) echo "write error" >&2; exit 2 ;; esac\nexec /usr/bin/grep "$@"\n';
    await machine.shell("mkdir /opt/full");
    await root.write("/opt/full/grep", grep);
    await machine.shell("chmod +x /opt/full/grep");
    await root.fails(/error: write error/, "PATH=/opt/full:$PATH sh");
  });

  for (const [id, carryOn] of [
    ["rerun", (root) => root.installs()],
    ["applied", (root) => root.host.apply(root.id, ...root.args)],
  ]) {
    test(`a run that is killed is ${id} later, and the agent's data stays`, async (t) => {
      const server = await serve(t, (_, response) => reply(response, 200, TOOL));
      const packages = { main: https(`${server.url}/tool`, TOOL) };
      const health = { checks: [{ kind: "Exec", path: "test", args: ["-e", `/srv/${id}/ready`] }] };
      const deployment = shellAgent({ packages, health, run_as: { user: id } });
      const root = await newRoot(id).prepare(deployment, ["--plain-http"], ["--health-timeout", "10m"]);
      await machine.shell(`systemd-run --unit=boot-${id} sh ${root.script}`);
      // Scripts take turns on a machine, so this one may first wait for those of other tests.
      const started = `until test -s ${root.own}/starts; do systemctl is-active -q boot-${id} || exit; sleep 0.2; done`;
      assert.equal((await machine.shell(started)).status, 0);
      await machine.shell(`systemctl kill --signal=KILL boot-${id}; touch /srv/${id}/ready`);
      assert.deepEqual((await root.host.status(id)).drift, [{ kind: "interrupted", subject: id }]);
      await carryOn(root);
      await root.assertAsApplied();
      assert.equal(await root.host.there(`cat ${root.own}/starts`), "started\nstarted");
    });
  }

  test("refuses a machine that is not new, or does not fit, and touches nothing", async (t) => {
    const root = newRoot("used");
    const refuses = async (cause, shell) => {
      const earlier = await root.snapshot();
      const { status, log } = await root.boot(shell);
      assert.equal(status, 1, log);
      assert.match(log, cause);
      assert.equal(await root.snapshot(), earlier);
    };
    const deployment = { filesystem: { config: file("new") } };
    const server = await serve(t, (_, response) => reply(response, 200, TOOL));
    const packages = { main: https(`${server.url}/tool`, TOOL) };

    await root.prepare({ packages }, ["--plain-http"], ["--architecture", "riscv64"]);
    await refuses(/this machine is \w+, and the packages are for riscv64/);
    await machine.shell("cp -a /opt/curl /opt/bare; rm /opt/bare/bash");
    await root.prepare({
      health: { checks: [{ kind: "Tcp", host: "127.0.0.1", port: Number(new URL(server.url).port) }] },
    });
    await refuses(/this machine has no bash/, "PATH=/opt/bare sh");
    await root.prepare(deployment, ["--requires", "/opt/absent"]);
    await refuses(/it requires \/opt\/absent/);
    await root.prepare(deployment);
    await machine.shell(`mkdir -p ${root.own} && echo precious >${root.own}/data`);
    await refuses(/this machine is not new: it has .*filesystem\/used\. Nothing was changed/);
    await root.host.apply("used", { filesystem: { config: file("old") } });
    await refuses(/it has .*ledger\.json/);
    await root.host.apply("other", deployment);
    await refuses(/it has the sub-agent other/);
  });
});

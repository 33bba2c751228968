// What is decided where the program runs: the form, the size, and all that is refused.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gunzipSync } from "node:zlib";
import pulumi from "@pulumi/pulumi";
import { AgentType, renderHost, Secret } from "agent-constructs";
import { cloudInit } from "agent-constructs/host";
import { HostAgent, cloudInit as inPulumi } from "agent-constructs/pulumi";
import { parse } from "yaml";
import { entries, requiredValues } from "../catalog/entries.mjs";
import { shellAgent } from "../host/accounts/machine-host.mjs";
import { copy, definitionOf, file, OWN } from "../host/suite/definitions.mjs";
import { register } from "../provider/in-process.mjs";
import { fakeRegistry, reply, serve, withEnv } from "../registry/fake-registry.mjs";
import { buildPackage, signingKey } from "../rigs/packages.mjs";
import { cli, run } from "../rigs/processes.mjs";
import { needs, requireLinux } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { typeArguments, userData } from "./machine.mjs";

const SECRET = "hunter2-s3cret";
const SMALL = { filesystem: { config: file("x") } };
const reporter = { progress() {}, warn() {} };
const oci = { main: { download: { oci: { repository: "acme/tool", version: "1" } } } };

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const typeOf = (deployment, platform = "linux") => AgentType.fromYaml(definitionOf({ platform }, deployment).text);
const agentOf = (deployment, more) => ({ type: typeOf(deployment), agentId: "probe", ...more });
const local = (more) => ({ plainHttp: true, cacheDirectory: scratch(), lockFile: false, ...more });
const script = (agents, options) => cloudInit(agents, { script: true, reporter, ...options });

/** What the machine gets: the script's last line would run it. */
function unpacked(text) {
  const input = text.replace(/ \| sh -c .*\n$/, "\n");
  assert.notEqual(input, text);
  return execFileSync("sh", { input, encoding: "utf8", stdio: "pipe" });
}

function refused(promise, code, message) {
  return assert.rejects(promise, (error) => {
    assert.equal(error.diagnostics?.[0].code ?? error.code, code, error.message);
    assert.match(error.message, message);
    assert.ok(!error.message.includes(SECRET));
    return true;
  });
}

async function published(t, options) {
  const { location } = await buildPackage({ repository: "acme/tool", version: "1", files: { tool: "x" }, ...options });
  return fakeRegistry(t, location, options);
}

describe("user data", needs(requireLinux), () => {
  test("every host type of the catalogue fits EC2, for two architectures", async (t) => {
    const archives = ["amd64", "arm64"].map((name) => [
      name,
      execFileSync("tar", ["-cz", "top"], { cwd: scratch({ "top/program": name }) }),
    ]);
    const files = new Map();
    const server = await serve(t, ({ url }, response) => {
      const sums = [...files].map(([name, bytes]) => `${sha256(bytes)}  ${name}\n`).join("");
      reply(response, 200, files.get(url.split("/").at(-1)) ?? sums);
    });
    const hostTypes = entries.filter(({ type }) => type.platform === "linux");
    assert.ok(hostTypes.length >= 10);
    for (const { name, type, variables } of hostTypes) {
      const mirror = variables.find(({ path }) => path === "mirror").default.replace("https://github.com", server.url);
      const values = { ...requiredValues(variables), mirror };
      const [{ url }] = Object.values(renderHost(type, { agentId: name, values }).plan.packages);
      for (const [architecture, bytes] of archives)
        files.set(url.split("/").at(-1).replace("{arch}", architecture), bytes);

      const fits = async (encoding, more) => {
        const agent = { type, agentId: name, values: { ...values, ...more }, registry: local() };
        const isText = encoding === "text";
        const bytes = Buffer.from(await cloudInit(agent, { encoding }), isText ? "utf8" : "base64");
        t.diagnostic(`${name} takes ${bytes.length} bytes as ${encoding}`);
        assert.ok(bytes.length <= 16_384);
        return unpacked(parse(String(isText ? bytes : gunzipSync(bytes))).write_files[0].content);
      };
      const steps = await fits("text");
      for (const [, bytes] of archives) assert.ok(steps.includes(sha256(bytes)), name);
      const database = /^(redis|mysql|postgres)-/.exec(name)?.[1];
      if (!database) continue;
      assert.match(await fits("base64", { [database]: { password: "${nr-file:/etc/key}" } }), /\/etc\/key/);
    }
  });

  test("the command line and the function give the same bytes, every time", async () => {
    const deployment = shellAgent();
    const printed = await userData(...typeArguments(deployment), "--id", "probe");
    assert.equal(await cloudInit(agentOf(deployment)), printed);
    const json = await userData(
      ...typeArguments(deployment),
      "--id",
      "probe",
      "--encoding",
      "base64",
      "--format",
      "json",
    );
    const { userData: encoded, holdsSecret } = JSON.parse(json);
    assert.deepEqual([gunzipSync(Buffer.from(encoded, "base64")).toString(), holdsSecret], [printed, false]);
    assert.equal(parse(printed).write_files[0].content, await script(agentOf(deployment)));
    assert.doesNotMatch(printed, /[$%{]\{/);
  });

  test("a script that was damaged on its way runs nothing", async () => {
    const damaged = (await script(agentOf(SMALL))).replace(/(%s '.{3000}).{4}/, "$1");
    assert.throws(() => unpacked(damaged), { status: 1, stdout: "" });
  });

  test("too much is an error, up to a limit that can be raised", async () => {
    const noise = Array.from({ length: 300 }, (_, index) => sha256(`${index}`)).join("\n");
    const deployment = shellAgent({ config: noise });
    const { status, stdout, stderr } = await cli(["cloud-init", ...typeArguments(deployment), "--id", "probe"]);
    assert.deepEqual([status, stdout], [1, ""]);
    const [, size] = /user-data-too-large: the user data takes (\d+) bytes, and the limit is 16384/.exec(stderr);
    assert.equal((await userData(...typeArguments(deployment), "--id", "probe", "--max-bytes", size)).length, +size);
    await refused(cloudInit(agentOf(deployment), { maxBytes: size - 1 }), "user-data-too-large", /--max-bytes/);
  });

  test("the user's cloud-config keeps its spelling, and its commands come first", async () => {
    const cloudConfig = "#cloud-config\n# mine\nssh_pwauth: no\nbootcmd: [[chmod, 0644, x]]\nruncmd: [first]\n";
    const text = await cloudInit(agentOf(SMALL), { cloudConfig });
    assert.match(text, /^#cloud-config\n# mine\nssh_pwauth: no\nbootcmd: .*chmod, 0644, x/);
    assert.deepEqual([parse(text).runcmd.length, parse(text).runcmd[0]], [2, "first"]);
    const bytes = await cloudInit(agentOf(SMALL), { cloudConfig: "write_files: [{ content: !!binary /wCA }]\n" });
    assert.deepEqual(parse(bytes).write_files[0].content, Buffer.of(0xff, 0, 0x80));
    const empty = await cloudInit(agentOf(SMALL), { cloudConfig: "runcmd:\n# - later\nwrite_files:\n" });
    assert.deepEqual(parse(empty).runcmd, ["sh /var/lib/cloud/agent-constructs-probe.sh"]);
    for (const [wrong, cause] of [
      [`#cloud-config\na: 1\n${SECRET}: [\n`, /is not valid YAML, at line [34]/],
      ["#!/bin/sh\n", /must be a plain #cloud-config document/],
      ["## template: jinja\n#cloud-config\n", /must be a plain #cloud-config document/],
      ["- a", /must hold a map/],
      ["runcmd: a", /has a runcmd that is not a list/],
    ]) {
      await refused(cloudInit(agentOf(SMALL), { cloudConfig: wrong }), "invalid-setting", cause);
    }
  });

  test("cloud-init learns of a failure of the install, and of the user's last command", async () => {
    for (const [own, install, expected] of [
      [0, 0, 0],
      [3, 0, 3],
      [0, 1, 1],
    ]) {
      const { runcmd } = parse(await cloudInit(agentOf(SMALL), { cloudConfig: `runcmd: ["(exit ${own})"]` }));
      const input = [`sh() { echo "$1"; return ${install}; }`, ...runcmd].join("\n");
      const { status, stdout } = await run("sh", [], { input });
      assert.deepEqual([status, stdout], [expected, "/var/lib/cloud/agent-constructs-probe.sh\n"]);
    }
  });

  test("a secret is refused by its place, unless it is allowed", async (t) => {
    const vault = await serve(t, (_, response) => reply(response, 200, { data: { data: { key: SECRET } } }));
    const sources = { main: { url: vault.url, token: "vault-token" } };
    const holding = (text, more) => agentOf({ filesystem: { key: file(text) } }, more);
    for (const [agent, place] of [
      [holding("${nr-env:KEY}", { env: { KEY: SECRET } }), /"probe": files .*probe\/key/],
      [agentOf(SMALL, { files: { key: new Secret(SECRET) } }), /"probe": files .*probe\/key/],
      [holding("${nr-vault:main:kv:app:key}", { vault: { sources } }), /"probe": nr-vault:main:kv:app:key/],
    ]) {
      await refused(script(agent), "secret-in-user-data", place);
      const steps = unpacked(await script(agent, { allowSecrets: true }));
      assert.deepEqual([steps.includes(SECRET), steps.includes("vault-token")], [true, false]);
    }
    assert.equal(vault.requests.length, 1);
  });

  test("credentials go along only if the registry wants them, and Docker's never", async (t) => {
    const login = Buffer.from(`ci:${SECRET}`).toString("base64");
    const credentials = { username: "ci", password: SECRET };
    const from = ({ options }, more) => agentOf({ packages: oci }, { registry: local({ ...options, ...more }) });
    assert.ok(!unpacked(await script(from(await published(t), credentials))).includes(login));

    const closed = await published(t, {
      intercept: ({ headers }, response) =>
        headers.authorization !== `Basic ${login}` && reply(response, 401, "", { "www-authenticate": "Basic" }),
    });
    await refused(script(from(closed, credentials)), "secret-in-user-data", /the credentials for the package main/);
    assert.ok(unpacked(await script(from(closed, credentials), { allowSecrets: true })).includes(login));
    const docker = scratch({ "config.json": JSON.stringify({ auths: { [closed.host]: { auth: login } } }) });
    withEnv(t, { DOCKER_CONFIG: docker });
    await refused(script(from(closed), { allowSecrets: true }), "registry-denied", /Docker's are never passed on/);
  });

  test("packages are verified here, for each architecture", async (t) => {
    const { options } = await published(t, { key: signingKey(), platforms: ["linux/arm64"] });
    const from = (more) => agentOf({ packages: oci }, { registry: local({ ...options, ...more }) });
    await refused(script(from({ publicKeys: [signingKey().jwks] })), "signature-invalid", /acme\/tool/);
    await refused(script(from(), { architectures: ["amd64", "arm64"] }), "platform-not-found", /linux\/amd64/);
    const [named, asUname] = ["arm64", "aarch64"].map((name) => script(from(), { architectures: [name] }));
    assert.equal(await asUname, await named);
    const listed = await cli(["cloud-init", ...typeArguments(SMALL), "--id", "probe", "--architecture", "amd64,arm64"]);
    assert.deepEqual([listed.status, /must be one name/.test(listed.stderr)], [2, true]);
    const warnings = [];
    const steps = unpacked(await script(from(), { reporter: { ...reporter, warn: (line) => warnings.push(line) } }));
    assert.deepEqual([steps.includes("aarch64"), steps.includes("x86_64")], [true, false]);
    assert.match(warnings.join("\n"), /leaves out an architecture: .* no build for linux\/amd64/);

    const cwd = scratch();
    const unsafe = execFileSync("sh", ["-c", "ln -s /etc link && tar -cz link"], { cwd });
    const zip = Buffer.concat([Buffer.from("PK\x05\x06"), Buffer.alloc(18)]);
    const server = await serve(t, ({ url }, response) => reply(response, 200, url.endsWith("zip") ? zip : unsafe));
    const https = (name, bytes) => {
      const download = { https: { version: "1", url: `${server.url}/${name}`, sha256: sha256(bytes) } };
      return agentOf({ packages: { main: { download } } }, { registry: local() });
    };
    await refused(script(https("a.tgz", unsafe)), "archive-unsafe", /is a link to "\/etc"/);
    await refused(script(https("a.tgz", "other")), "digest-mismatch", /the definition has/);
    await refused(script(https("a.zip", zip)), "unsupported-at-boot", /a\.zip 1, which is a zip archive/);
  });

  test("a file that a registry mirrors is downloaded from there", async (t) => {
    const vendor = await serve(t, (_, response) => reply(response, 200, "program"));
    const download = { https: { version: "1", url: `${vendor.url}/tool`, sha256: sha256("program") } };
    const deployment = { packages: { main: { download } } };
    const [type] = typeArguments(deployment);
    const folder = join(scratch(), "mirror");
    const mirrored = await cli(["mirror", type, "--to", folder, "--plain-http"]);
    assert.equal(mirrored.status, 0, mirrored.stderr);
    const { options, url } = await fakeRegistry(t, folder);
    const steps = unpacked(await script(agentOf(deployment, { registry: local(options) })));
    assert.deepEqual([steps.includes(`${url}/v2/downloads/blobs/`), steps.includes(vendor.url)], [true, false]);
  });

  test("what a machine cannot do for itself is refused", async () => {
    const { location } = await buildPackage({ repository: "acme/tool", version: "1", files: { tool: "x" } });
    const named = { kind: "Http", scheme: "https", port: 443, path: "/", server_name: "agent.test" };
    const shared = (agentId) => agentOf({ shared_filesystem: { one: file("1") } }, { agentId });
    const replacing = (agentId) => agentOf(shellAgent(), { agentId, replaces: ["old"] });
    const planted = { run_as: { user: "probe" }, filesystem: { a: file("${nr-file:/srv/filesystem/other/key}") } };
    for (const [agents, code, cause] of [
      [{ type: typeOf(SMALL, "windows"), agentId: "probe" }, "unsupported-at-boot", /a type for windows/],
      [agentOf(SMALL, { supervisor: "standalone" }), "unsupported-at-boot", /the supervisor standalone/],
      [
        agentOf(SMALL, { unitSettings: { After: ["a.service cloud-final.service"] } }),
        "unsupported-at-boot",
        /After=cloud/,
      ],
      [agentOf({ packages: oci }, { registry: { location } }), "unsupported-at-boot", /a registry that is a folder/],
      [agentOf({ filesystem: { a: copy(`${OWN}/b`) } }), "unsupported-at-boot", /the copy of .*probe\/b/],
      [agentOf({ health: { checks: [named] } }), "unsupported-at-boot", /server_name.*--no-wait/],
      [agentOf(planted, { root: "/srv" }), "unresolved-reference", /could put a link there/],
      [[shared("a"), shared("b")], "shared-path-taken", /"a" cannot have the shared path .*"b" has it/],
      [[replacing("a"), replacing("b")], "service-taken", /"a" and "b" both replace old\.service/],
      [[shared("a"), shared("a")], "duplicate-agent", /same id/],
      [[agentOf(SMALL), agentOf(SMALL, { root: "/srv" })], "duplicate-agent", /"probe"/],
      [[], "invalid-setting", /at least one sub-agent/],
      [agentOf(SMALL, { connection: { host: "web" } }), "invalid-setting", /takes no connection/],
    ]) {
      await refused(script(agents), code, cause);
    }
    await refused(script(agentOf(SMALL), { allowSecret: true }), "invalid-setting", /did you mean "allowSecrets"/);
    await refused(script(agentOf(SMALL), { cloudConfig: "" }), "invalid-setting", /give only one of them/);
    assert.match(await script(agentOf({ health: { checks: [named] } }), { wait: false }), /^#!\/bin\/sh/);
  });
});

describe("user data in Pulumi", needs(requireLinux), () => {
  const type = typeOf({ filesystem: { key: file("${nr-env:KEY}") } });
  const generated = Object.assign(class extends HostAgent {}, { type });

  /** What a machine's resource is sent, with the names of what it depends on. */
  async function sent(argsOf, options) {
    const program = () => {
      const other = new pulumi.CustomResource("test:index:Other", "other", { later: undefined });
      return new pulumi.CustomResource("test:index:Vm", "vm", { userData: inPulumi(...argsOf(other)) });
    };
    const { vm } = await register(program, options);
    return { text: vm.inputs.userData, isSecret: vm.sent.userData !== vm.inputs.userData, after: vm.dependencies };
  }

  test("takes a generated class and Outputs, and is no secret unless it holds one", async () => {
    const open = await sent((other) => [{ probe: { type: generated, env: { KEY: other.id } } }, { script: true }]);
    assert.deepEqual([open.isSecret, open.after], [false, ["other"]]);
    assert.match(unpacked(open.text), /filesystem\/probe\/key/);

    const options = { script: true, allowSecrets: true };
    const shut = await sent(() => [{ probe: { type, env: { KEY: pulumi.secret(SECRET) } } }, options]);
    assert.deepEqual([shut.isSecret, unpacked(shut.text).includes(SECRET)], [true, true]);
    const registry = pulumi.secret({ username: "ci", password: SECRET });
    assert.equal((await sent(() => [{ probe: { type, env: { KEY: "a" }, registry } }, options])).isSecret, false);
  });

  test("is unknown in a preview while a value is", async () => {
    const { text } = await sent((other) => [{ probe: { type, env: { KEY: other.later } } }], { preview: true });
    assert.equal(text, pulumi.runtime.unknownValue);
  });
});

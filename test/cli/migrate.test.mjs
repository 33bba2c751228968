import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { definition } from "../codegen/definitions.mjs";
import { fixtures, migrate, sampleHost, snapshot } from "../migrate/sample.mjs";
import { cli } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";

const MAIN = "local-data/agent-control/local_config.yaml";
const variables = "variables: {config: {description: Any., type: yaml}}\n";
const newFolder = () => join(scratch(), "agents");

/** A configuration folder with the one sub-agent `a`, whose type is its own. */
function installation(values, { platform, settings = "", files } = {}) {
  return scratch({
    [MAIN]: `agents: {a: {agent_type: "acme/a:1.0.0"}}\n${settings}`,
    "local-data/a/local_config.yaml": values,
    "dynamic-agent-types/a.yaml": definition("acme/a:1.0.0", { platform, rest: variables }),
    ...files,
  });
}

async function fails(args, message, options) {
  const target = args.includes("--target") ? [] : ["--target", "pulumi"];
  const { status, stdout, stderr } = await cli(["migrate", ...target, ...args], options);
  assert.equal(status, 1, stderr);
  assert.match(stderr, message);
  assert.doesNotMatch(stdout + stderr, /canary/);
}

test("a host's installation becomes a project with no secret in it, and is left as it was", async () => {
  const { disk, folder } = await sampleHost();
  const before = snapshot(disk);
  const out = newFolder();
  const result = JSON.parse(await migrate(folder, "pulumi", out, ["--format", "json"]));
  const project = snapshot(out);
  assert.deepEqual(snapshot(disk), before);
  assert.doesNotMatch(JSON.stringify(project), /canary/);

  assert.deepEqual(
    result.agents.map(({ id }) => id),
    ["nr-infra", "redis", "mysql"],
  );
  assert.match(result.notCarriedOver.join("\n"), /local-data\/retired.*\n.*"fleet_control".*\n.*sub-agent lost: /);
  assert.match(result.notes.join("\n"), /mysql has the values that the fleet service pushed.*"port"/);
  assert.deepEqual(
    result.settings.filter(({ found }) => !found).map(({ name }) => name),
    ["redisHost"],
  );
  assert.match(project["README.md"], /disable --now newrelic-agent-control[\s\S]*adopt true\n +pulumi up/);
  assert.match(
    project["values/nr-infra.yaml"],
    /token_lifetime: 86400\n[\s\S]*umask: 0644\n {2}release: 1\.10\n {2}verbose: off\n/,
  );
  assert.match(project["index.ts"], /username: "robot",\n +password: config\.requireSecret\("registryPassword"\)/);
  assert.match(project["index.ts"], /token: \{\s+env: "VAULT_TOKEN",\s+\},\s+engine: "kv1"/);
  assert.doesNotMatch(project["index.ts"], /root:/);

  assert.match(project["agent-constructs.lock.json"], /com\.example\.infrastructure:0\.1\.0/);
  const [, ...importArgs] = JSON.parse(project["package.json"]).scripts.import.split(" ");
  const { status, stderr } = await cli([...importArgs, "--check"], { cwd: out });
  assert.equal(status, 0, stderr);
});

test("a Windows folder, as PowerShell saves it", async () => {
  const values = Buffer.from("\uFEFFconfig:\r\n  path: C:\\logs\r\n  password: 123456\r\nconfg: 1\r\n", "utf16le");
  const out = newFolder();
  const stdout = await migrate(installation(values, { platform: "windows" }), "pulumi", out, ["--root", "D:\\agents"]);
  assert.match(stdout, /Stop-Service/);
  assert.match(stdout, /No fleet-data was read/);
  assert.match(stdout, /config\.password was a number/);
  assert.match(stdout, /Fix values\/a\.yaml:4 first: unknown variable "confg"/);
  const project = snapshot(out);
  assert.equal(project["values/a.yaml"], "config:\n  path: C:\\logs\n  password: ${nr-env:A_PASSWORD}\nconfg: 1\n");
  assert.match(project["index.ts"], /root: "D:\\\\agents"[\s\S]*new AWindows\("a"/);
});

test("secrets get names of their own, and a reference that nothing resolves becomes one to set", async () => {
  const values = `config:
  a: {password: canary-1}
  b: {password: canary-2}
  c: \${nr-env:A_PASSWORD} \${nr-awssm:prod/db} \${nr-file:/etc/key}
  headers: {X-Team: canary-3, Accept: text/plain}
  typo: {password:canary-5}
  kept: {pass: newrelic, log: /var/log/newrelic, tag: 0a1b2c3d4e5f0a1b2c3d4e5f}
`;
  const out = newFolder();
  await migrate(
    installation(values, { settings: "oci: {registry: 'robot:canary-4@mirror.example/agents'}" }),
    "pulumi",
    out,
  );
  const project = snapshot(out);
  assert.deepEqual(project["values/a.yaml"].match(/\$\{.*?\}|text\/plain/g), [
    ...["${nr-env:A_PASSWORD_2}", "${nr-env:A_PASSWORD_3}", "${nr-env:A_PASSWORD}", "${nr-env:A_DB}"],
    ...["${nr-file:/etc/key}", "${nr-env:A_X_TEAM}", "text/plain", "${nr-env:A_PASS}"],
  ]);
  assert.match(project["values/a.yaml"], /log: \/var\/log\/newrelic\n +tag: 0a1b/);
  assert.match(project["README.md"], /a: a key in config\.typo that holds a secret/);
  assert.match(project["index.ts"], /location: "mirror\.example\/agents",\s+username: "robot"/);
  assert.doesNotMatch(JSON.stringify(project), /canary/);
});

test("Helm values become a Pulumi project too, with Vault", async () => {
  const out = newFolder();
  await migrate(join(fixtures, "helm-values.yaml"), "pulumi", out, [
    "--types",
    join(fixtures, "collector.yaml"),
    "--offline",
  ]);
  const project = snapshot(out);
  assert.match(project["values/otel.yaml"], /\$\{nr-vault:main:kv:otel:queue\}/);
  assert.match(
    project["index.ts"],
    /token: config\.requireSecret\("vaultMainToken"\)[\s\S]*requireSecret\("nrLicenseKey"\)/,
  );
  assert.match(project["package.json"], /@pulumi\/kubernetes/);
  assert.doesNotMatch(JSON.stringify(project), /canary/);
});

test("what cannot be carried over is reported, wherever it stands", async () => {
  const settings = `
oci: {registry: mirror.example/a, auth: {bearer: {token: "\${nr-env:MIRROR_TOKEN}"}}}
agent_types: {default_remote: {repository: "my$types", public_key_url: "https://keys.example/~a/keys?v=1&w=2"}}
agent_type_var_constraints: {variants: {versions: [1.10], wrong: text}}
`;
  const fleet = scratch({
    "agent-control/remote_config.yaml": "config: 'chart_version: 1.0.0'",
    "gone/remote_config.yaml": "config: 'a: 1'",
  });
  const files = { "dynamic-agent-types/spare.yaml": definition("acme/spare:1.0.0") };
  const source = installation("config: ${nr-env:DATABASE_URL} ${nr-env:SITE_NAME}", { settings, files });
  const out = newFolder();
  const stdout = await migrate(source, "pulumi", out, ["--fleet-data", fleet]);
  for (const line of [
    /setting "fleet-data\/chart_version"/,
    /fleet-data\/gone: no sub-agent uses it/,
    /spare\.yaml: no sub-agent uses it/,
    /setting "agent_type_var_constraints\.variants\.wrong"/,
    /--types-repository of `npm run import`/,
    /does not have the mirror's login/,
    /its token is read from the variable MIRROR_TOKEN/,
    /config set --secret databaseUrl .*\n.*config set siteName/,
  ]) {
    assert.match(stdout, line);
  }
  const project = snapshot(out);
  assert.match(project["index.ts"], /versions: \["1\.10"\]/);
  assert.match(
    JSON.parse(project["package.json"]).scripts.import,
    /--registry mirror\.example\/a --types-key-url "https:\/\/keys\.example\/~a\/keys\?v=1&w=2"$/,
  );
});

test("namespaces that Helm values do not tell are not assumed silently", async () => {
  const folder = scratch({
    "values.yaml": 'agentControlDeployment: {chartValues: {config: {agents: {a: {agent_type: "acme/a:1.0.0"}}}}}',
    "a.yaml": definition("acme/a:1.0.0", { platform: "kubernetes" }),
  });
  const [source, types] = [join(folder, "values.yaml"), `--types=${join(folder, "a.yaml")}`];
  const stdout = await migrate(source, "pulumi", newFolder(), [types]);
  assert.match(stdout, /so namespace is "newrelic-agent-control"/);
  assert.match(stdout, /UPSERT_EXISTING_OBJECTS=true .* pulumi preview/);
  await fails([source, types, "--out", newFolder(), "--root", "/srv"], /--root, .* are for hosts/);
});

test("it overwrites nothing, and writes nothing when it fails", async () => {
  const source = installation("");
  const used = scratch({ "index.ts": "mine" });
  await fails([source, "--out", used], /output-exists: .* is not an empty folder/);
  assert.equal(readFileSync(join(used, "index.ts"), "utf8"), "mine");
  await fails([source, "--out", join(source, "project")], /inside the installation/);

  const out = newFolder();
  await fails([source, "--out", out, "--target", "cdk8s"], /hosts need --target pulumi/);
  await fails([source, "--out", out, "--namespace", "agents"], /--namespace is for Helm values/);
  await fails([scratch(), "--out", out], /invalid-installation: .* there is no .*local_config\.yaml/);
  await fails([join(source, MAIN), "--out", out], /has no agentControlDeployment\.chartValues/);
  await fails([installation('config: {password: "canary\n'), "--out", out], /a\/local_config\.yaml:1:/);
  const uncached = 'agents: {b: {agent_type: "acme/b:1.0.0"}}\noci: {registry: "127.0.0.1:1"}';
  await fails([scratch({ [MAIN]: uncached }), "--out", out, "--offline"], /not-cached/);
  assert.equal(existsSync(out) || existsSync(join(source, "project")), false);
});

test("a failure to store a secret does not show it", { skip: process.platform === "win32" }, async () => {
  const source = installation("config: {password: canary-1}");
  const out = newFolder();
  await migrate(source, "pulumi", out);
  const tools = scratch({ pulumi: '#!/bin/sh\nread -r value; echo "no stack for $value" >&2; exit 1\n' });
  const args = [source, "--out", out, "--store-secrets"];
  await fails(args, /pulumi is not on PATH/, { env: { PATH: scratch() } });
  chmodSync(join(tools, "pulumi"), 0o755);
  await fails(args, /config set --secret aPassword failed: no stack for \[secret\]/, { env: { PATH: tools } });
});

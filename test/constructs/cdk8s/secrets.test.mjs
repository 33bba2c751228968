import assert from "node:assert/strict";
import { test } from "node:test";
import { ValuesFile } from "agent-constructs";
import { fluxVariable, KubernetesAgent, secret } from "agent-constructs/cdk8s";
import { collector, inlineRelease, synth, typeOf } from "../../rigs/kubernetes-agents.mjs";

const warningsOf = (props) => synth((chart) => new KubernetesAgent(chart, "otel", props)).warnings;
const withChartValues = (chart_values, props) => collector({ values: { chart_values }, ...props });
const fromFile = (text) => ({ ...collector(), values: [collector().values, ValuesFile.fromYaml(text)] });

const SECRETS = {
  "one that is declared": withChartValues({ dsn: `db://u:${secret("canary-1")}@host` }),
  "an env name": collector({ env: { OTLP_API_KEY: "canary" } }),
  "a key": withChartValues({ global: { licenseKey: "canary" } }),
  "a container's variable": withChartValues({ env: [{ name: "DB_PASSWORD", value: "canary" }] }),
  "a key in a values file": fromFile("chart_values: {auth: {password: canary}}"),
  "a key in a whole value": { type: typeOf(inlineRelease), values: ValuesFile.fromYaml("values: {api_key: canary}") },
  "a resolver's result": withChartValues({ a: "${nr-awssm:a}" }, { resolvers: { "nr-awssm": () => "canary" } }),
};

for (const [name, props] of Object.entries(SECRETS)) {
  test(`warns once of ${name}, saying where and not what`, () => {
    const [warning, ...others] = warningsOf(props);
    assert.match(
      warning,
      /^chart\/otel: warning secret-in-manifest: .* agent-control\/otel.* at (stringData|spec)\..*fluxVariable/,
    );
    assert.doesNotMatch(warning, /canary/);
    assert.deepEqual(others, []);
    assert.deepEqual(warningsOf({ ...props, allowSecrets: true }), []);
  });
}

test("says nothing of placeholders, references, switches and the names of Secrets", () => {
  const harmless = {
    licenseKey: secret(fluxVariable("KEY")),
    headers: { Authorization: `Bearer ${fluxVariable("TOKEN")}`, "api-key": "${env:KEY}" },
    fromVault: "${nr-vault:a:b:c:d}",
    password: "",
    automountServiceAccountToken: false,
    existingSecret: "db",
    customSecretLicenseKey: "license",
    imagePullSecret: "registry",
    tokenFile: "/var/run/token",
  };
  const resolvers = { "nr-vault": () => fluxVariable("FROM_VAULT") };
  assert.deepEqual(warningsOf(withChartValues(harmless, { resolvers })), []);
});

test("an error does not print a declared secret", () => {
  const props = collector({ values: { mode: secret("canary-2") } });
  assert.throws(
    () => warningsOf(props),
    ({ message }) => /mode/.test(message) && !/canary/.test(message),
  );
});

test("no resolver is built in, and the process's environment is not read", () => {
  assert.throws(() => warningsOf(withChartValues({ a: "${nr-kubesec:a:b:c}" })), /nr-kubesec:a:b:c/);
  assert.throws(() => warningsOf(withChartValues({ a: "${nr-env:PATH}" })), /PATH/);
});

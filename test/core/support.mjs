import assert from "node:assert/strict";
import { AgentType, render, ValidationError, ValuesFile } from "agent-constructs";

export const OWN = "/r/filesystem/meter";

/** Six lines, so a body starts on line 7. */
export function header(platform = "linux") {
  const target = platform === "kubernetes" ? "kubernetes\n" : `host\noperating_system: ${platform}`;
  return `protocol_version: "1.0"\nnamespace: shop\nname: org.shop.meter\nversion: 0.3.1\nplatform: ${target}\n`;
}

/** A definition's text. `variables` maps each name to its fields in flow style, less the description. */
export function definition({ platform, variables = {}, deployment = "{enable_file_logging: false}" }) {
  const declared = Object.entries(variables).map(([name, fields]) => `${name}: {description: d, ${fields}}`);
  return `${header(platform)}variables: {${declared.join(", ")}}\ndeployment: ${deployment}\n`;
}

export const load = (text) => AgentType.fromYaml(text, "type.yaml");
export const typeOf = (parts) => load(definition(parts));
export const file = (text) => ValuesFile.fromYaml(text, "values.yaml");

/** Renders as the sub-agent `meter` under `/r` or `C:\r`. A string for `values` is a values file's text. */
export function rendered(type, { values, ...options } = {}) {
  const root = type.platform === "windows" ? "C:\\r" : "/r";
  return render(type, {
    agentId: "meter",
    root,
    values: typeof values === "string" ? file(values) : values,
    ...options,
  });
}

/** A Linux type whose one file, `OWN/out`, has the given text. */
export function fileType(text, variables, platform) {
  return typeOf({
    platform,
    variables,
    deployment: `{filesystem: {out: {kind: file, text: ${JSON.stringify(text)}}}}`,
  });
}

export const textOf = (type, options) => Object.values(rendered(type, options).plan.files)[0];

/** A Kubernetes type whose one object, `it`, has the given fields in flow style. */
export function objectType(fields, variables, kind = "apiVersion: shop.example/v1, kind: Widget") {
  const metadata =
    /(^|, )metadata:/.test(fields) && !fields.startsWith("spec") ? "" : "metadata: {name: it, namespace: ns}, ";
  return typeOf({ platform: "kubernetes", variables, deployment: `{objects: {it: {${kind}, ${metadata}${fields}}}}` });
}

export const objectOf = (type, options) => rendered(type, options).plan.objects.it;

/** The ValidationError that `work` throws. */
export function failure(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof ValidationError) return error;
    throw error;
  }
  assert.fail("it was accepted");
}

export const errorsOf = (work) => failure(work).diagnostics.filter(({ severity }) => severity === "error");

/** Asserts that `work` fails with exactly one error, of that code and wording, and gives it. */
export function refused(work, code, wording = /./) {
  const errors = errorsOf(work);
  assert.deepEqual(
    errors.map((error) => error.code),
    [code],
    errors.map(({ message }) => message).join("\n"),
  );
  assert.match(errors[0].message, wording);
  return errors[0];
}

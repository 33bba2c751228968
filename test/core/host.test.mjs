import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { render } from "agent-constructs";
import { OWN, refused, rendered, typeOf } from "./support.mjs";

const HEX = "0123456789abcdef".repeat(4);
const planOf = (deployment, parts, options) => rendered(typeOf({ deployment, ...parts }), options).plan;
const oci = (version, more = "") => `{download: {oci: {repository: shop/meter, version: "${version}"${more}}}}`;

test("every section is optional, and what is left out has its default", () => {
  assert.deepEqual(
    planOf("{executables: [{id: a, path: meter, args: , env: }], health: {checks: [{kind: Http}]}, packages: }"),
    {
      ...{ platform: "linux", agentId: "meter", typeId: "shop/org.shop.meter:0.3.1", root: "/r" },
      ...{ files: {}, copies: {}, directories: [], mapDirectories: {}, packages: {}, fileLogging: false },
      executables: [
        {
          id: "a",
          path: "meter",
          args: [],
          env: {},
          restart: { backoff: "fixed", delayMs: 2000, maxRetries: 0, resetAfterMs: 600_000 },
        },
      ],
      health: {
        ...{ intervalMs: 60_000, initialDelayMs: 0, timeoutMs: 15_000 },
        checks: [{ kind: "Http", host: "127.0.0.1", port: 80, path: "/", headers: {}, healthyStatusCodes: [] }],
      },
    },
  );
});

test("every scalar may be a template, or a number or boolean where text is meant", () => {
  const variables = {
    n: "type: number, default: 204",
    b: "type: bool, default: yes",
    t: "type: string, default: linear",
  };
  const [n, b, t] = ["n", "b", "t"].map((name) => `"\${nr-var:${name}}"`);
  const backoff = `{type: ${t}, backoff_delay: 1m30s, max_retries: ${n}, last_retry_interval: ${n}}`;
  const plan = planOf(
    `{
      executables: [{id: ${t}, path: ${t}, args: [007, 1.10, true, ""], env: {A: 1, __proto__: ${b}}, restart_policy: {backoff_strategy: ${backoff}}}],
      enable_file_logging: ${b},
      filesystem: {pid: {kind: file, text: 0}},
      health: {interval: 5, initial_delay: 1h, timeout: 500ms, checks: [
        {kind: Process},
        {kind: File, path: "\${nr-sub:filesystem_agent_dir}/health.yaml"},
        {kind: Http, host: ${t}, port: ${n}, path: status, headers: {X-N: ${n}}, healthy_status_codes: [401, ${n}]}]}
    }`,
    { variables },
  );
  assert.deepEqual(plan.executables, [
    {
      ...{
        id: "linear",
        path: "linear",
        args: ["007", "1.10", "true", ""],
        env: JSON.parse('{"A": "1", "__proto__": "true"}'),
      },
      restart: { backoff: "linear", delayMs: 90_000, maxRetries: 204, resetAfterMs: 204_000 },
    },
  ]);
  assert.deepEqual([plan.fileLogging, plan.files], [true, { [`${OWN}/pid`]: "0" }]);
  assert.deepEqual(plan.health, {
    ...{ intervalMs: 5000, initialDelayMs: 3_600_000, timeoutMs: 500 },
    checks: [
      { kind: "Process" },
      { kind: "File", path: `${OWN}/health.yaml` },
      {
        kind: "Http",
        host: "linear",
        port: 204,
        path: "/status",
        headers: { "X-N": "204" },
        healthyStatusCodes: [401, 204],
      },
    ],
  });
});

test("entries and packages land where the layout says", () => {
  const plan = planOf(
    `{
      packages: {a.b: ${oci("1.2", ', public_key_url: "https://keys.example/k"')},
        tool: {download: {oci: {repository: t, version: 1.10, public_key_url: ""}},
          post_download_hook: {path: ./setup, args: ["\${nr-sub:packages.a.b.dir}"], env: {A: b}}}},
      reported_version_package: tool,
      filesystem: {etc: {kind: dir, entries: {empty: {kind: dir}, conf.d: {kind: dir_content_from_map, source: "\${nr-var:m}"}}}},
      shared_filesystem: {bin: {kind: dir, entries: {t: {kind: file, copy_from_file: "\${nr-sub:packages.tool.dir}/x/../t"}}}}
    }`,
    { variables: { m: "type: string_map, default: {a: b}" } },
  );
  assert.deepEqual(plan.packages, {
    "a.b": {
      repository: "shop/meter",
      version: "1.2",
      publicKeyUrl: "https://keys.example/k",
      directory: "/r/packages/meter/a.b/1.2",
    },
    tool: {
      ...{ repository: "t", version: "1.10", directory: "/r/packages/meter/tool/1.10" },
      hook: { path: "./setup", args: ["/r/packages/meter/a.b/1.2"], env: { A: "b" } },
    },
  });
  assert.equal(plan.versionPackage, "tool");
  assert.deepEqual(plan.directories, [`${OWN}/etc`, `${OWN}/etc/empty`, "/r/shared-filesystem/bin"]);
  assert.deepEqual(plan.mapDirectories, { [`${OWN}/etc/conf.d`]: { a: "b" } });
  assert.deepEqual(plan.copies, { "/r/shared-filesystem/bin/t": "/r/packages/meter/tool/1.10/t" });
});

test("a digest gives a folder of its own, and a sole package is the reported one", () => {
  for (const [version, folder] of [
    [`@sha256:${HEX}`, "@sha256-0123456789abcdef"],
    [`v1@sha256:${HEX}`, "v1@sha256-0123456789abcdef"],
  ]) {
    const { packages, versionPackage } = planOf(`{packages: {p: ${oci(version)}}}`);
    assert.deepEqual(
      [packages.p.version, packages.p.directory, versionPackage],
      [version, `/r/packages/meter/p/${folder}`, "p"],
    );
  }
});

describe("loading refuses", () => {
  const executable = (more) => `{executables: [{id: a, path: a, ${more}}]}`;
  const backoff = (more) => executable(`restart_policy: {backoff_strategy: {${more}}}`);
  const checks = (list) => `{health: {checks: [${list}]}}`;
  const entry = (fields) => `{filesystem: {f: {${fields}}}}`;
  for (const [deployment, code, wording] of [
    ["{executables: [{id: a, path: a}, {id: a, path: b}]}", "duplicate-name", /"a" is used twice/],
    ["{executables: [{id: a}]}", "missing-field", /executables\[0\] lacks the required field path/],
    ["{executables: [{id: a, path: bin/a}]}", "invalid-field", /absolute, or a name to look up on PATH/],
    ['{executables: [{id: a, path: ""}]}', "invalid-field", /absolute/],
    [executable("args: --a --b"), "invalid-field", /args must be a list/],
    [executable("args: [[a]]"), "invalid-field", /args\[0\] must be a string/],
    [executable('args: ["a\\0"]'), "invalid-field", /NUL/],
    [executable("env: {A=B: c}"), "invalid-name", /environment variable/],
    [backoff("type: random"), "invalid-field", /fixed, linear or exponential/],
    [backoff("backoff_delay: 1.5s"), "invalid-field", /a duration/],
    [backoff("max_retries: -1"), "invalid-field", /whole number/],
    ["{enable_file_logging: maybe}", "invalid-field", /true or false/],
    [checks("{kind: http}"), "invalid-field", /did you mean "Http"/],
    [checks("{kind: Process}, {kind: Process}"), "invalid-field", /only once/],
    [checks("{kind: File}"), "missing-field", /path/],
    [checks("{kind: Http, port: 65536}"), "invalid-field", /1 to 65535/],
    [checks("{kind: Http, healthy_status_codes: [ok]}"), "invalid-field", /status code/],
    [checks('{kind: Http, headers: {A: "b\\nC: d"}}'), "invalid-field", /one line/],
    [checks("{kind: Http, headers: {a b: c}}"), "invalid-name", /HTTP header/],
    [entry("kind: link"), "invalid-field", /file, dir or dir_content_from_map/],
    [entry("text: a"), "missing-field", /kind/],
    [entry("kind: file"), "missing-field", /exactly one of/],
    [entry("kind: file, text: a, copy_from_file: /r/a"), "invalid-field", /exactly one of/],
    [entry("kind: dir_content_from_map, source: a"), "invalid-field", /string_map/],
    [entry('kind: dir_content_from_map, source: "${nr-var:y}"'), "invalid-field", /string_map/],
    [entry('kind: dir_content_from_map, source: "${nr-var:gone}"'), "undeclared-variable", /gone/],
    ...['""', ".", "..", "a/b", '"a\\n"', "é".repeat(128)].map((name) => [
      `{filesystem: {${name}: {kind: dir}}}`,
      "invalid-name",
    ]),
    ["{packages: {p: {download: {}}}}", "missing-field", /oci/],
    [`{packages: {..: ${oci("1")}}}`, "invalid-name", /cannot name a package/],
    ...["", "../1", ".1", "1@sha256:abc", `sha256:${HEX}`].map((version) => [
      `{packages: {p: ${oci(version)}}}`,
      "invalid-field",
      /TAG/,
    ]),
    ['{packages: {p: {download: {oci: {repository: "r.example:5000/a", version: 1}}}}}', "invalid-field", /no host/],
    [`{packages: {p: ${oci("${nr-sub:packages.p.dir}")}}}`, "unavailable-reference", /cannot decide/],
    [`{packages: {p: ${oci("1")}, q: ${oci("1")}}}`, "missing-field", /reported_version_package/],
    [`{packages: {main: ${oci("1")}}, reported_version_package: mian}`, "unknown-package", /did you mean "main"/],
  ]) {
    test(deployment.slice(0, 100), () =>
      refused(() => typeOf({ deployment, variables: { y: "type: yaml" } }), code, wording),
    );
  }
});

test("a wrong field that a variable filled points at the value", () => {
  const type = typeOf({
    variables: { every: "type: string, default: 5s" },
    deployment: '{health: {interval: "${nr-var:every}"}}',
  });
  const { location, variable } = refused(
    () => rendered(type, { values: "\nevery: soon" }),
    "invalid-field",
    /^every: interval must be/,
  );
  assert.deepEqual([location.file, location.line, variable], ["values.yaml", 2, "every"]);
});

test("copy_from_file must resolve inside the root", () => {
  const deployment = '{filesystem: {f: {kind: file, copy_from_file: "${nr-env:P}"}}}';
  const copyOf = (platform, P) => Object.values(planOf(deployment, { platform }, { env: { P } }).copies)[0];
  assert.equal(copyOf("linux", "/r/..a"), "/r/..a");
  assert.equal(copyOf("linux", "./packages/a"), "/r/packages/a");
  assert.equal(copyOf("windows", "packages/a"), "C:\\r\\packages\\a");
  assert.equal(copyOf("windows", "c:/R//a"), "c:\\R\\a");
  for (const path of ["/etc/shadow", "/r/../etc/shadow", "/rr/a", "/r", "../a", ""])
    refused(() => copyOf("linux", path), "invalid-field", /inside the root/);
  for (const path of ["D:\\r\\a", "C:\\r\\..\\a", "\\\\host\\r\\a", "\\s\\a", "..\\a", "D:a"])
    refused(() => copyOf("windows", path), "invalid-field", /inside the root/);
});

test("the root has a default for each system, and must be absolute there", () => {
  const rootOf = (platform, root) => render(typeOf({ platform }), { agentId: "a", root }).plan.root;
  assert.equal(rootOf("linux"), "/var/lib/newrelic-agent-control");
  assert.equal(rootOf("windows"), "C:\\ProgramData\\New Relic\\newrelic-agent-control");
  assert.equal(rootOf("linux", "/opt//my agents/"), "/opt/my agents");
  assert.equal(rootOf("windows", "D:/agents/"), "D:\\agents");
  for (const [platform, root] of [
    ["linux", "agents"],
    ["linux", "C:\\a"],
    ["windows", "/a"],
    ["windows", "C:a"],
  ]) {
    refused(() => rootOf(platform, root), "invalid-setting", /root must be an absolute path/);
  }
});

describe("on Windows", () => {
  test("separators are mended in paths, and nowhere else", () => {
    const mixed = "'${nr-path:agent_dir}\\\\a/b\\c'";
    const plan = planOf(
      `{executables: [{id: a, path: ${mixed}, args: [${mixed}], env: {A: ${mixed}}}, {id: b, path: '\\\\host/share\\\\b.exe'}],
        filesystem: {f: {kind: file, text: ${mixed}}, g: {kind: file, copy_from_file: ${mixed}}},
        packages: {p: {download: {oci: {repository: p, version: 1}}, post_download_hook: {path: ${mixed}}}},
        health: {checks: [{kind: File, path: ${mixed}}, {kind: Http, path: /a//b}]}}`,
      { platform: "windows" },
    );
    const own = "C:\\r\\filesystem\\meter";
    const [{ path, args, env }, share] = plan.executables;
    const paths = [path, plan.copies[`${own}\\g`], plan.packages.p.hook.path, plan.health.checks[0].path];
    assert.deepEqual(paths, Array(4).fill(`${own}\\a\\b\\c`));
    assert.deepEqual([args[0], env.A, plan.files[`${own}\\f`]], Array(3).fill(`${own}\\\\a/b\\c`));
    assert.deepEqual([share.path, plan.health.checks[1].path], ["\\\\host\\share\\b.exe", "/a//b"]);
    assert.equal(plan.packages.p.directory, "C:\\r\\packages\\meter\\p\\1");
  });

  const parts = { variables: { m: "type: string_map, default: {}" } };
  const mapDirectory = '{filesystem: {d: {kind: dir_content_from_map, source: "${nr-var:m}"}}}';
  test("a backslash in a name is refused, though not on Linux", () => {
    const deployment = "{filesystem: {a\\b: {kind: dir}}}";
    refused(() => planOf(deployment, { platform: "windows" }), "invalid-name", /one path segment/);
    assert.deepEqual(planOf(deployment).directories, ["/r/filesystem/meter/a\\b"]);
  });
  for (const names of [["a:b"], ["NUL"], ["con.txt"], ["Com1.tar.gz"], ["a."], ["a?"], ["a.yaml", "A.yaml"]]) {
    test(`${names} is refused, though not on Linux`, () => {
      const entries = `{filesystem: {${names.map((name) => `"${name}": {kind: dir}`)}}}`;
      const values = { m: Object.fromEntries(names.map((name) => [name, ""])) };
      refused(() => planOf(entries, { platform: "windows" }), "invalid-name", /Windows/);
      refused(() => planOf(mapDirectory, { ...parts, platform: "windows" }, { values }), "invalid-name", /Windows/);
      assert.equal(planOf(entries).directories.length, names.length);
      assert.deepEqual(planOf(mapDirectory, parts, { values }).mapDirectories[`${OWN}/d`], values.m);
    });
  }
  test("a name that only starts like a reserved one is fine", () => {
    assert.equal(
      planOf("{filesystem: {console.txt: {kind: dir}, com10: {kind: dir}}}", { platform: "windows" }).directories
        .length,
      2,
    );
  });
});

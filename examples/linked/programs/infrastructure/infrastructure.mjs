// A small agent in the manner of an infrastructure agent. It runs the integrations that it finds through three
// variables, follows the logs that logging.d names, and serves what it has learnt at /status.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";

const { values: flags } = parseArgs({
  options: { config: { type: "string" }, logging: { type: "string" }, port: { type: "string" } },
});
const { NRIA_PLUGIN_DIR, NRIA_CUSTOM_PLUGIN_INSTALLATION_DIR, NRIA_SAFE_BIN_DIR } = process.env;

/** These files hold one item each, so their `key: value` lines are all that there is to know. */
function settingsIn(path) {
  const lines = readFileSync(path, "utf8").matchAll(/^[ -]*(\w+): +(["']?)(.*)\2$/gm);
  return Object.fromEntries(Array.from(lines, ([, name, , value]) => [name, value]));
}

const yamlFilesIn = (directory) =>
  readdirSync(directory).flatMap((name) => (name.endsWith(".yaml") ? join(directory, name) : []));

async function runIntegration(configPath) {
  try {
    const { name, ...env } = settingsIn(configPath);
    const program = join(NRIA_CUSTOM_PLUGIN_INSTALLATION_DIR, name);
    if (dirname(program) !== NRIA_SAFE_BIN_DIR) throw new Error(`${program} is outside NRIA_SAFE_BIN_DIR`);
    const { stdout } = await promisify(execFile)(program, {
      env: { ...env, PATH: dirname(process.execPath) },
      timeout: 10_000,
    });
    return [name, JSON.parse(stdout)];
  } catch (error) {
    return [configPath, { error: error.message }];
  }
}

/** Where a real agent would start Fluent Bit. */
function lastLineOf({ name, file }) {
  try {
    return [name, readFileSync(file, "utf8").trimEnd().split("\n").at(-1)];
  } catch (error) {
    return [name, error.message];
  }
}

const config = settingsIn(flags.config);
const logSources = yamlFilesIn(flags.logging).map(settingsIn);
let integrations = {};

createServer((request, response) => {
  const logs = Object.fromEntries(logSources.map(lastLineOf));
  response.writeHead(request.url === "/status" ? 200 : 404, { "content-type": "application/json" });
  response.end(`${JSON.stringify({ displayName: config.display_name, pid: process.pid, integrations, logs })}\n`);
}).listen(Number(flags.port), "127.0.0.1", () => console.log(`scanning ${NRIA_PLUGIN_DIR}`));

for (;;) {
  integrations = Object.fromEntries(await Promise.all(yamlFilesIn(NRIA_PLUGIN_DIR).map(runIntegration)));
  await sleep(1000 * Number(config.scan_seconds ?? 5));
}

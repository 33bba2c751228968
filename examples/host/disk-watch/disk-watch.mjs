// A small agent: it reads its configuration, and serves how full some disks are at /status.
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { parseArgs } from "node:util";

const { values: flags } = parseArgs({
  options: { config: { type: "string" }, disks: { type: "string" }, port: { type: "string" } },
});

// The configuration is flat, so a line is a setting.
const lines = readFileSync(flags.config, "utf8").matchAll(/^(\w+): *(["']?)(.*)\2$/gm);
const config = Object.fromEntries(Array.from(lines, ([, name, , value]) => [name, value]));
const warnPercent = Number(config.warn_percent ?? 90);
if (!(warnPercent >= 0 && warnPercent <= 100)) {
  console.error(`warn_percent must be from 0 to 100, but is ${config.warn_percent}`);
  process.exit(1);
}

function measure(name) {
  const path = readFileSync(join(flags.disks, name), "utf8").trim();
  const { blocks, bavail } = statfsSync(path);
  const usedPercent = Math.round(100 * (1 - bavail / blocks));
  return { name, path, usedPercent, warning: usedPercent >= warnPercent };
}

function status() {
  try {
    return [200, { site: config.site, warnPercent, pid: process.pid, disks: readdirSync(flags.disks).map(measure) }];
  } catch (error) {
    return [503, { error: error.message }];
  }
}

createServer((request, response) => {
  const [code, body] = request.url === "/status" ? status() : [404, { error: "only /status is served" }];
  response.writeHead(code, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
}).listen(Number(flags.port), "127.0.0.1", () => console.log(`watching the disks of ${config.site}`));

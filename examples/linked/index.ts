// Three linked sub-agents on this machine, with no root rights. Run `pulumi up` in this folder.
import { execFileSync } from "node:child_process";
import { dirname, join, resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { RegistryOptions } from "agent-constructs/pulumi";
import { InfrastructureLinux } from "./imports/infrastructure-linux";
import { MysqlLinux } from "./imports/mysql-linux";
import { RedisLinux } from "./imports/redis-linux";

const config = new pulumi.Config();
const scratch = config.get("scratch") ?? resolve(__dirname, "../../.demo/linked");
const port = config.getNumber("port") ?? 9481;
const version = "1.0.0";

// In real use a pipeline signs the packages and pushes them to a registry. Here they go to a folder.
const registry: RegistryOptions = { location: join(scratch, "registry"), verifySignatures: false };
const cli = join(dirname(require.resolve("agent-constructs/package.json")), "lib/cli/main.js");
for (const [folder, name] of Object.entries({
  infrastructure: "infrastructure",
  redis: "nri-redis",
  mysql: "nri-mysql",
})) {
  const push = ["push", "--package", `example/${name}:${version}`, join(__dirname, "programs", folder), "--force"];
  execFileSync(process.execPath, [cli, ...push, "--registry", join(scratch, "registry")], { stdio: "pipe" });
}

// On a server, give a `connection`, and leave `root` and `supervisor` at their defaults.
const host = { root: join(scratch, "root"), supervisor: "standalone", registry } as const;

const infra = new InfrastructureLinux("infra", {
  ...host,
  values: {
    version,
    node: process.execPath,
    port,
    config_agent: { display_name: "laptop", scan_seconds: 1 },
    config_logging: { "app.yaml": `logs:\n  - name: app\n    file: ${join(scratch, "app.log")}\n` },
  },
  // An agent that forwards logs through Fluent Bit would add: requires: ["/opt/fluent-bit/bin/fluent-bit"]
});

// No integration depends on the agent or on another: they meet in the shared directory, in any order.
new RedisLinux("redis", { ...host, values: { version, port: config.getNumber("redisPort") ?? 6379 } });
if (config.getBoolean("mysql") ?? true) {
  new MysqlLinux("mysql", { ...host, values: { version, port: config.getNumber("mysqlPort") ?? 3306 } });
}

export const healthy = infra.healthy;
export const statusUrl = `http://127.0.0.1:${port}/status`;

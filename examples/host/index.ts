// Runs a small agent on this machine, with no root rights. `pulumi up` at the top of the repository runs this program.
import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { DiskWatchLinux } from "./imports/disk-watch-linux";
import { publishDiskWatch } from "./publish";

const config = new pulumi.Config();
const scratch = config.get("scratch") ?? resolve(__dirname, "../../.demo");
const port = config.getNumber("port") ?? 9480;

const agent = new DiskWatchLinux("disk-watch", {
  // On a server, give a `connection`, and leave `root` and `supervisor` at their defaults.
  root: resolve(scratch, "root"),
  supervisor: "standalone",
  registry: publishDiskWatch("1.0.0", scratch),
  values: {
    version: "1.0.0",
    node: process.execPath,
    port,
    config: { site: config.get("site") ?? "laptop", warn_percent: config.getNumber("warnPercent") ?? 90 },
    disks: { system: "/\n", checkout: `${__dirname}\n` },
  },
});

export const healthy = agent.healthy;
export const version = agent.version;
export const directory = agent.directories.own;
export const statusUrl = `http://127.0.0.1:${port}/status`;

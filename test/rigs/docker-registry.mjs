import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { debianFolder } from "../../scripts/tools/debian.mjs";
import { freePort, waitFor } from "./processes.mjs";
import { scratch } from "./scratch.mjs";

export const dockerRegistryProgram = () => join(debianFolder("docker-registry"), "usr/bin/docker-registry");

/** The one account of a registry with TLS. */
export const ACCOUNT = { username: "ci", password: "rig-password" };
const HTPASSWD = "ci:$2b$04$abcdefghijklmnopqrstuu.oFyiM9UMRHuVmlFV9P66sRlJ0euNWe\n";

/** Debian's registry on loopback. With `{ certFile, keyFile }` it speaks TLS and wants `ACCOUNT`. */
export async function startDockerRegistry({ certFile, keyFile } = {}) {
  const port = await freePort();
  const host = `127.0.0.1:${port}`;
  const storage = scratch({ htpasswd: HTPASSWD });
  const config = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: storage } },
    http: { addr: host, ...(certFile && { tls: { certificate: certFile, key: keyFile } }) },
    ...(certFile && { auth: { htpasswd: { realm: "rig", path: join(storage, "htpasswd") } } }),
  };
  const configFile = join(scratch({ "config.yml": JSON.stringify(config) }), "config.yml");
  const server = spawn(dockerRegistryProgram(), ["serve", configFile], { stdio: "ignore" });
  const exited = once(server, "exit");
  process.on("exit", () => server.kill());
  await waitFor("the registry", async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    return socket.destroy();
  });
  return { host, stop: () => server.kill() && exited };
}

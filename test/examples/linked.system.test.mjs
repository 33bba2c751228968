import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { projectRoot } from "../../scripts/project.mjs";
import { cli, freePort, waitFor } from "../rigs/processes.mjs";
import { pulumiProgram, pulumiProject, pulumiStack } from "../rigs/pulumi.mjs";
import { needs } from "../rigs/requirements.mjs";
import { scratch } from "../rigs/scratch.mjs";

/** A stand-in for a database, which says this to whoever connects. */
async function serverSaying(t, words) {
  const server = createServer((client) =>
    client
      .on("error", () => {})
      .resume()
      .end(words),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  return server.address().port;
}

test(
  "the linked example's agent finds its integrations and runs them, with no restart",
  needs(pulumiProgram),
  async (t) => {
    const project = pulumiProject({});
    cpSync(join(projectRoot, "examples/linked"), join(project, "examples/linked"), { recursive: true });
    const folder = scratch({ "app.log": "first\nlast\n" });
    const root = join(folder, "root");
    t.after(() => cli(["remove", "--id", "infra", "--root", root, "--force"]));
    const settings = {
      scratch: folder,
      port: await freePort(),
      redisPort: await serverSaying(t, "$44\r\nredis_version:7.0.15\r\nconnected_clients:3\r\n\r\n+OK\r\n"),
      mysqlPort: await serverSaying(t, "\x08\0\0\0\x0a8.0.36\0"),
    };
    const stack = await pulumiStack(join(project, "examples/linked"));
    const up = (mysql) =>
      stack.up(...Object.entries({ ...settings, mysql }).map(([key, value]) => `--config=${key}=${value}`));
    const statusWith = (name) =>
      waitFor(`a sample from ${name}`, async () => {
        const status = await (await fetch(stack.outputs().statusUrl)).json();
        return status.integrations[name] && status;
      });

    await up(false);
    const first = await statusWith("nri-redis");
    assert.deepEqual(first.integrations, { "nri-redis": { up: true, version: "7.0.15", clients: 3 } });
    assert.deepEqual([first.displayName, first.logs, stack.outputs().healthy], ["laptop", { app: "last" }, true]);

    await up(true);
    const second = await statusWith("nri-mysql");
    assert.deepEqual([second.integrations["nri-mysql"], second.pid], [{ up: true, version: "8.0.36" }, first.pid]);

    await stack.destroy();
    assert.deepEqual(readdirSync(root), []);
  },
);

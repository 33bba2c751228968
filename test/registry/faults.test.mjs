import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { silentReporter } from "#lib/core/reporter";
import { openSource } from "#lib/registry/stores/open";
import { buildPackage } from "../rigs/packages.mjs";
import { freePort } from "../rigs/processes.mjs";
import { scratch } from "../rigs/scratch.mjs";
import { fakeRegistry, reply } from "./fake-registry.mjs";
import { AGENT, pull } from "./pulling.mjs";

const files = { agent: randomBytes(100_000).toString("hex") };
const { location: layout, digest } = await buildPackage({ ...AGENT, files });

/** `misbehave(response, content, request, count)` answers for the blob, unless it returns something falsy. */
function faultyBlob(t, misbehave) {
  let count = 0;
  const intercept = (request, response, content) =>
    request.url.includes("/blobs/") && misbehave(response, content, request, ++count);
  return fakeRegistry(t, layout, { intercept });
}

function sendPart(response, content, then = () => {}) {
  response.writeHead(200, { "content-length": content.length }).write(content.subarray(0, 30_000), then);
  return true;
}

describe("a registry that misbehaves", { concurrency: true }, () => {
  test("a cut download goes on from where it stopped", async (t) => {
    const registry = await faultyBlob(t, (response, content, { headers }) => {
      if (headers.range) return reply(response, 206, content.subarray(Number(/\d+/.exec(headers.range))));
      return sendPart(response, content, () => setTimeout(() => response.destroy(), 300));
    });
    const pulled = await pull(registry.options);
    assert.deepEqual(pulled.files, files);
    assert.equal(registry.requests.at(-1).headers.range, "bytes=30000-");
    assert.match(pulled.progress[0], /connection was cut; trying again \(1 of 3\)/);
  });

  test("a stalled download is tried again, also where ranges are ignored", async (t) => {
    const registry = await faultyBlob(t, (response, content, _, count) => count === 1 && sendPart(response, content));
    assert.deepEqual((await pull({ ...registry.options, timeoutSeconds: 1 })).files, files);
  });

  test("a body that always stalls fails, and leaves nothing in the cache", async (t) => {
    const registry = await faultyBlob(t, (response, content) => sendPart(response, content));
    const cacheDirectory = scratch();
    await assert.rejects(pull({ ...registry.options, timeoutSeconds: 1, retries: 0, cacheDirectory }), {
      code: "registry-unavailable",
      message: /stalled/,
    });
    assert.deepEqual(readdirSync(join(cacheDirectory, "blobs/sha256")), [digest.slice(7)]);
  });

  test("a server that never answers times out", async (t) => {
    const registry = await fakeRegistry(t, layout, { intercept: () => true });
    await assert.rejects(pull({ ...registry.options, timeoutSeconds: 0.2, retries: 0 }), { message: /timed out/ });
  });

  test("a long download shows progress", async (t) => {
    const registry = await faultyBlob(t, (response, content) =>
      sendPart(response, content, () => setTimeout(() => response.end(content.subarray(30_000)), 2200)),
    );
    assert.match(
      (await pull(registry.options)).progress.join("\n"),
      /^Downloading acme\/agent: [\d.]+ of 0\.1 MB \(\d+%\)/,
    );
  });

  for (const [name, damage, message] of [
    ["other bytes", (content) => Buffer.alloc(content.length), /has the digest/],
    ["too many bytes", (content) => Buffer.concat([content, content]), /is longer than/],
    ["too few bytes", (content) => content.subarray(1), /has \d+ of its/],
  ]) {
    test(`a blob of ${name} is refused, and not cached`, async (t) => {
      const registry = await faultyBlob(t, (response, content) => reply(response, 200, damage(content)));
      const cacheDirectory = scratch();
      await assert.rejects(pull({ ...registry.options, cacheDirectory }), { code: "digest-mismatch", message });
      assert.deepEqual(readdirSync(join(cacheDirectory, "blobs/sha256")), [digest.slice(7)]);
    });
  }

  test("manifests that are not what was asked for", async (t) => {
    let change;
    const intercept = (_, response, content) => reply(response, 200, change(content.toString()));
    const { options } = await fakeRegistry(t, layout, { intercept });
    for (const [how, version, code] of [
      [(text) => `${text} `, `1.0.0@${digest}`, "digest-mismatch"],
      [() => "<html>Sign in</html>", "1.0.0", "registry-protocol"],
      [(text) => text.replaceAll("sha256:", "sha256:../"), "1.0.0", "registry-protocol"],
      [(text) => text + " ".repeat(5e6), "1.0.0", "registry-protocol"],
      [(text) => text.replace("agent.v1", "other.v1"), "1.0.0", "wrong-artifact"],
      [(text) => text.replace("tar+gzip", "rar"), "1.0.0", "wrong-artifact"],
    ]) {
      change = how;
      await assert.rejects(pull(options, { version }), { code });
    }
  });

  test("Retry-After is obeyed", async (t) => {
    const times = [];
    const registry = await faultyBlob(
      t,
      (response) => times.push(Date.now()) === 1 && reply(response, 429, "", { "retry-after": "1" }),
    );
    assert.deepEqual((await pull(registry.options)).files, files);
    assert.ok(times[1] - times[0] >= 990);
  });

  test("a Retry-After past the limit fails at once", async (t) => {
    for (const wait of ["21600", new Date(Date.now() + 21_600_000).toUTCString()]) {
      const intercept = (_, response) => reply(response, 429, "", { "retry-after": wait });
      const registry = await fakeRegistry(t, layout, { intercept });
      await assert.rejects(pull(registry.options), { code: "registry-rate-limited", message: /wait 21\d\d\d s/ });
      assert.equal(registry.requests.length, 1);
    }
  });

  test("5xx is retried, a bounded number of times", async (t) => {
    const passing = await faultyBlob(t, (response, _, __, count) => count <= 2 && reply(response, 502));
    assert.deepEqual((await pull(passing.options)).files, files);
    const lasting = await fakeRegistry(t, layout, { intercept: (_, response) => reply(response, 503) });
    await assert.rejects(pull({ ...lasting.options, retries: 1 }), { code: "registry-unavailable", message: /503/ });
    assert.equal(lasting.requests.length, 2);
  });

  test("absent, down and in a loop are told apart", async (t) => {
    const { options } = await fakeRegistry(t, layout);
    await assert.rejects(pull(options, { version: "9" }), { code: "not-found", message: /has no acme\/agent:9$/ });
    await assert.rejects(pull({ ...options, location: `127.0.0.1:${await freePort()}`, retries: 0 }), {
      code: "registry-unavailable",
      message: /connection was refused/,
    });
    const loop = await faultyBlob(t, (response, _, { url }) => reply(response, 302, "", { location: url }));
    await assert.rejects(pull(loop.options), { code: "registry-protocol", message: /redirects more than/ });
  });

  test("a list of tags is followed through its pages", async (t) => {
    const intercept = ({ url }, response) => {
      const page = Number(/last=(\d)/.exec(url)?.[1] ?? 0) + 1;
      const link = `</v2/acme/agent/tags/list?n=1&last=${page}>; rel="next"`;
      return reply(response, 200, { tags: [`t${page}`] }, page < 3 ? { link } : {});
    };
    const { options } = await fakeRegistry(t, layout, { intercept });
    assert.deepEqual(await openSource(options, silentReporter).tags("acme/agent"), ["t1", "t2", "t3"]);
  });
});

// Loopback servers for the dialects and faults that a real registry will not show on demand.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { scratch } from "../rigs/scratch.mjs";

/** `requests` records what it was asked. With `tls` (from `certificates`) it speaks HTTPS. */
export async function serve(t, handle, tls) {
  const requests = [];
  const listener = (request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers });
    handle(request, response);
  };
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { server, host, url: `${tls ? "https" : "http"}://${host}`, requests };
}

export function reply(response, status, body = "", headers = {}) {
  const bytes = Buffer.from(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  return response.writeHead(status, { "content-length": bytes.length, ...headers }).end(bytes);
}

/** What a registry that holds the layout folder's content would send for `url`, if anything. */
export function contentAt(layout, url, prefix = "") {
  const [, repository, kind, reference] =
    new RegExp(`/v2/${prefix}(.+)/(manifests|blobs|tags)/([^?]+)`).exec(url) ?? [];
  const tagged = JSON.parse(readFileSync(join(layout, "index.json")))
    .manifests.map(({ digest, annotations }) => [
      ...annotations["org.opencontainers.image.ref.name"].split(":"),
      digest,
    ])
    .filter(([name]) => name === repository);
  if (kind === "tags") return Buffer.from(JSON.stringify({ tags: tagged.map(([, tag]) => tag) }));
  const digest = reference?.startsWith("sha256:") ? reference : tagged.find(([, tag]) => tag === reference)?.[2];
  const file = digest && join(layout, "blobs", ...digest.split(":"));
  return file && existsSync(file) ? readFileSync(file) : undefined;
}

/**
 * Serves a layout folder. `intercept(request, response, content)` answers in its place by returning something truthy.
 * `options` are for the library, and `flags` for the command line.
 */
export async function fakeRegistry(t, layout, { intercept, prefix, tls } = {}) {
  const server = await serve(
    t,
    (request, response) => {
      const content = contentAt(layout, request.url, prefix);
      if (!intercept?.(request, response, content)) reply(response, content ? 200 : 404, content);
    },
    tls,
  );
  const options = { location: server.host, plainHttp: !tls };
  return { ...server, options, flags: ["--registry", server.host, "--plain-http"] };
}

/** A key server. Set `keys.jwks` to rotate. */
export async function keyServer(t, jwks) {
  const keys = await serve(t, (_, response) => reply(response, 200, keys.jwks));
  return Object.assign(keys, { jwks, url: `${keys.url}/jwks.json` });
}

/** A private CA, and a certificate from it for 127.0.0.1 and `names`. */
export function certificates(...names) {
  const folder = scratch();
  const issue = (name, ...more) => {
    const key = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" ");
    const files = ["-keyout", `${name}.key`, "-out", `${name}.crt`, "-subj", `/CN=${name}`];
    execFileSync("openssl", ["req", ...key, ...files, ...more], { cwd: folder, stdio: "pipe" });
  };
  const alternatives = `subjectAltName=${["IP:127.0.0.1", ...names.map((name) => `DNS:${name}`)].join(",")}`;
  issue("ca");
  issue("tls", "-CA", "ca.crt", "-CAkey", "ca.key", "-addext", alternatives, "-addext", "basicConstraints=CA:FALSE");
  const [caFile, certFile, keyFile] = ["ca.crt", "tls.crt", "tls.key"].map((name) => join(folder, name));
  return { caFile, certFile, keyFile, tls: { cert: readFileSync(certFile), key: readFileSync(keyFile) } };
}

/** A proxy that looks up no name: it hands every tunnel, and every plain request, to `target`. */
export async function fakeProxy(t, target) {
  const proxy = await serve(t, (request, response) => target.server.emit("request", request, response));
  proxy.server.on("connect", (request, socket) => {
    proxy.requests.push({ method: "CONNECT", url: request.url, headers: request.headers });
    t.after(() => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    target.server.emit("connection", socket);
  });
  return proxy;
}

/** Sets environment variables until the test ends. */
export function withEnv(t, variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    process.env[name] = value;
    t.after(() => (before === undefined ? delete process.env[name] : Object.assign(process.env, { [name]: before })));
  }
}

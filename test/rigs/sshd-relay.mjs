import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A link to a loopback port that a test can cut or silence. `onData(chunk, way)` sees bytes go "up" and "down". */
export async function startRelay(targetPort) {
  const sockets = new Set();
  const relay = {
    onData() {},
    /** Resets every connection so far. New ones work. */
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    /** Every connection so far stays open, and carries nothing. */
    silence() {
      for (const socket of sockets) socket.unpipe().pause();
    },
    async stop() {
      relay.cut();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  const join = (from, to, way) => {
    sockets.add(from.setNoDelay());
    from.on("data", (chunk) => relay.onData(chunk, way)).pipe(to);
    from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
  };
  const server = createServer((client) => {
    const target = connect(targetPort, "127.0.0.1");
    join(client, target, "up");
    join(target, client, "down");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(relay, { port: server.address().port });
}

import { Duplex } from "node:stream";
import type { Client } from "./client";

/** A client's input and output as one stream, which ends the client with it. */
export function clientSocket(client: Client): Duplex {
  const socket = new Duplex({
    allowHalfOpen: false,
    read: () => client.stdout.resume(),
    // As on TCP, bytes for a peer that has closed are lost, and the reader sees the end.
    write: (chunk, _encoding, done) => client.stdin.write(chunk, () => done()),
    final(done) {
      client.stdin.end();
      done();
    },
    destroy(error, done) {
      client.stop();
      done(error);
    },
  });
  client.stdout.on("data", (chunk) => socket.push(chunk) || client.stdout.pause()).on("end", () => socket.push(null));
  client.stderr.resume();
  return socket;
}

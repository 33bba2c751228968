// Sends a package's entries into a directory.
import { posix } from "node:path";
import type { PackageEntry } from "../../../registry/package-source";
import { octal } from "./changes";
import type { ShellClient } from "./client";
import type { ShellAnswer, ShellSession } from "./session";

type Entries = AsyncIterable<PackageEntry>;

export async function unpack(client: ShellClient, directory: string, entries: Entries): Promise<void> {
  await client.queued;
  const send = (await client.greeting).programs.tar ? sendToTar : sendOneByOne;
  const answers = await send(client.session, directory, entries);
  for (const answer of answers) client.outputOf(answer, `unpack into ${directory}`);
}

async function sendToTar(session: ShellSession, directory: string, entries: Entries): Promise<ShellAnswer[]> {
  const { tarStream }: typeof import("../../../registry/archive/tar") = require("../../../registry/archive/tar");
  return [await session.askWithStream({ operation: "untar", args: [directory] }, tarStream(entries))];
}

/** Nothing is awaited but the reading of each file, so a distant host costs no round trip for each entry. */
async function sendOneByOne(session: ShellSession, directory: string, entries: Entries): Promise<ShellAnswer[]> {
  const answers: Promise<ShellAnswer>[] = [];
  const send = (answer: Promise<ShellAnswer>) => {
    answer.catch(() => {});
    answers.push(answer);
    return answer;
  };
  const ask = (operation: string, ...args: string[]) => void send(session.ask({ operation, args }));
  for await (const entry of entries) {
    const path = posix.join(directory, entry.path);
    if (entry.kind === "directory") {
      ask("directories", path);
      ask("mode", path, octal(entry.mode), "", "");
    } else if (entry.kind === "file") {
      const request = { operation: "receive", args: [path, octal(entry.mode)] };
      await new Promise((read, reject) => {
        send(session.askWithStream(request, announcingEnd(entry.content, read))).then(read, reject);
      });
    } else {
      ask(entry.kind, entry.kind === "symlink" ? entry.target : posix.join(directory, entry.target), path);
    }
  }
  return Promise.all(answers);
}

async function* announcingEnd<Part>(parts: AsyncIterable<Part>, ended: (value: undefined) => void) {
  yield* parts;
  ended(undefined);
}

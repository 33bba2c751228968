// A program of its own. It reads a list of leftovers a line, and clears away the last one when its parent is gone.
import { createInterface } from "node:readline";
import { clearAway } from "./leftovers";

let latest: string | undefined;
createInterface({ input: process.stdin })
  .on("line", (line) => {
    // A parent that is killed may leave half a line.
    if (line.endsWith("}")) latest = line;
  })
  .on("close", () => latest && clearAway(JSON.parse(latest)));

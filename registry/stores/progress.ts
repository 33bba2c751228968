import type { Reporter } from "../../core/reporter";

const INTERVAL_MS = 2000;
const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);

/** Whole lines, since the reporter may be Pulumi's log. A short transfer says nothing. */
export async function* withProgress(
  chunks: AsyncIterable<Buffer>,
  label: string,
  size: number,
  reporter: Reporter,
): AsyncGenerator<Buffer> {
  let done = 0;
  let reportedAt = Date.now();
  for await (const chunk of chunks) {
    done += chunk.length;
    if (Date.now() - reportedAt >= INTERVAL_MS) {
      reportedAt = Date.now();
      reporter.progress(`${label}: ${megabytes(done)} of ${megabytes(size)} MB (${Math.floor((100 * done) / size)}%)`);
    }
    yield chunk;
  }
}

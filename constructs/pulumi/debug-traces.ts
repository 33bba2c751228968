// For each property of a resource, Pulumi's SDK formats several stack traces through its source maps. It shows them
// only to someone who debugs a leaked promise, and they were most of what a sub-agent cost its program.

let installed: typeof Error.prepareStackTrace | undefined;

/** Leaves those traces empty from now on. Every other error keeps its stack. */
export function skipDebugTraces(): void {
  const format = Error.prepareStackTrace;
  if (!format || format === installed || process.env.PULUMI_DEBUG_PROMISE_LEAKS) return;
  installed = (error, frames) => (frames[0]?.getFunctionName() === "debuggablePromise" ? "" : format(error, frames));
  Error.prepareStackTrace = installed;
}

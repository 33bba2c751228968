export const MAX_BYTES = 10 * 1024 * 1024;
export const MAX_DEPTH = 100;
/** The parser needs some 300 bytes for each token, so 10 MiB of `1,1,1` would exhaust the heap. */
export const MAX_TOKENS = 4_000_000;

export const TOO_LARGE = "is larger than 10 MiB, which is the limit";
export const TOO_DEEP = `is nested more than ${MAX_DEPTH} levels deep, which is the limit`;

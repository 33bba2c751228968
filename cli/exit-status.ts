export const ExitStatus = { done: 0, failed: 1, wrongUsage: 2, changesFound: 3 } as const;

/** Where long work says what it is doing. Lines hold no secret. */
export interface Reporter {
  progress(line: string): void;
  warn(line: string): void;
}

export const silentReporter: Reporter = { progress() {}, warn() {} };

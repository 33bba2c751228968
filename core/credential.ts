import { readFileSync } from "node:fs";
import { ValidationError } from "./errors/validation-error";
import { decodeText } from "./yaml/text-file";

/**
 * A password, token or key: the value itself, or where to read it at each use.
 * Refresh and destroy run from stored inputs, so name a variable or a file for anything short-lived.
 */
export type Credential = string | { readonly env: string } | { readonly file: string };

/** `setting` names the credential in errors, as in `registry.password`. A file's final newline is dropped. */
export function readCredential(credential: Credential, setting: string): string {
  if (typeof credential === "string") return credential;
  const unavailable = (why: string) =>
    new ValidationError([{ severity: "error", code: "credential-unavailable", message: `${setting}: ${why}` }]);
  if ("env" in credential) {
    const value = process.env[credential.env];
    if (!value) throw unavailable(`the environment variable ${credential.env} is not set`);
    return value;
  }
  try {
    return decodeText(readFileSync(credential.file), credential.file).replace(/^\uFEFF|\r?\n$/g, "");
  } catch (error) {
    // Only the code: an error in decoding would show a line of the file.
    throw unavailable(`cannot read ${credential.file} (${(error as NodeJS.ErrnoException).code})`);
  }
}

/** What a 401 asks for. */
export type Challenge =
  | { readonly scheme: "basic" }
  | { readonly scheme: "bearer"; readonly realm: string; readonly service?: string; readonly scope?: string };

/** Reads WWW-Authenticate, which may offer several schemes. Bearer is preferred. */
export function parseChallenge(header = ""): Challenge | undefined {
  const schemes = new Map<string, Map<string, string>>();
  let parameters = new Map<string, string>();
  for (const [, name = "", quoted, bare] of header.matchAll(/([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) {
      parameters = new Map();
      schemes.set(name.toLowerCase(), parameters);
    } else {
      parameters.set(name.toLowerCase(), value);
    }
  }
  const bearer = schemes.get("bearer");
  const realm = bearer?.get("realm");
  if (bearer && realm) return { scheme: "bearer", realm, service: bearer.get("service"), scope: bearer.get("scope") };
  return schemes.has("basic") ? { scheme: "basic" } : undefined;
}

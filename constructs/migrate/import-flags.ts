import type { TypeRegistryOptions } from "../../registry/options";
import type { Report } from "./installation";
import { findSecrets } from "./secrets/in-text";

const ONE_WORD = /^[\w./:@=+-]+$/;
/** What double quotes keep as it is, in both of the shells that npm runs scripts with. */
const QUOTABLE = /^[\p{L}\w./:@=+~?&,#() -]+$/u;

/** The mirror's settings, as flags of the project's `npm run import`. Those that cannot stand there are reported. */
export function importFlags(registry: TypeRegistryOptions, known: ReadonlySet<string>, report: Report): string[] {
  function flag(name: string, value: string | undefined): string[] {
    if (!value) return [];
    if (QUOTABLE.test(value) && findSecrets(value, "", known).length === 0) {
      return [`--${name} ${ONE_WORD.test(value) ? value : `"${value}"`}`];
    }
    report.notCarriedOver.push(
      `--${name} of \`npm run import\`: it holds a secret, or text that a shell would change.`,
    );
    return [];
  }
  const { location, typesRepository, typesKeyUrl, plainHttp, verifySignatures, password, token } = registry;
  if (password || token) {
    report.notes.push("`npm run import` does not have the mirror's login: it uses that of `docker login`.");
  }
  return [
    ...flag("registry", location),
    ...flag("types-repository", typesRepository),
    ...flag("types-key-url", typesKeyUrl),
    ...(plainHttp ? ["--plain-http"] : []),
    ...(verifySignatures === false ? ["--no-verify-signatures"] : []),
  ];
}

// cdk8s hands what `toJson` gives to the `yaml` library, which leaves bare some strings that kubectl then misreads
// (`0o777`, `<<`, a line separator). That library knows its nodes by a global symbol, so that its copies can share
// them, and lets one kind, the alias, write its own text. So each of our objects passes for an alias.
import { toYaml } from "../../core/yaml/write";

const NODE_TYPE = Symbol.for("yaml.node.type");
const ALIAS = Symbol.for("yaml.alias");

/** Has `object` written as `render` prints it. To all else, such as JSON and snapshots, it stays plain data. */
export function withExactYaml(object: object): object {
  return Object.defineProperties(object, { [NODE_TYPE]: { value: ALIAS }, toString: { value: write } });
}

function write(this: object, context?: { readonly indent: string }): string {
  // Within some larger document, only one line is sure to fit.
  return context?.indent ? JSON.stringify(this) : toYaml(this).slice(0, -1);
}

import type { ScalarNode } from "../yaml/nodes";

const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|\d+)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const LARGEST_EXACT = 2n ** 53n;

/** What kubectl would read where the scalar is unquoted. Undefined for a number that JSON cannot carry exactly. */
export function asKubectlReads({ value, spelling }: ScalarNode): ScalarNode["value"] | undefined {
  if (spelling !== undefined && value !== null) {
    if (TRUE.test(spelling) || FALSE.test(spelling)) return TRUE.test(spelling);
    const digits = digitsOf(spelling);
    const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
    if (magnitude !== undefined) {
      const integer = BigInt(magnitude.replace(/^0(?=[0-7]+$)/, "0o"));
      return integer > LARGEST_EXACT ? undefined : Number(sign === "-" ? -integer : integer);
    }
    if (FLOAT.test(digits)) return Number.isFinite(Number(digits)) ? Number(digits) : spelling;
  }
  return typeof value === "number" && !Number.isFinite(value) ? undefined : value;
}

/** Go's reader drops every `_` after a sign or a digit, but after a point only those between digits. It takes `0b-1` too. */
function digitsOf(spelling: string): string {
  if (spelling.startsWith(".")) return spelling.replace(/(?<=\d)_(?=\d)/g, "");
  return /^[-+\d]/.test(spelling) ? spelling.replaceAll("_", "").replace(/^0b(?<sign>[-+])/, "$<sign>0b") : "";
}

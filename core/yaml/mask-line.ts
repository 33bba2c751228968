// Source lines end up in CI logs, so what may be secret is starred out of them.

const SECRET_WORDS = "pass|pasw|pwd|secret|token|key|licen|credential|auth|pin";
const SECRET_NAME = new RegExp(SECRET_WORDS, "i");
const SETTING_NAME = String.raw`[\w-]*(?:${SECRET_WORDS}|default)[\w-]*["']?(?:: +|=)`;
/** In quotes, or up to the next comma or brace that is no part of a `${…}`. */
const SETTING_VALUE = /"[^"]*"?|'[^']*'?|(?![\s[\]])(?:\$\{[^}]*\}|[^,{}])+/;
const SETTING = new RegExp(`(${SETTING_NAME})(${SETTING_VALUE.source})`, "gi");
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]*:)[^\s/@]+(?=@)/g;
const LEADING_KEY = /^([ -]*)(["']?[\w./-]+["']?):(?: |$)/;
const PUNCTUATED = /^((?:- |[ :,[\]{}])*)(.*?)((?:[ ,[\]{]|(?<!\$\{[^}]*)\})*)$/;

const stars = (text: string) => "*".repeat(text.length);
const isReference = (text: string) => /^["']?\$\{nr-[a-z]+:[\w./:\\-]+[\w |]*\}["']?$/.test(text.trim());
const isTrivial = (text: string) => /^["']?(|-?[\d.]{1,5}|true|false|yes|no|on|off|null|~)["']?$/i.test(text.trim());

/** Hides defaults, passwords in URLs, and the values of settings whose names suggest a secret. */
export function maskDefinitionLine(line: string): string {
  return line
    .replace(SETTING, (all, name: string, value: string) =>
      value.includes("${nr-") || (isTrivial(value) && !SECRET_NAME.test(name)) ? all : name + stars(value),
    )
    .replace(URL_PASSWORD, (password) => (isReference(password) ? password : stars(password)));
}

/**
 * Keeps keys, punctuation, references and trivial values. Without `keys` (the file did not parse), only the
 * line's first key is trusted to be one. What starts at or after `column` does not give away its length.
 */
export function maskValuesLine(line: string, keys: [number, number][] | undefined, column: number): string {
  let masked = "";
  let key = "";
  let position = 0;
  for (const [start, end] of [...(keys ?? leadingKey(line)), [line.length, line.length] as const]) {
    const [, before = "", value = "", after = ""] = PUNCTUATED.exec(line.slice(position, start)) ?? [];
    const shown = value === "" || isReference(value) || (key !== "" && isTrivial(value) && !SECRET_NAME.test(key));
    const hidden = position + before.length >= column ? "***" : stars(value);
    key = line.slice(start, end);
    masked += before + (shown ? value : hidden) + after + key;
    position = end;
  }
  return masked;
}

function leadingKey(line: string): [number, number][] {
  const [, indentation, key] = LEADING_KEY.exec(line) ?? [];
  return indentation === undefined || key === undefined ? [] : [[indentation.length, indentation.length + key.length]];
}

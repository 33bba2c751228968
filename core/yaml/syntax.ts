import {
  Composer,
  type CST,
  type Document,
  type ErrorCode,
  isScalar,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLError,
} from "../bundled/yaml";
import { fatal, Problems } from "../errors/problems";
import { MAX_BYTES, MAX_DEPTH, MAX_TOKENS, TOO_DEEP, TOO_LARGE } from "./limits";
import type { SourceFile } from "./source-file";
import { STANDARD_TAGS } from "./tags";

/** Past a few, they only echo the first. */
const MOST_SYNTAX_ERRORS = 20;
const MOST_ERRORS_OF_A_KIND = 200;
const MOST_DOCUMENTS = 100;
/** A long file that is no YAML at all shows that in its first characters, and the rest is then not parsed. */
const SAMPLE_LENGTH = 32 * 1024;
const QUOTE_IT = "if this is text, put it in quotes";

// The library's messages quote the source, which may be secret. Those that never do are passed on.
const MESSAGES: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: `this is not a valid anchor or alias; ${QUOTE_IT}`,
  BAD_COLLECTION_TYPE: "this tag is not supported",
  BAD_DQ_ESCAPE: "this is not a valid escape; between double quotes write \\\\ for a backslash, or use single quotes",
  BAD_SCALAR_START: `a value cannot start with this character; ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `a map cannot start here; check the indentation, or ${QUOTE_IT}`,
  MULTILINE_IMPLICIT_KEY: 'a key must be on one line, and be followed by ": "; check the indentation',
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs",
  TAG_RESOLVE_FAILED: `this tag is not supported; ${QUOTE_IT}`,
};
const QUOTE_NO_SOURCE: readonly ErrorCode[] = ["BAD_INDENT", "BLOCK_IN_FLOW", "KEY_OVER_1024_CHARS", "MISSING_CHAR"];
const UNEXPECTED = `this is not valid YAML; check the indentation and brackets, or ${QUOTE_IT}`;

export const PASTED_SPACE = "this is a no-break space, which YAML does not take for a space; type a plain one";

/** In a file that does not parse, these are the likely cause, and the parser would only tell their effects. */
const PASTING_MISTAKES: readonly [RegExp, string][] = [
  [/^`(?=``)/m, "this is a Markdown code fence; remove it and the one that closes it"],
  [/^[ -]*([\w./][\w./-]*:)?\u00a0/m, PASTED_SPACE],
  [/^<(?=<{6} )/m, "this is the marker of a merge conflict"],
];

/** The one document in a file, or null if it has none. Throws if the text is not well-formed or past a limit. */
export function parseDocument(source: SourceFile): ParsedNode | null {
  refuseUnlessText(source);
  if (source.text.length > 4 * SAMPLE_LENGTH) {
    // The cut makes errors of its own, but few, and near it.
    const sample = compose(source, SAMPLE_LENGTH).flatMap(errorsOf);
    const early = sample.filter(({ pos }) => pos[0] < SAMPLE_LENGTH / 2);
    if (early.length >= MOST_SYNTAX_ERRORS) refuseErrors(early, source);
  }
  refuseTooManyTokens(source);
  const documents = compose(source, source.text.length);
  refuseErrors(documents.flatMap(errorsOf), source);
  const [first, second] = documents.filter((document) => !isEmpty(document));
  if (!second) return first?.contents ?? null;
  throw fatal("invalid-yaml", "a second YAML document starts here; a file holds only one", {
    at: source.at(second.range[0]),
  });
}

/** Every document in a text, each with its own errors. Throws if it is nested too deep. */
export function parseDocuments(source: SourceFile): Document.Parsed[] {
  return compose(source, source.text.length, Number.POSITIVE_INFINITY);
}

/** The documents in the first `length` characters. */
function compose(source: SourceFile, length: number, mostDocuments = MOST_DOCUMENTS): Document.Parsed[] {
  // Duplicate keys and merges are left to our own walk: the library's take quadratic time.
  const composer = new Composer({
    schema: "core",
    customTags: STANDARD_TAGS,
    resolveKnownTags: false,
    merge: false,
    uniqueKeys: false,
  });
  limitErrors(composer);
  return [...composer.compose(tokens(source, length, mostDocuments), true, length)];
}

/** The library makes an Error, with its stack, of every mistake, and has no option to stop. */
function limitErrors(composer: Composer): void {
  const report: (...error: unknown[]) => void = Reflect.get(composer, "onError");
  const counts = new Map<string, number>();
  Reflect.set(composer, "onError", (place: unknown, code: ErrorCode, message: string, isWarning?: boolean) => {
    const kind = `${code} ${isWarning}`;
    const count = counts.get(kind) ?? 0;
    counts.set(kind, count + 1);
    if (count < MOST_ERRORS_OF_A_KIND) report(place, code, message, isWarning);
  });
}

function refuseErrors(found: YAMLError[], source: SourceFile): void {
  if (found.length === 0) return;
  for (const [pattern, message] of PASTING_MISTAKES) {
    const mistake = pattern.exec(source.text);
    if (mistake) throw fatal("invalid-yaml", message, { at: source.at(mistake.index + mistake[0].length - 1) });
  }
  // After a tab, the lines that follow it seem wrong too.
  const tabs = found.filter(({ code }) => code === "TAB_AS_INDENT");
  const causes = tabs.length > 0 ? tabs : found;
  causes.sort((a, b) => a.pos[0] - b.pos[0]);
  const problems = new Problems();
  let lastLine = 0;
  for (const { code, message, pos } of causes.slice(0, MOST_SYNTAX_ERRORS)) {
    const at = source.at(Math.min(pos[0], source.text.trimEnd().length));
    // One mistake often trips the parser several times on its line.
    const { line } = source.locate(at.offset);
    if (line === lastLine) continue;
    lastLine = line;
    const passedOn = QUOTE_NO_SOURCE.includes(code) ? message.replace(/^./, (first) => first.toLowerCase()) : undefined;
    problems.error("invalid-yaml", MESSAGES[code] ?? passedOn ?? UNEXPECTED, { at });
  }
  problems.throwIfFailed();
}

function refuseUnlessText(source: SourceFile): void {
  if (Buffer.byteLength(source.text) > MAX_BYTES)
    throw fatal("too-large", `the file ${TOO_LARGE}`, { at: source.at(0) });
  const control = source.text.search(/(?![\t\n\x7f-\x9f])\p{Cc}/u);
  if (control < 0) return;
  const message = "the file holds a control character, so it is not UTF-8 or UTF-16 text; save it as UTF-8";
  throw fatal("invalid-encoding", message, { at: source.at(control) });
}

function refuseTooManyTokens(source: SourceFile): void {
  // No character makes more than two tokens.
  if (source.text.length * 2 < MAX_TOKENS) return;
  let count = 0;
  for (const _ of new Lexer().lex(source.text)) {
    if (++count <= MAX_TOKENS) continue;
    const message = `the file has more than ${MAX_TOKENS / 1e6} million YAML tokens, which is the limit`;
    throw fatal("too-large", message, { at: source.at(0) });
  }
}

/** Parses lexeme by lexeme, so that endless nesting is refused before it costs time or stack. */
function* tokens(source: SourceFile, length: number, mostDocuments: number): Generator<CST.Token> {
  const parser = new Parser();
  let errors = 0;
  let documents = 0;
  for (const lexeme of new Lexer().lex(source.text.slice(0, length))) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error" && ++errors > MOST_SYNTAX_ERRORS) return;
      if (token.type === "document" && ++documents > mostDocuments) {
        throw fatal("invalid-yaml", "the file holds many YAML documents, and may hold only one", {
          at: source.at(token.offset),
        });
      }
    }
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) {
      throw fatal("too-deep", `the file ${TOO_DEEP}`, { at: source.at(parser.offset) });
    }
  }
  yield* parser.end();
}

function errorsOf({ errors, warnings }: Document.Parsed) {
  return [...errors, ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED" || code === "BAD_COLLECTION_TYPE")];
}

function isEmpty({ contents }: Document.Parsed): boolean {
  return contents === null || (isScalar(contents) && contents.value === null);
}

import type { Diagnostic, SourceLocation } from "./diagnostic";

/** `FILE:LINE:COLUMN: error CODE: message`, then the source line with a caret. `paint` may colour the label. */
export function formatDiagnostic(diagnostic: Diagnostic, paint: (label: string) => string = (label) => label): string {
  const { location, construct, severity, code, message } = diagnostic;
  const places = [construct, location && `${location.file}:${location.line}:${location.column}`];
  const heading = [...places.filter(Boolean), paint(`${severity} ${code}`), message].join(": ");
  return location?.sourceLine?.trim() ? `${heading}\n${excerpt(location)}` : heading;
}

function excerpt({ line, column, sourceLine }: SourceLocation): string {
  const gutter = `  ${line}`;
  return `${gutter} | ${sourceLine}\n${" ".repeat(gutter.length)} | ${" ".repeat(column - 1)}^`;
}

/** A workflow command that GitHub Actions shows on the line of the file. */
export function formatAnnotation({ location, severity, code, message }: Diagnostic): string {
  const place = location && { file: location.file, line: location.line, col: location.column };
  const properties = Object.entries({ ...place, title: code }).map(
    ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${severity} ${properties.join(",")}::${message.replace(/[%\r\n]/g, encodeURIComponent)}`;
}

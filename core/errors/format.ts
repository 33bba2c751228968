import type { Diagnostic } from "./diagnostic";

export function formatDiagnostic({ location, construct, severity, code, message }: Diagnostic): string {
  const places = [construct, location && `${location.file}:${location.line}:${location.column}`];
  return [...places.filter(Boolean), `${severity} ${code}`, message].join(": ");
}

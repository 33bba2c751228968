import { quoted } from "../errors/wording";
import { DURATION, wholeNumber } from "../field-formats";
import type { PlanBuilder } from "../plan-builder";
import { put } from "../records";
import type { PlanPath } from "../rendered";
import { toPlanText } from "../templates/text";
import { entriesOf, field, itemsOf, type Node, stringIn } from "../yaml/nodes";
import { buildPath } from "./commands";
import type { HostCheck, HostHealth, OperatingSystem, PlanText } from "./plan";

const PORT = wholeNumber(1, 65_535);
const STATUS_CODE = wholeNumber(100, 599);
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

export function buildHealth(node: Node | undefined, os: OperatingSystem, builder: PlanBuilder): HostHealth {
  const checks = itemsOf(field(node, "checks"));
  const kindOf = (check: Node) => stringIn(field(check, "kind"));
  for (const { at } of checks.filter((check) => kindOf(check) === "Process").slice(1)) {
    builder.problems.error("invalid-field", "a Process check covers every executable, so it can be given only once", {
      at,
    });
  }
  return {
    intervalMs: builder.read(node, "interval", ["health", "intervalMs"], DURATION) ?? 60_000,
    initialDelayMs: builder.read(node, "initial_delay", ["health", "initialDelayMs"], DURATION) ?? 0,
    timeoutMs: builder.read(node, "timeout", ["health", "timeoutMs"], DURATION) ?? 15_000,
    checks: checks.map((check, index): HostCheck => {
      const path = ["health", "checks", index];
      if (kindOf(check) === "Http") return buildHttpCheck(check, path, builder);
      if (kindOf(check) !== "File") return { kind: "Process" };
      return { kind: "File", path: toPlanText(buildPath(field(check, "path"), [...path, "path"], os, builder)) };
    }),
  };
}

function buildHttpCheck(check: Node, path: PlanPath, builder: PlanBuilder): HostCheck {
  function oneLine(node: Node | undefined, ...place: string[]): PlanText {
    const text = node && builder.text(node, [...path, ...place]);
    if (text?.parts.some((part) => typeof part === "string" && /[\r\n\0]/.test(part))) {
      builder.refuse(node, `${place.join(".")} of an Http check must be on one line`);
    }
    return text ? toPlanText(text) : "";
  }

  const headers: Record<string, PlanText> = {};
  for (const { name, key, value } of entriesOf(field(check, "headers"))) {
    if (HEADER_NAME.test(name)) put(headers, name, oneLine(value, "headers", name));
    else builder.problems.error("invalid-name", `${quoted(name)} cannot name an HTTP header`, { at: key.at });
  }
  const requested = oneLine(builder.optional(check, "path"), "path");
  return {
    kind: "Http",
    host: oneLine(builder.optional(check, "host"), "host") || "127.0.0.1",
    port: builder.read(check, "port", [...path, "port"], PORT) ?? 80,
    path: typeof requested === "string" && !requested.startsWith("/") ? `/${requested}` : requested,
    headers,
    healthyStatusCodes: itemsOf(field(check, "healthy_status_codes")).map((code, index) => {
      const text = builder.text(code, [...path, "healthyStatusCodes", index]);
      return builder.parse(text, code, "a status code", STATUS_CODE) ?? 200;
    }),
  };
}

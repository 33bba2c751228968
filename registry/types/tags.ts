import type { Platform } from "../../core/definition/definition";

const TAG_PREFIXES: Readonly<Record<Platform, string>> = {
  kubernetes: "kubernetes",
  linux: "host-linux",
  windows: "host-windows",
};

export const PLATFORMS = Object.keys(TAG_PREFIXES) as Platform[];

export const isExactVersion = (text: string) => /^\d+\.\d+\.\d+$/.test(text);

/** A tag has no namespace. */
export function typeTag(platform: Platform, name: string, version: string): string {
  return `${TAG_PREFIXES[platform]}-${name}-${version}`;
}

/** The versions of the named type that these tags hold, for any platform. */
export function versionsIn(tags: readonly string[], name: string): string[] {
  const prefixes = PLATFORMS.map((platform) => typeTag(platform, name, ""));
  const versions = prefixes.flatMap((prefix) =>
    tags.filter((tag) => tag.startsWith(prefix)).map((tag) => tag.slice(prefix.length)),
  );
  return [...new Set(versions)].filter(isExactVersion);
}

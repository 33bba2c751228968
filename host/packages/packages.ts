import { getOrAdd } from "../../core/records";
import type { PinnedRegistryOptions } from "../../registry/options";
import type { VerifiedPackage } from "../../registry/package-source";
import type { Installation } from "../installation";
import { type InstalledPackage, type Ledger, type PackageContent, packagesOf } from "../ledger/ledger";
import type { AgentSession } from "../session";
import { readInventory, takeInventory } from "./inventory";
import { downloaderOf } from "./sources";

/** Gets the packages of one apply. It may need one before it takes its lock and after, and fetches it once. */
export class Packages {
  readonly #fetched = new Map<string, Promise<VerifiedPackage>>();

  constructor(
    private readonly session: AgentSession,
    private readonly options: PinnedRegistryOptions = {},
  ) {}

  /** Adds, with no request, the content of the packages that the ledger knows, and the versions to keep. */
  withRecorded(wanted: Installation, ledger: Ledger | undefined): Installation {
    const packages = wanted.packages.map((one) => ({ ...one, content: this.#recordedContent(one, ledger) }));
    const previousPackages = packages.flatMap(({ name, directory }) => {
      const previous = appliedPackages(ledger).find((other) => other.name === name && other.directory !== directory);
      return previous ?? [];
    });
    return { ...wanted, packages, previousPackages };
  }

  /** Verifies and downloads, to this machine. */
  async fetch(wanted: InstalledPackage, ledger: Ledger | undefined): Promise<VerifiedPackage> {
    const { session, options } = this;
    const { architecture } = await session.target.facts();
    const platform = { os: session.paths.os, architecture };
    const appliedDigest = recordedAs(wanted, ledger)?.content?.digest;
    const context = { platform, appliedDigest, options, reporter: session.host.reporter };

    const key = JSON.stringify([wanted.source, appliedDigest]);
    return getOrAdd(this.#fetched, key, () => downloaderOf(wanted.source).fetch(wanted.source, context));
  }

  /** What a package holds, for comparing with a directory that is already on the host. */
  async read(wanted: InstalledPackage, ledger: Ledger | undefined): Promise<PackageContent> {
    const verified = await this.fetch(wanted, ledger);
    const recorded = recordedAs(wanted, ledger)?.content;
    if (recorded?.digest === verified.digest) return { ...recorded, signed: verified.signed };
    return readInventory(verified);
  }

  async unpack(wanted: InstalledPackage, ledger: Ledger | undefined, directory: string): Promise<PackageContent> {
    const verified = await this.fetch(wanted, ledger);
    return takeInventory(verified, (entries) => this.session.target.unpack(directory, entries));
  }

  #recordedContent(wanted: InstalledPackage, ledger: Ledger | undefined): PackageContent | undefined {
    const recorded = recordedAs(wanted, ledger);
    if (!recorded?.content) return undefined;
    const { content, source } = recorded;
    const downloader = downloaderOf(source);
    if (downloader.needsVerifying(wanted.source, { source, signed: content.signed }, this.options)) return undefined;
    const digest = downloader.pinnedDigest(wanted.source, this.options, content.digest) ?? content.digest;
    return digest === content.digest ? content : undefined;
  }
}

/** For progress lines. */
export function describePackage({ name, source }: InstalledPackage): string {
  return `the package ${name} ${source.version}`;
}

function appliedPackages(ledger: Ledger | undefined): InstalledPackage[] {
  return packagesOf(ledger?.applied ? [ledger.applied] : []);
}

function recordedAs(wanted: InstalledPackage, ledger: Ledger | undefined): InstalledPackage | undefined {
  const { describe } = downloaderOf(wanted.source);
  return appliedPackages(ledger)
    .filter(({ directory, source }) => directory === wanted.directory && source.kind === wanted.source.kind)
    .find(({ source }) => describe(source) === describe(wanted.source));
}

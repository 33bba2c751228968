import { RegistryError } from "../../core/errors/registry-error";
import type { Client, Trusted } from "../client";
import { formatPackage, type PackageName, parseVersion } from "../oci/reference";
import type { PublicKey } from "../options";
import { keyClaim } from "../pull-package";
import type { KeyClaim } from "../trust/keyring";
import type { Lock } from "./lock-file";

/** One tag, with what the lock file says of it. */
export interface Wanted {
  /** For messages. */
  readonly name: string;
  readonly repository: string;
  readonly reference: string;
  readonly pin?: string;
  readonly claim: KeyClaim;
}

export interface LockPolicy {
  /** Resolve afresh, and replace the pins. */
  readonly update?: boolean;
  /** Pin signing keys that are not pinned yet. */
  readonly pinKeys?: boolean;
}

/** Resolves names as the lock file says, and adds to `lock` what it did not say yet. */
export class LockedClient {
  constructor(
    readonly client: Client,
    readonly lock: Lock,
    readonly policy: LockPolicy = {},
  ) {}

  /** The pin that holds: none, during an update. */
  held<Pin>(pin: Pin | undefined): Pin | undefined {
    return this.policy.update ? undefined : pin;
  }

  /** Verifies, then lets `read` get the content. With a pin and a warm cache, neither makes a request. */
  resolve<Result>(wanted: Wanted, read: (trusted: Trusted, via: Client) => Promise<Result>): Promise<Result> {
    const { name, repository, reference, pin, claim } = wanted;
    const from = async (via: Client) => {
      await refuseMovedTag(via, wanted);
      return read(await via.resolve(repository, pin ?? reference, claim, name), via);
    };
    return pin ? this.client.cacheFirst(from) : from(this.client);
  }

  /** Pins the top digest, which covers every platform. Downloads no archive. */
  async package(name: PackageName): Promise<Trusted> {
    const { repository } = name;
    const { digest, reference } = parseVersion(name);
    const label = formatPackage(name);
    const pin = digest ?? this.held(this.lock.packages[label]);
    const wanted = { name: label, repository, reference, pin, claim: keyClaim(name, this.lock) };
    const trusted = await this.resolve(wanted, async (found) => found);
    if (!trusted.keys) this.client.warnUnverified(label);
    if (!digest) this.lock.packages[label] = trusted.manifest.descriptor.digest;
    return trusted;
  }

  /** Pins the keys if that was asked for, and renews pinned ones in an update. Gives those pinned, if any. */
  async pinKeys(
    section: "typeKeys" | "packageKeys",
    name: string,
    repository: string,
    url: string,
  ): Promise<readonly PublicKey[] | undefined> {
    const pins = this.lock[section];
    if ((pins[name] ? this.policy.update : this.policy.pinKeys) && this.client.options.verifySignatures !== false) {
      const trusted = await this.client.keyring.keysFor(repository, { url });
      if (trusted && pins[name] && material(pins[name]) !== material(trusted.keys)) {
        this.client.reporter.warn(`The keys pinned for ${name} are replaced by ${trusted.origin}`);
      }
      if (trusted) pins[name] = trusted.keys;
    }
    return pins[name];
  }
}

const material = (keys: readonly PublicKey[]) => `${keys.map(({ x }) => x).sort()}`;

/** Offline, the cache could only tell where the tag was once. A tag that is gone is no change: the digest still serves. */
async function refuseMovedTag(via: Client, { name, repository, reference, pin }: Wanted): Promise<void> {
  if (!pin || pin === reference || (via.options.offline && !via.isFolder)) return;
  const current = (await via.source.manifest(repository, reference))?.descriptor.digest;
  if (!current || current === pin) return;
  const change = `${name} is now ${current} in ${via.source.name}, but the lock file has ${pin}`;
  throw new RegistryError("digest-changed", `${change}. If you expect that, run import with --update.`);
}

import { ValidationError } from "../../core/errors/validation-error";
import { identityOf } from "../../core/kubernetes/objects";
import type { Manifest } from "../../core/kubernetes/plan";

/** Who renders each object of one cluster. Applied one after the other, the second would silently win. */
export class Claims {
  readonly #owners = new Map<string, string>();

  /** `advice` ends the message of a clash. */
  constructor(private readonly advice: string) {}

  claim(owner: string, objects: readonly Manifest[]): void {
    const identities = objects.map(identityOf);
    const clashes = identities.filter((identity) => this.#owners.has(identity));
    if (clashes.length > 0) {
      throw new ValidationError(
        clashes.map((identity) => ({
          severity: "error",
          code: "duplicate-object",
          construct: owner,
          message: `${this.#owners.get(identity)} and ${owner} both render ${identity}; ${this.advice}`,
        })),
      );
    }
    for (const identity of identities) this.#owners.set(identity, owner);
  }
}

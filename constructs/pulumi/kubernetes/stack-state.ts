import { core } from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Claims } from "../../kubernetes/claims";
import { namespaceManifest } from "../../kubernetes/namespaces";
import { markParts } from "../inputs";
import { settle } from "./settle";

/** By the run's monitor, since the Automation API runs many programs in one process. Then by provider. */
const clusters = new WeakMap<object, Map<pulumi.ProviderResource | undefined, Cluster>>();

/** What the sub-agents that go through one provider share, during one run of a program. */
export class Cluster {
  static of(provider: pulumi.ProviderResource | undefined): Cluster {
    const run = pulumi.runtime.getMonitor() ?? pulumi;
    const byProvider = clusters.get(run) ?? new Map<pulumi.ProviderResource | undefined, Cluster>();
    const cluster = byProvider.get(provider) ?? new Cluster(provider);
    clusters.set(run, byProvider.set(provider, cluster));
    return cluster;
  }

  readonly claims = new Claims("give one another agentId or namespace");
  readonly #namespaces = new Map<string, Promise<pulumi.Resource>>();

  private constructor(private readonly provider: pulumi.ProviderResource | undefined) {}

  namespace(name: string, asker: string): Promise<pulumi.Resource> {
    const existing = this.#namespaces.get(name);
    if (existing) return existing;
    const manifest = namespaceManifest(name);
    this.claims.claim(`createNamespaces of ${asker}`, [manifest]);
    const namespace = this.#register(name, { name, labels: manifest.metadata.labels });
    this.#namespaces.set(name, namespace);
    return namespace;
  }

  /** For a preview that does not know the name yet, and so cannot tell who shares it. */
  unknownNamespace(title: string): Promise<pulumi.Resource> {
    const name = markParts("", { secretPaths: [], unknownPaths: [[]] }) as pulumi.Output<string>;
    return this.#register(title, { name, labels: namespaceManifest("").metadata.labels });
  }

  /**
   * It has no parent, and its name owes nothing to who asked. Otherwise removing that sub-agent would delete the
   * namespace, with all that the others have in it.
   */
  async #register(title: string, metadata: NonNullable<core.v1.NamespaceArgs["metadata"]>): Promise<pulumi.Resource> {
    const { provider } = this;
    const providerName =
      provider &&
      String(await settle(provider.urn))
        .split("::")
        .pop();
    const name = ["agent-constructs", providerName, title].filter(Boolean).join("/");
    return new core.v1.Namespace(name, { metadata }, { provider });
  }
}

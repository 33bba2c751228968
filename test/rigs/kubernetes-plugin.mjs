// Stands in for Pulumi's Kubernetes plugin, which cannot be fetched on a closed network. It reaches no cluster:
// it stores what it is given, and appends each operation to the file that OPERATIONS_LOG names.
import { appendFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import pulumi from "@pulumi/pulumi";

function record(operation, urn) {
  appendFileSync(process.env.OPERATIONS_LOG, `${operation} ${urn.split("::").pop()}\n`);
}

function stored(object) {
  return { ...object, metadata: { ...object.metadata, resourceVersion: String(process.hrtime.bigint()) } };
}

const provider = {
  version: "4.34.2",
  /** As the plugin does by default: an object at another address, or a Secret with other data, is deleted first. */
  async diff(_id, _urn, old, object) {
    const addressOf = ({ metadata }) => [metadata?.name, metadata?.namespace];
    const replaces = [
      ...(isDeepStrictEqual(addressOf(old), addressOf(object)) ? [] : ["metadata"]),
      ...(isDeepStrictEqual(old.stringData, object.stringData) ? [] : ["stringData"]),
    ];
    return replaces.length > 0 ? { changes: true, replaces, deleteBeforeReplace: true } : {};
  },
  async create(urn, object) {
    record("create", urn);
    return { id: object.metadata.name, outs: stored(object) };
  },
  async update(_id, urn, _old, object) {
    record("update", urn);
    return { outs: stored(object) };
  },
  async delete(_id, urn) {
    record("delete", urn);
  },
};
await pulumi.provider.main(provider, process.argv.slice(2));

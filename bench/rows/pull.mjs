// `apply` of a signed package with an empty cache, as a whole process, beside `oras pull` and `tar xzf`.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { Header } from "tar/header";
import { condaProgram } from "../../scripts/tools/conda.mjs";
import { startDockerRegistry } from "../../test/rigs/docker-registry.mjs";
import { buildPackage, signingKey } from "../../test/rigs/packages.mjs";
import { cliPath } from "../../test/rigs/processes.mjs";
import { scratch } from "../../test/rigs/scratch.mjs";
import { findBelow, fixture, REPOSITORY, using } from "../agents.mjs";
import { interleave, numbered, weighedRun } from "../measure.mjs";
import { amount, timesAsMuch } from "../report.mjs";

/** A package holds `files` times the same `fileBytes`, a multiple of tar's block. */
export const full = { files: 10, fileBytes: 39_063 * 512, rounds: 7 };
export const tiny = { files: 1, fileBytes: 200 * 512, rounds: 1 };

const COMPRESSION = 57 / 200;

export function measure({ files, fileBytes, rounds }) {
  const oras = condaProgram("oras", "oras=1.2.3");
  const content = programLike(oras, fileBytes);
  const key = signingKey();
  const keyFile = join(scratch({ "keys.json": key.jwks }), "keys.json");

  return using(startDockerRegistry(), async ({ host }) => {
    async function publish(count) {
      const [path, version] = [archiveOf(content, count), `files-${count}`];
      await buildPackage({ location: host, registry: { plainHttp: true }, repository: REPOSITORY, version, path, key });
      const megabytes = (bytes) => Math.round(bytes / 1e6);
      return {
        count,
        version,
        name: `${megabytes(statSync(path).size)} MB (${megabytes(count * fileBytes)} unpacked)`,
      };
    }
    async function unpack({ count, version }, [program, ...args]) {
      const cwd = scratch({ "values.yaml": `version: ${version}\n` });
      const env = { XDG_CACHE_HOME: join(cwd, "cache"), DOCKER_CONFIG: cwd };
      const { seconds, megabytes } = await weighedRun(program, args, { cwd, env });
      const folder = dirname(findBelow(cwd, "file-0"));
      const unpacked = readdirSync(folder).filter((name) => name.startsWith("file-"));
      assert.equal(unpacked.filter((name) => readFileSync(join(folder, name)).equals(content)).length, count);
      rmSync(cwd, { recursive: true });
      return { seconds, megabytes };
    }
    const apply = [
      ...[process.execPath, cliPath, "apply", fixture("package.yaml"), "--id=agent", "--values=values.yaml"],
      ...["--root=root", "--supervisor=standalone", `--registry=${host}`, "--plain-http", `--public-key=${keyFile}`],
    ];

    const usual = await publish(files);
    const reference = `${host}/${REPOSITORY}:${usual.version}`;
    const { ours, theirs } = await interleave(rounds, {
      ours: () => unpack(usual, apply),
      theirs: () => unpack(usual, ["sh", "-c", '"$0" pull --plain-http "$1" && tar xzf *.tar.gz', oras, reference]),
    });
    const large = await publish(10 * files);
    return [
      timesAsMuch(usual.name, { ours: ours.seconds, beside: "oras and tar", theirs: theirs.seconds, goal: 1 }),
      amount(`${usual.name}, memory`, { ours: ours.megabytes, unit: "MB", limit: 150 }),
      amount(`${large.name}, memory`, { ours: [(await unpack(large, apply)).megabytes], unit: "MB", limit: 150 }),
    ];
  });
}

/** Agents are mostly Go programs. This repeats one, and ends with as many zeros as give the wanted compression. */
function programLike(program, bytes) {
  const code = Buffer.alloc(bytes, readFileSync(program));
  let kept = bytes;
  for (let guess = 0; guess < 3; guess++) {
    kept = Math.min(bytes, Math.round((kept * bytes * COMPRESSION) / gzipSync(code.subarray(0, kept)).length));
  }
  return code.fill(0, kept);
}

/** A gzip file may be several in a row, so the content is compressed only once. */
function archiveOf(content, count) {
  const compressed = gzipSync(content);
  const members = numbered(count, "file").flatMap((path) => {
    const header = Buffer.alloc(512);
    new Header({ path, type: "File", mode: 0o755, size: content.length, mtime: new Date() }).encode(header);
    return [gzipSync(header), compressed];
  });
  const path = join(scratch(), "package.tar.gz");
  writeFileSync(path, Buffer.concat([...members, gzipSync(Buffer.alloc(1024))]));
  return path;
}

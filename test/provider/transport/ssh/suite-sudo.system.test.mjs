import { execFileSync } from "node:child_process";
import { describe } from "node:test";
import { needs } from "../../../rigs/requirements.mjs";
import { pathWith, prepareSshd } from "../../../rigs/sshd.mjs";
import { hostSuiteOverSsh } from "./host-suite.mjs";

/** What the docs say that a host needs, and so no tar, unzip or curl. */
function minimalImage() {
  const coreutils = execFileSync("dpkg", ["--listfiles", "coreutils"], { encoding: "utf8" }).match(/(?<=\/bin\/).+/g);
  return { PATH: pathWith(...coreutils, "sh", "flock", "setsid", "sudo") };
}

describe("over SSH with sudo, on a minimal image", needs(prepareSshd), () =>
  hostSuiteOverSsh({ user: "admin", sudo: true, sessionEnv: minimalImage }),
);

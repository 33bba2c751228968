import assert from "node:assert/strict";
import { test } from "node:test";
import { ROOT } from "../host/accounts/machine-host.mjs";
import { needs } from "../rigs/requirements.mjs";
import { prepareHostsTutorial, startHostsTutorial } from "./hosts-tutorial.mjs";

test("the host tutorial works as it is written", needs(prepareHostsTutorial), async (t) => {
  const { tutorial, machine, stop } = await startHostsTutorial();
  t.after(stop);
  const onServer = async (command) => (await machine.shell(command)).stdout.trim();

  await tutorial.follow({ until: "pulumi destroy" });
  const install = tutorial.transcript.find(({ code }) => code.includes("pulumi up"));
  assert.match(install.output, /node on web-1: unpacking the package exporter 1\.12\.1$/m);
  assert.equal(await onServer("ps -C node_exporter -o user:32="), "node_exporter");
  assert.match(await onServer(`ls ${ROOT}/filesystem/node`), /^web\.yml$/m);

  await tutorial.follow();
  assert.equal(await onServer(`ps -C node_exporter -o pid=; ls -A ${ROOT}`), "");
  assert.equal(await onServer("id --name --user node_exporter"), "node_exporter");
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openPlugin } from "../support/memory.js";
import { actions } from "../support/world.js";
import { UpgradeMachine } from "./machine.js";
import { CURRENT, RELEASES } from "./releases.js";

const MEMORIES = { user: "Prefers metric units.", lesson: "Deploys wait for Tuesday.", diary: "Met the auditor." };

/** Writes a memory of each kind through the plugin that the space has checked out. */
async function remember(machine, space) {
  vi.stubEnv("WOPAL_HOME", machine.home.root);
  vi.stubEnv("WOPAL_SPACE_ROOT", space.root);
  vi.stubEnv("WOPAL_EMBEDDING_BASE_URL", undefined);
  onTestFinished(() => vi.unstubAllEnvs());
  const { default: plugin } = await import(space.path(".wopal/plugins/wopal-plugin/index.ts"));
  const client = { app: { log() {} }, tui: { showToast() {} } };
  const hooks = await plugin({ client, directory: space.root });
  const ask = (properties) => hooks.event({ event: { type: "permission.asked", properties } });
  for (const [kind, text] of Object.entries(MEMORIES))
    await hooks.tool.memory_write.execute({ kind, text }, { worktree: space.root, ask });
}

test.each(RELEASES)("a space on the starter of %s gets the starter's changes, and no other", async (release) => {
  const machine = new UpgradeMachine(release);
  const space = machine.space("work");
  await machine.wopal("init");
  await machine.wopal("apply --yes");
  await machine.wopal("space init blog --type content --yes");
  machine.worktree("work").commit({ "rules/mine.md": "mine\n" });
  await remember(machine, space);
  const files = machine.userFiles();

  machine.installWithReleasedStarter(CURRENT);
  expect(actions(await machine.plan())).toEqual([]);

  // One more file makes the starter differ, also while it is otherwise the release's.
  machine.install(CURRENT);
  writeFileSync(join(machine.installed, "starter/main/rules/added.md"), "added\n");
  const { run } = await machine.converge();
  expect(space.read(".wopal/rules/added.md")).toBe("added\n");
  expect(space.read(".wopal/rules/mine.md")).toBe("mine\n");

  // A write shows that an entry is read: the plugin quotes it, and adds no second one.
  const { write, questions } = await openPlugin(space, { WOPAL_HOME: machine.home.root });
  for (const [kind, text] of Object.entries(MEMORIES)) expect(await write(kind, text)).toContain(text);
  expect(questions).toEqual([]);

  await machine.wopal(`undo ${run} --yes`);
  expect(machine.userFiles()).toEqual(files);
});

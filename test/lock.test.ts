import { spawn } from "node:child_process";
import { once } from "node:events";
import { utimesSync } from "node:fs";
import { hostname } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { asWriter } from "../src/core/recover.js";
import { lockHolder, withLock } from "../src/host/lock.js";
import { processStatus } from "../src/host/processes.js";
import { beforeFirstApply } from "./support/crashes.js";
import { Folder, scratch, World } from "./support/world.js";

const LONG_AGO = new Date(2020, 0);

function shell(script, ...args) {
  const child = spawn("sh", ["-c", script, "sh", ...args]);
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

test("of two applies at once, one does the work and the other finds nothing left", async () => {
  const world = beforeFirstApply(new World());
  const runs = await asWriter(world.home.root, async () => {
    const started = [world.start("apply --yes"), world.start("apply --yes")];
    await Promise.all(started.map(({ child }) => once(child.stderr, "data")));
    return started;
  });

  for (const { code, stderr } of await Promise.all(runs.map(({ done }) => done)))
    expect([code, stderr]).toEqual([0, expect.stringContaining(`Waiting for process ${process.pid}`)]);
  expect([world.home.list("reconcile/runs"), world.home.list("reconcile/writer")]).toEqual([["1"], []]);
  expect(world.worktree("work").read("rules/tone.md")).toBe("be kind\n");
});

test("a lock frees itself at once if its holder has ended, is a zombie, or lost its id to another process", async () => {
  const ended = shell("exit");
  await once(ended, "close");
  const zombie = Number(String(await once(shell("sleep 0.1 & echo $!; exec sleep 60").stdout, "data")));
  await vi.waitFor(async () => expect((await processStatus(zombie)).hasExited).toBe(true), { timeout: 10_000 });
  const folder = new Folder(scratch()).write({
    [`${ended.pid}@${hostname()}`]: "",
    [`${zombie}@${hostname()}`]: "",
    [`${process.pid}@${hostname()}`]: "v1 wopal.process=00 another-birth\n",
  });
  const onWait = vi.fn();

  expect(await lockHolder(folder.root)).toBeUndefined();
  expect(await withLock(folder.root, async () => folder.list(), onWait)).toEqual([`${process.pid}@${hostname()}`]);
  expect(onWait).not.toHaveBeenCalled();
});

test("a suspended holder keeps the lock; one on another host keeps it while it shows signs of life", async () => {
  const folder = new Folder(scratch());
  await withLock(folder.root, async () => {
    utimesSync(folder.path(folder.list()[0]), LONG_AGO, LONG_AGO);
    expect(await lockHolder(folder.root)).toBe(`process ${process.pid} on ${hostname()}`);
  });

  folder.write({ "7@elsewhere": "" });
  expect(await lockHolder(folder.root)).toBe("process 7 on elsewhere");
  utimesSync(folder.path("7@elsewhere"), LONG_AGO, LONG_AGO);
  expect(await lockHolder(folder.root)).toBeUndefined();
});

test("a git that hangs after its wopal died is ended, and no other process is", async () => {
  const ended = shell("exit");
  await once(ended, "close");
  const mark = `wopal.process=${process.pid}`;
  const [orphan, other] = [shell("read line", "-c", mark), shell("read line", "-c", `${mark}0`)];
  const folder = new Folder(scratch()).write({ [`${ended.pid}@${hostname()}`]: `v1 ${mark} 1\n` });

  await withLock(folder.root, async () => {
    expect([(await processStatus(orphan.pid)).hasExited, (await processStatus(other.pid)).hasExited]).toEqual([
      true,
      false,
    ]);
  });
});

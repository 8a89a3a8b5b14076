import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../src/host/programs.js";
import { SCHEDULER_PROGRAMS } from "./support/sandbox.js";
import { World } from "./support/world.js";

test("neither a test nor the wopal that it starts has a real home or scheduler", () => {
  const { env, root } = new World();
  expect(homedir()).toContain("wopal-sandbox-");
  for (const name of ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"]) {
    expect(process.env[name]).toContain(homedir());
    expect(env[name]).toContain(root);
  }
  for (const name of SCHEDULER_PROGRAMS) expect(dirname(findProgram(name, env.PATH))).toBe(join(homedir(), "bin"));
});

function windows() {
  const world = new World().write({ "node.exe": { link: process.execPath } });
  world.env.NODE_OPTIONS = `--require ${JSON.stringify(join(import.meta.dirname, "support/windows.cjs"))}`;
  return world;
}

test.skipIf(process.platform === "win32")(
  "on Windows, links are junctions or copies, and a busy rename is retried",
  async () => {
    const world = windows().declare({ spaces: { work: { memory: "./memory" } } });
    world.source.publish("main", {
      "rules/alias.md": { link: "tone.md" },
      "skills/again": { link: "plan" },
      "skills/plan/self": { link: "." },
    });
    await world.converge();
    expect(fs.lstatSync(world.home.path("rules/alias.md")).isFile()).toBe(true);
    expect([world.home.read("rules/alias.md"), world.home.list("skills/again")]).toEqual(["be kind\n", ["SKILL.md"]]);

    world.move("dotfiles/memory", "dotfiles/moved");
    await world.declare({ base: { mode: "symlink" }, spaces: { work: { memory: "./moved" } } }).converge();
    expect(fs.readlinkSync(world.space("work").path(".wopal-space/memory"))).toBe(world.dotfiles.path("moved"));
    expect(fs.readlinkSync(world.home.path("rules"))).toBe(world.clone().path("rules"));
  },
);

test.skipIf(process.platform === "win32")("on Windows, `notify` starts a batch file through cmd", async () => {
  const world = windows().declare({ ontologies: {}, drift: { every: "1h", notify: ["./tell.cmd", "a & b"] } });
  world.write({ "dotfiles/tell.cmd": "@echo told\r\n", "cmd.exe": '#!/bin/sh\necho "$*" >> "$HOME/started"\n' });
  fs.chmodSync(world.path("cmd.exe"), 0o755);
  expect(await world.wopal("run-job", { env: { comspec: world.path("cmd.exe") } })).toContain("notified");
  expect(world.read("started")).toMatch(/\/c ".*tell\.cmd" "a & b""$/m);
});

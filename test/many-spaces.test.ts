// With 16 or more new spaces, wopal adds their worktrees without `git worktree add`.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Crashes } from "./support/crashes.js";
import { actions, applied, World } from "./support/world.js";

const MANY = { spaces: Object.fromEntries(Array.from({ length: 17 }, (_, n) => [`s${n}`, {}])) };

test("git takes each of many new worktrees as its own: it commits in one, moves one, removes one and prunes none", async () => {
  const world = new World().declare(MANY);
  await world.wopal("apply --yes");
  const clone = world.clone();
  expect(actions((await world.json("plan")).data)).toEqual([]);

  world.worktree("s0").write({ "rules/mine.md": "mine\n" });
  world.worktree("s0").git("add", "rules/mine.md");
  world.worktree("s0").git("commit", "--message", "Mine");
  expect(clone.git("show", "space/s0:rules/mine.md")).toBe("mine");
  expect(world.worktree("s0").git("reflog", "-1", "--format=%gs")).toBe("commit: Mine");
  expect(() => clone.git("worktree", "add", world.path("second"), "space/s1")).toThrow(/already/);

  clone.git("worktree", "move", world.worktree("s2").root, world.path("moved"));
  clone.git("worktree", "remove", "--force", world.worktree("s3").root);
  clone.git("worktree", "prune");
  clone.git("gc", "--quiet", "--prune=now");
  clone.git("fsck", "--no-dangling");
  expect(clone.git("worktree", "list").match(/\[space\/s\d+\]$/gm)).toHaveLength(16);
  expect(clone.git("-C", world.path("moved"), "status", "--short", "--branch")).toBe("## space/s2");
});

test("many new worktrees get the main worktree's own settings, as a few do", async () => {
  const world = await applied();
  world.clone().git("config", "extensions.worktreeConfig", "true");
  world.clone().git("config", "--worktree", "user.signingKey", "mine");
  await world.declare(MANY).wopal("apply --yes");
  expect(world.worktree("s16").git("config", "user.signingKey")).toBe("mine");
});

test("a kill while many worktrees are half made leaves none of them behind", async () => {
  const world = new World().declare(MANY);
  const { signal } = await new Crashes(world, /^git read-tree .*: files/).run("apply --yes");
  expect(signal).toBe("SIGKILL");

  await world.wopal("apply --yes");
  expect(actions((await world.json("plan")).data)).toEqual([]);
  expect(readdirSync(world.clone().path(".git/worktrees"))).toHaveLength(17);
  const names = Object.keys(MANY.spaces).flatMap((name) => readdirSync(world.space(name).root));
  expect(names.filter((name) => name.startsWith("wopal-"))).toEqual([]);
});

test("among many new spaces, one whose branch another worktree is on gets no second checkout", async () => {
  const world = await applied();
  world.clone().git("worktree", "add", "-b", "space/s1", world.path("mine"));
  world.clone().git("update-ref", "-d", "refs/heads/space/s1");
  world.declare(MANY);

  const { code, output } = await world.run("apply --yes");
  expect(output).toContain("mine");
  expect(code).toBe(1);
  const checkouts = world.clone().git("worktree", "list");
  expect(checkouts.match(/\[space\/s1\]/g)).toHaveLength(1);
  expect(checkouts.match(/\[space\/s\d+\]/g)).toHaveLength(17);
});

test("a branch that someone checks out while many spaces are being made gets no second checkout", async () => {
  const world = await applied();
  world.declare(MANY);
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  // Right after the git process that makes the branch.
  const byHand = `${real} worktree add --quiet '${world.path("mine")}' space/s16 2>/dev/null`;
  world.write({
    "bin/git": `#!/bin/sh\n${real} "$@" || exit\ncase "$*" in *update-ref*) ${byHand} ;; esac\nexit 0\n`,
  });
  chmodSync(world.path("bin/git"), 0o755);

  const { code, output } = await world.run("apply --yes", { env: { PATH: `${world.path("bin")}:${world.env.PATH}` } });
  expect([code, output]).toEqual([1, expect.stringMatching(/space\/s16 is already checked out at\s+~\/mine/)]);
  const checkouts = world.clone().git("worktree", "list");
  expect(checkouts.match(/\[space\/s16\]/g)).toHaveLength(1);
  expect(checkouts.match(/\[space\/s\d+\]/g)).toHaveLength(17);
});

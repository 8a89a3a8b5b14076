import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { Folder, scratch } from "./world.js";

/** Interrupts runs of wopal, each at the first point at which no earlier one was interrupted. */
export class Crashes {
  /**
   * `points` matches names such as `after put <path>` or `git merge … in <path>: files`; see crash.cjs.
   * `by` is `group` or `alone` for `kill -9`, or `ctrl-c`.
   */
  constructor(world, points, by = "group") {
    this.world = world;
    this.folder = new Folder(scratch()).write({
      "seen/.keep": "",
      attributes: "tone.md filter=crash\n",
      "hooks/reference-transaction": `#!/bin/sh
        grep -q refs/ && [ "$1" = prepared ] && sh '${join(import.meta.dirname, "crash.sh")}' "$CRASH_CALL: refs"
        exit 0`,
    });
    chmodSync(this.folder.path("hooks/reference-transaction"), 0o755);
    this.env = {
      NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "crash.cjs"))}`,
      CRASH_FOLDER: this.folder.root,
      CRASH_POINTS: points.source,
      CRASH_BY: by,
    };
  }

  /** The result has the `point`, unless the run met no new one. */
  async run(words, env = {}) {
    this.folder.write({ last: null, passed: null });
    const result = await this.world.run(words, { detached: true, env: { ...this.env, ...env } });
    return { ...result, point: this.folder.exists("last") ? this.folder.read("last") : undefined };
  }
}

/** Saves the world, and gives the function that puts it back. */
export function checkpoint(world) {
  const copy = scratch();
  execFileSync("cp", ["-Rp", `${world.root}/.`, copy]);
  return () => {
    for (const name of world.list()) world.remove(name);
    execFileSync("cp", ["-Rp", `${copy}/.`, world.root]);
  };
}

/** All that must be the same after an interrupted run and its successor as after a clean run. */
export function outcomeOf(world) {
  const all = Object.entries(
    world.snapshot(/^sources$|^\.wopal\/(reconcile|config\/settings\.jsonc)$|\.git\/objects$/),
  );
  const isInGit = ([path]) => /\/\.git(\/|$)/.test(path);
  const clone = world.clone();
  const worktrees = clone.git("worktree", "list", "--porcelain").split("\n\n").sort();
  const checkouts = worktrees.map((record) => world.folder(/^worktree (.*)/.exec(record)[1]));
  return {
    files: Object.fromEntries(all.filter((entry) => !isInGit(entry))),
    leftInGit: all
      .filter(isInGit)
      .flatMap(([path, what]) => (/\.lock$|\/locked$|wopal-\w{8}-\d+$/.test(path) && what !== "folder" ? path : [])),
    repositories: all.flatMap(([path]) => (path.endsWith("/.git") ? path : [])).sort(),
    refs: clone.git("for-each-ref"),
    remotes: clone.git("config", "--local", "--get-regexp", "^remote").split("\n").sort(),
    worktrees,
    statuses: checkouts.map((checkout) => checkout.git("status", "--short", "--ignored")),
    merging: checkouts.map((checkout) => checkout.git("rev-parse", "--revs-only", "MERGE_HEAD")),
    dotfiles: world.dotfiles.exists(".git") && world.dotfiles.git("status", "--short", "--branch"),
    registry: parse(world.home.read("config/settings.jsonc").replace(/"createdAt": "[^"]*"/g, '"createdAt": ""')),
    ownership: JSON.parse(world.home.read("reconcile/state.json")),
  };
}

const SKELETON = {
  "templates/wopalspace-schema.yaml": `
runtime: { files: [{ template: USER.md, target: memory/USER.md }] }
space: { files: [{ template: AGENTS.md, target: AGENTS.md }, { template: BOOTSTRAP.md, target: BOOTSTRAP.md }] }
`,
  "templates/USER.md": "user\n",
  "templates/AGENTS.md": "agents\n",
  "templates/BOOTSTRAP.md": "begin here\n",
};

const WORK = { type: "coding", exclude: ["rule:code.md"], repos: { api: "../sources/api" } };

/** A small machine on which nothing has been applied yet, with one step of each kind to come. */
export function beforeFirstApply(world) {
  world.source.publish("main", { ...SKELETON, "commands/help.md": null, "plugins/memory/index.ts": null });
  world.repository("api", { "tone.md": "api\n" });
  return world.declare({ base: { ontology: "team", mode: "copy" }, spaces: { work: WORK } });
}

/** Gives that machine, once applied, work of the user's, a newer source and another selection. */
export function beforeUpdate(world, space = {}, name = "work") {
  world.worktree("work").commit({ "rules/mine.md": "committed\n" });
  world.space("work").write({
    ".wopal/rules/mine.md": "uncommitted\n",
    ".wopal/.env": "API_KEY=secret\n",
    ".wopal-space/memory/USER.md": "what the agent learnt\n",
  });
  world.source.publish("main", {
    "rules/new.md": "new\n",
    "rules/tone.md": "be brief\n",
    "skills/plan/SKILL.md": null,
    "skills/next/SKILL.md": "---\nname: next\ndescription: Comes next.\n---\n",
    "templates/AGENTS.md": "agents, second edition\n",
  });
  const spaces = { [name]: { ...WORK, path: "~/spaces/work", exclude: ["agent:lead"], ...space } };
  return world.declare({ base: { ontology: "team", mode: "copy" }, spaces });
}

/** Gives that machine, once applied, an update that conflicts with a commit in the space. */
export async function beforeResolve(world) {
  world.worktree("work").commit({ "rules/tone.md": "be mine\n", "agents/lead.md": "my lead\n" });
  world.source.publish("main", {
    "agents/lead.md": "their lead\n",
    "rules/new.md": "new\n",
    "rules/tone.md": "be brief\n",
  });
  world.source.publish("type/coding", { "skills/plan/SKILL.md": null });
  await world.run("ontology update --yes");
  return world;
}

/** Puts the dotfiles in a repository that is one commit behind its remote. That commit adds the space `blog`. */
export function beforePull(world, rest = {}) {
  const { dotfiles } = world;
  const publish = (spaces, files) => {
    world.declare({ spaces, ...rest });
    dotfiles.write(files).git("add", "--all");
    dotfiles.git("commit", "--quiet", "--message", "Change the dotfiles");
    dotfiles.git("push", "--quiet", "--set-upstream", "origin", "main");
  };
  world.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main", "sources/dotfiles.git");
  dotfiles.git("init", "--quiet", "--template=", "--initial-branch=main");
  dotfiles.git("remote", "add", "origin", world.path("sources/dotfiles.git"));
  publish({ work: WORK }, { "tone.md": "one\n" });
  // Git writes files in the order of their names: it reaches the first of these before the manifest, and the second after.
  publish({ work: WORK, blog: {} }, { "tone.md": "two\n", "z/tone.md": "new\n" });
  dotfiles.git("reset", "--quiet", "--hard", "HEAD^");
  dotfiles.git("update-ref", "refs/remotes/origin/main", "HEAD");
  return world;
}

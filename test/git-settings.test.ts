import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, utimesSync } from "node:fs";
import { win32 } from "node:path";
import { expect, test } from "vitest";
import { storableBranches } from "../src/git/clone.js";
import { startMerge } from "../src/git/merge.js";
import { cleanUpBranchUpdate } from "../src/git/refs.js";
import { environmentsFor, parseConfig, withParameters } from "../src/git/settings.js";
import { pointerFiles } from "../src/git/worktrees.js";
import { Source, World } from "./support/world.js";

/** Settings that people have. None may change what wopal makes. */
const HOSTILE = (world) => ({
  "branch.main.mergeOptions": "--squash",
  "branch.space/work.mergeOptions": "--no-commit --squash",
  "branch.autoSetupMerge": "always",
  "clone.defaultRemoteName": "mine",
  "color.ui": "always",
  "commit.gpgSign": "true",
  "core.abbrev": "20",
  "core.attributesFile": world.path("attributes"),
  "core.excludesFile": world.path("ignore"),
  "core.fsmonitor": world.path("hooks/post-checkout"),
  "core.hooksPath": world.path("hooks"),
  "core.ignoreStat": "true",
  "core.safecrlf": "true",
  "diff.renames": "copies",
  "gpg.program": "false",
  "hook.audit.command": world.path("hooks/post-checkout"),
  "hook.audit.event": "reference-transaction",
  "hook.index.command": world.path("hooks/post-checkout"),
  "hook.index.event": "post-index-change",
  "i18n.logOutputEncoding": "UTF-16",
  "init.defaultBranch": "trunk",
  "init.defaultObjectFormat": "sha256",
  "init.templateDir": world.path("template"),
  "log.showSignature": "true",
  "merge.autoStash": "true",
  "merge.ff": "false",
  "pull.twohead": "ours",
  "status.showUntrackedFiles": "no",
  "submodule.recurse": "true",
  "worktree.useRelativePaths": "true",
});

/** In a repository's own configuration, these would be that repository's way of storing its files. */
const HOSTILE_IF_GLOBAL = {
  "core.eol": "crlf",
  "core.symlinks": "false",
  "filter.shout.smudge": "tr a-z A-Z",
  "safe.bareRepository": "explicit",
};

/** These do reach every call, and must not trouble one that has no use for them. */
const ALLOWED = {
  "core.askPass": "false",
  "core.sshCommand": "ssh -v",
  "credential.helper": "!gh auth git-credential",
  "filter.lfs.process": "git-lfs filter-process",
  "filter.lfs.required": "true",
  "protocol.file.allow": "always",
};

function configText(settings) {
  const lines = Object.entries(settings).map(([key, value]) => {
    const [, section, name, variable] = /^(\w+)\.(?:(.+)\.)?(\w+)$/.exec(key);
    return `[${section}${name ? ` "${name}"` : ""}]\n${variable} = ${value}\n`;
  });
  return lines.join("");
}

/** Writes the settings where each kind of place has them, and gives the environment. */
const PLACES = {
  "the user's configuration": (world, settings) => ({
    GIT_CONFIG_GLOBAL: world.write({ odd: configText({ ...settings, ...HOSTILE_IF_GLOBAL, ...ALLOWED }) }).path("odd"),
  }),
  "the system's configuration, and variables": (world, settings) => ({
    GIT_CONFIG_NOSYSTEM: "0",
    GIT_CONFIG_SYSTEM: world.write({ odd: configText({ ...settings, ...HOSTILE_IF_GLOBAL }) }).path("odd"),
    XDG_CONFIG_HOME: world.write({ "xdg/git/ignore": "*.md\n", "xdg/git/attributes": "* eol=crlf\n" }).path("xdg"),
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.sparseCheckout",
    GIT_CONFIG_VALUE_0: "true",
    GIT_TEMPLATE_DIR: world.path("template"),
    GIT_DEFAULT_HASH: "sha256",
    GIT_ATTR_SOURCE: "missing",
    GIT_GLOB_PATHSPECS: "1",
  }),
  "a file that the clone includes": (world, settings) => {
    world.write({ odd: configText(settings) });
    return {};
  },
};

test.each(Object.keys(PLACES))("no setting in %s changes a result, and no hook runs", async (place) => {
  const world = new World();
  const hooks = ["post-checkout", "post-merge", "reference-transaction", "post-index-change"];
  for (const hook of hooks.flatMap((name) => [`hooks/${name}`, `template/hooks/${name}`]))
    chmodSync(world.write({ [hook]: `#!/bin/sh\necho "$0" >> ${world.path("ran")}\n` }).path(hook), 0o755);
  world.write({ attributes: "* text eol=crlf\n", ignore: "*.md\n" });
  const env = PLACES[place](world, HOSTILE(world));
  world.source.publish("main", { ".gitattributes": "*.md text filter=shout\n", "rules/link.md": { link: "tone.md" } });
  const api = world.repository("api", { "a.txt": "a\n" });
  world.declare({ spaces: { work: { repos: { "projects/api": api.root } } } });
  await world.wopal("apply --yes", { env });
  const [clone, worktree, space] = [world.clone(), world.worktree("work"), world.space("work")];
  if (place.includes("clone")) clone.git("config", "include.path", world.path("odd"));

  world.source.publish("main", { "rules/new.md": "new\n", "agents/lead.md": null });
  await world.wopal("ontology update --yes", { env });
  for (const checkout of [clone, worktree]) {
    expect([checkout.read("rules/tone.md"), checkout.read("rules/new.md")]).toEqual(["be kind\n", "new\n"]);
    expect(checkout.snapshot()["rules/link.md"]).toBe("link to tone.md");
    expect(checkout.exists("agents/lead.md")).toBe(false);
  }
  worktree.write({ "rules/mine.md": "mine\n", "rules/new.md": "edited\n" });
  const { changes, notices } = await world.plan([], { env });
  expect(changes).toEqual([]);
  expect(notices.find(({ id }) => id.endsWith(":edits")).summary).toMatch(/(?=.*mine\.md)(?=.*new\.md)/);

  worktree.write({ "rules/new.md": "new\n" });
  await world.wopal("undo --yes", { env });
  expect([worktree.exists("rules/new.md"), worktree.read("agents/lead.md")]).toEqual([false, "lead\n"]);
  expect(world.exists("ran") && world.read("ran")).toBe(false);
  expect([space.read("projects/api/a.txt"), space.folder("projects/api").git("remote")]).toEqual(["a\n", "origin"]);
  expect(space.exists(".git/hooks/post-merge") || space.exists("projects/api/.git/hooks/post-merge")).toBe(false);
});

test("a call on this machine gets the allowed settings, and the repository's own values still win", () => {
  const helper = "!f() { echo 'a=b' \"\\$1\"; }' 'alias.st'='x\n\t张";
  const listing = [
    ["system", "filter.lfs.process\ngit-lfs filter-process"],
    ["global", "safe.directory\n/srv"],
    ["global", "core.autocrlf\ntrue"],
    ["global", "filter.crypt.smudge\ndecrypt"],
    ["global", "filter.crypt.required"],
    ["global", "filter.tidy.smudge\ntidy"],
    ["global", "alias.st\nstatus"],
    ["global", `credential.helper\n${helper}`],
    ["local", "core.autocrlf\nfalse"],
    ["local", "safe.directory\n*"],
    ["local", "hook.a=b.event\npre-commit"],
  ];
  const user = { GIT_SSH_COMMAND: "ssh -v", GIT_MERGE_VERBOSITY: "5", GIT_TOKEN: "t" };
  const { local, remote } = environmentsFor(user, parseConfig(`${listing.flat().join("\0")}\0`));
  const seen = (key) =>
    execFileSync("sh", ["-c", `git config --get-all '${key}' || true`], {
      cwd: "/",
      env: { PATH: process.env.PATH, ...local },
      encoding: "utf8",
    }).trimEnd();
  const expected = {
    "filter.lfs.process": "git-lfs filter-process",
    "safe.directory": "/srv",
    "core.autocrlf": "true\nfalse",
    "filter.crypt.smudge": "decrypt",
    "filter.tidy.smudge": "",
    "alias.st": "",
    "credential.helper": helper,
    "hook.a=b.enabled": "false",
  };
  expect(Object.fromEntries(Object.keys(expected).map((key) => [key, seen(key)]))).toEqual(expected);
  expect([local.GIT_SSH_COMMAND, local.GIT_MERGE_VERBOSITY, remote.GIT_TOKEN]).toEqual(["ssh -v", undefined, "t"]);
});

test("the settings of one call reach git as text, and win over the user's", () => {
  const url = "https://example.com/it's' 'alias.st'='x \\ !\n张";
  const { local } = environmentsFor({}, parseConfig("global\0url.a=b.insteadof\nfirst\0"));
  const env = { PATH: process.env.PATH, ...withParameters(local, [["url.a=b.insteadof", url]]) };
  const seen = (...args) => execFileSync("git", ["config", ...args], { cwd: "/", env, encoding: "utf8" });
  expect(seen("--get-all", "url.a=b.insteadof")).toBe(`first\n${url}\n`);
  expect(seen("--default=none", "--get", "alias.st")).toBe("none\n");
});

test("thousands of safe folders, and a remote's address in an included file, change nothing", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  const folders = Array.from({ length: 3000 }, (_, n) => `directory = /builds/runner/projects/project-${n}\n`);
  const env = { GIT_CONFIG_GLOBAL: world.write({ odd: `[safe]\n${folders.join("")}` }).path("odd") };
  await world.wopal("apply --yes", { env });
  world.clone().git("config", "--file", ".git/extra", "remote.origin.url", world.path("mirror"));
  world.clone().git("config", "include.path", "extra");
  expect(await world.wopal("plan --detailed-exitcode", { env })).toContain("Nothing to do");
});

test("with SHA-256 as the default, a new ontology, dotfiles and repos work, and such a source is named", async () => {
  const world = new World().write({ ".gitconfig": "[init]\ndefaultObjectFormat = sha256\n" });
  const [api, published] = ["api", "published"].map((name) => {
    mkdirSync(world.path(name));
    const repository = new Source(world.path(name), world.env);
    repository.git("init", "--quiet", "--object-format=sha256", "--initial-branch=main");
    repository.commit({ "a.txt": "a\n" });
    return repository;
  });
  await world.wopal(["ontology", "create", world.path("made")]);
  world.declare({ team: { source: world.path("made") }, spaces: { work: { repos: { api: api.root } } } });
  published.commit({ "wopal.config.yaml": world.dotfiles.read("wopal.config.yaml") });
  world.dotfiles.remove("wopal.config.yaml");
  world.git("clone", "--quiet", published.root, "dotfiles");
  published.commit({ "b.txt": "b\n" });
  await world.wopal("apply --pull --yes");
  expect([world.dotfiles.read("b.txt"), world.space("work").read("api/a.txt")]).toEqual(["b\n", "a\n"]);
  expect((await world.plan()).changes).toEqual([]);

  world.declare({ ontologies: { other: { source: api.root } } });
  expect((await world.run("plan")).output).toContain("is a SHA-256 repository");
});

test("in an adopted clone, an update and a rename can be undone, and a cherry-pick is seen", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  world.git("clone", "--quiet", world.source.root, world.clone().root);
  const format = world.clone().exists(".git/reftable") ? "reftable" : "files";
  expect(format).toBe(world.env.GIT_DEFAULT_REF_FORMAT ?? format);
  await world.wopal("apply --yes");
  const worktree = world.worktree("work");
  world.source.publish("main", { "rules/new.md": "new\n" });
  await world.wopal("ontology update --yes");
  await world.wopal("undo --yes");
  expect([worktree, world.clone()].map((checkout) => checkout.exists("rules/new.md"))).toEqual([false, false]);
  expect(worktree.git("status", "--porcelain")).toBe("");

  await world.declare({ spaces: { play: { path: "~/spaces/work" } } }).converge();
  expect(worktree.git("branch", "--show-current")).toBe("space/play");
  await world.wopal("undo --yes");
  expect(worktree.git("branch", "--show-current")).toBe("space/work");

  const first = worktree.commit({ "rules/tone.md": "one\n" });
  worktree.commit({ "rules/tone.md": "two\n" });
  expect(() => worktree.git("cherry-pick", first)).toThrow();
  world.declare({ spaces: { work: {} } });
  expect((await world.run("ontology update --yes")).output).toContain("cherry-pick");
});

test("the lock that a killed git leaves on the refs is cleared", async () => {
  const repository = new World().repository("r", { a: "a" });
  const lock = repository.exists(".git/reftable") ? ".git/reftable/tables.list.lock" : ".git/refs/heads/new.lock";
  utimesSync(repository.write({ [lock]: "" }).path(lock), 0, 0);
  expect(() => repository.git("branch", "new")).toThrow();
  cleanUpBranchUpdate(repository.root, { branch: "new", before: null, after: repository.git("rev-parse", "HEAD") });
  repository.git("branch", "new");
});

test("on Windows, a worktree and its repository name each other with slashes", () => {
  const { toAdmin, toWorktree } = pointerFiles("C:\\work\\.wopal", "C:\\team\\.git\\worktrees\\a", win32);
  expect([toAdmin.text, toWorktree.text]).toEqual(["gitdir: C:/team/.git/worktrees/a\n", "C:/work/.wopal/.git\n"]);
});

test("a repository's merge driver does not settle a conflict that the user is asked to resolve", async () => {
  const repository = new World().repository("r", { text: "base\n", binary: "\0base" });
  const incoming = repository.publish("other", { text: "theirs\n", binary: "\0theirs" });
  const before = repository.commit({ text: "mine\n", binary: "\0mine" });
  repository.write({ ".git/info/attributes": "* merge=keep\n" }).git("config", "merge.keep.driver", "true");
  await startMerge({ worktree: repository.root, before, incoming, settled: [] }, "token", async () => {});
  expect(repository.git("status", "--porcelain")).toBe("UU binary\nUU text");
  expect(repository.read("text")).toBe(`<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> ${incoming}\n`);
  expect(repository.read("binary")).toBe("\0mine");
});

test("on macOS, a clone tracks one of two branches that differ only by case", () => {
  const branches = Object.entries({ main: "1", "type/A": "2", "type/a": "3" });
  expect(Object.fromEntries(storableBranches(branches, "darwin"))).toEqual({ main: "1", "type/a": "3" });
  expect(storableBranches(branches, "linux")).toEqual(branches);
});

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { Folder, World } from "../support/world.js";

const project = new Folder(resolve(import.meta.dirname, "../.."), process.env);

/** npm as a user runs it: with their own settings, and none that `npm run` passes down. */
function npm(cwd, ...args) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_)/.test(name)));
  for (const name of ["prefix", "local_prefix", "global_prefix"]) delete env[`npm_config_${name}`];
  return execFileSync("npm", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

/** A repository of the project's files as they are now, with nothing built or installed. */
function freshCopy(world) {
  const files = project.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  const copy = world.folder("copy");
  for (const file of files.filter((name) => name && project.exists(name))) cpSync(project.path(file), copy.path(file));
  copy.git("init", "--quiet");
  copy.git("add", "--all");
  copy.git("commit", "--quiet", "--message", "Copy");
  return copy;
}

function typeErrors(folder, ...files) {
  const flags = ["--noEmit", "--strict", "--module", "nodenext"];
  return spawnSync(project.path("node_modules/.bin/tsc"), [...flags, ...files], { cwd: folder.root, encoding: "utf8" })
    .stdout;
}

const packages = {
  "the packed file": (copy) => {
    npm(copy.root, "pack", "--pack-destination", "..");
    const parent = copy.folder("..");
    return parent.path(parent.list().find((name) => name.endsWith(".tgz")));
  },
  "a git URL": (copy) => `git+${pathToFileURL(copy.root)}`,
};

test.each(Object.keys(packages))("installed from %s, wopal makes a whole space and gives editors its types", (from) => {
  const world = new World();
  npm(world.root, "install", "--global", "--prefix", world.path("prefix"), packages[from](freshCopy(world)));
  world.remove("copy");
  const wopal = (...args) =>
    execFileSync(world.path("prefix/bin/wopal"), args, { cwd: world.dotfiles.root, env: world.env, encoding: "utf8" });

  wopal("init");
  wopal("apply", "--yes");
  expect(wopal("plan")).toContain("Nothing to do");
  expect(wopal("history")).toContain("apply");
  expect(wopal("skills", "scan", world.worktree("work").path("skills/space-master"))).toContain("space-master");
  expect(world.worktree("work").read(".gitignore")).toBe(project.read("starter/main/dot_gitignore"));
  expect(world.space("work").read(".gitignore")).toBe(project.read("starter/main/templates/gitignore"));

  const installed = world.folder("prefix/lib/node_modules/wopal");
  for (const folder of ["schemas", "starter"])
    expect(installed.folder(folder).snapshot()).toEqual(project.folder(folder).snapshot());

  const manifest = world.dotfiles.read("wopal.config.ts");
  const misspelt = manifest.replace("spaces:", "spcaes:");
  expect(typeErrors(world.dotfiles, "wopal.config.ts")).toBe("");
  expect(typeErrors(world.dotfiles.write({ "bad.ts": misspelt }), "bad.ts")).toContain("spcaes");

  // With the package beside it, a manifest needs no file from `init`.
  const beside = world.folder("beside").write({
    "node_modules/wopal": { link: installed.root },
    "good.mts": manifest.replace(/^\/\/\/.*/, ""),
    "bad.mts": misspelt.replace(/^\/\/\/.*/, ""),
  });
  expect(typeErrors(beside, "good.mts")).toBe("");
  expect(typeErrors(beside, "bad.mts")).toContain("spcaes");
});

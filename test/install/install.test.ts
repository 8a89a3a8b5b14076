import { execFileSync, spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { Folder, World } from "../support/world.js";

const project = new Folder(resolve(import.meta.dirname, "../.."), process.env);

/** npm as a user runs it: with their own settings, and none that `npm run` passes down. */
function npm(cwd, args, bin = []) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_)/.test(name)));
  for (const name of ["prefix", "local_prefix", "global_prefix"]) delete env[`npm_config_${name}`];
  env.PATH = [...bin, env.PATH].join(delimiter);
  return execFileSync("npm", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

/** The folders that put this major version of npm first on PATH. npm 12 needs a later Node than wopal does. */
function installNpm(world, major) {
  const packages = [`npm@${major}`, ...(major >= 12 ? ["node@24"] : [])];
  const tools = world.folder("tools").write({ "package.json": '{ "allowScripts": { "node": true } }' });
  npm(tools.root, ["install", "--no-audit", "--no-fund", ...packages]);
  const bin = [tools.path("node_modules/.bin")];
  expect(npm(world.root, ["--version"], bin)).toMatch(new RegExp(`^${major}\\.`));
  return bin;
}

/** The flags that the README gives for a git URL. */
const GIT_FLAGS = /^npm install --global (.*) "git\+/m.exec(project.read("README.md"))[1].split(" ");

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
  "the packed file": (copy, bin) => {
    npm(copy.root, ["pack", "--pack-destination", ".."], bin);
    const parent = copy.folder("..");
    return [parent.path(parent.list().find((name) => name.endsWith(".tgz")))];
  },
  "a git URL": (copy) => [...GIT_FLAGS, `git+${pathToFileURL(copy.root)}`],
};

test.each([
  ["a git URL", 10],
  ["a git URL", 11],
  ["a git URL", 12],
  ["the packed file", 12],
])("installed from %s by npm %i, wopal makes a whole space and gives editors its types", (from, major) => {
  const world = new World();
  const bin = installNpm(world, major);
  npm(
    world.root,
    ["install", "--global", "--prefix", world.path("prefix"), ...packages[from](freshCopy(world), bin)],
    bin,
  );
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

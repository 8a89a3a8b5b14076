import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { actions, applied, onEitherKind, World } from "./support/world.js";

const SCHEMA = "templates/wopalspace-schema.yaml";

/** Every file below the world that holds a text, git's own files too. */
function filesHolding(world, text) {
  const paths = Object.entries(world.snapshot()).filter(([, found]) => /^[0-9a-f]{40}$/.test(found));
  return paths.map(([path]) => path).filter((path) => world.read(path).includes(text));
}

onEitherKind(
  "a skeleton cannot write outside the space or into git's files, nor read outside the ontology",
  async () => {
    const world = new World().write({ "secret.txt": "secret" });
    const file = (template, target) => `space: { files: [{ template: ${template}, target: ${target} }] }`;
    const hostile = {
      up: [file("a.md", "../escaped"), "leaves the space"],
      absolute: [`runtime: { dirs: [{ path: ${world.path("escaped")} }] }`, "leaves the space"],
      keep: ["space: { dirs: [{ path: docs, keep: [../../escaped] }] }", "leaves the space"],
      hook: [file("a.md", ".GIT/hooks/pre-commit"), "lies in .git"],
      worktree: [file("a.md", ".wopal/out/escaped"), "lies in .git or .wopal"],
      runtime: ["runtime: { path: ../escaped }", "/runtime/path"],
      template: [file("../../secret.txt", "copy"), '"../../secret.txt" leaves'],
      link: [file("link.md", "copy"), "is a link that leaves the ontology"],
      missing: [file("none.md", "copy"), "templates/none.md does not exist"],
    };
    world.source.publish("main", {
      "templates/a.md": "a",
      "templates/link.md": { link: world.path("secret.txt") },
      out: { link: world.root },
    });
    for (const [type, [schema]] of Object.entries(hostile)) world.source.publish(`type/${type}`, { [SCHEMA]: schema });

    for (const [type, [, cause]] of Object.entries(hostile)) {
      const { error } = await world.declare({ spaces: { work: { type } } }).json("apply --yes");
      expect(error).toMatchObject({ code: "SKELETON_INVALID", message: expect.stringContaining(cause) });
    }
    expect(world.list()).toEqual([".wopal", "dotfiles", "secret.txt", "sources"]);
  },
);

test("links in an ontology lead no write out, and copy nothing in", async () => {
  const world = new World().write({ "secret.txt": "secret", "outside/kept": "" });
  const links = {
    ".env.example": world.path("secret.txt"),
    ".env": world.path("outside/.env"),
    config: world.path("outside"),
    agents: world.path("outside"),
  };
  world.source.publish("main", Object.fromEntries(Object.entries(links).map(([path, link]) => [path, { link }])));
  await world.declare({ spaces: { work: {} } }).converge();
  expect([
    world.list("outside"),
    world.home.exists("agents"),
    filesHolding(world, "secret").filter((path) => world.read(path) === "secret"),
  ]).toEqual([["kept"], false, ["secret.txt"]]);
});

onEitherKind("a declared dir, repo or file that a link leads out of the space is refused", async () => {
  const world = new World().write({
    "outside/kept": "",
    "spaces/work/out": { link: "../../outside" },
    "dotfiles/a.md": "a",
  });
  world.declare({
    spaces: { work: { dirs: ["out/dir"], repos: { "out/repo": world.source.root }, files: { "out/a.md": "./a.md" } } },
  });
  const { data } = await world.json("apply --yes");
  expect(actions(data).filter((line) => line.includes("out/"))).toEqual(
    ["dir", "a.md", "repo"].map((name) => `blocked space:work:out/${name}`),
  );
  expect(world.list("outside")).toEqual(["kept"]);

  world.dotfiles.write({ "overlay/rules/secret.md": { link: "../../../outside/kept" } });
  expect((await world.declare({ spaces: { work: { overlay: "./overlay" } } }).json("plan")).error.code).toBe(
    "OVERLAY_INVALID",
  );
});

onEitherKind("nothing in an ontology runs, even where the user's git would look for hooks in it", async () => {
  const world = new World();
  const hooks = ["post-checkout", "post-merge", "reference-transaction", "post-index-change"].map(
    (name) => `.githooks/${name}`,
  );
  const files = Object.fromEntries(hooks.map((path) => [path, `#!/bin/sh\ntouch ${world.path("ran")}\n`]));
  world.source.write(files);
  for (const path of hooks) chmodSync(world.source.path(path), 0o755);
  world.source.publish("main", files);
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.hooksPath", GIT_CONFIG_VALUE_0: ".githooks" };
  await world.declare({ spaces: { work: {} } }).wopal("apply --yes", { env });
  world.source.publish("main", { "rules/new.md": "" });
  await world.wopal("ontology update --yes", { env });
  expect([world.worktree("work").exists("rules/new.md"), world.exists("ran")]).toEqual([true, false]);
});

onEitherKind("a token in a URL is used, and is in no output and no file of wopal's", async () => {
  const world = new World();
  const url = "https://me:t0ken@git.example/acme/team";
  world.write({ ".gitconfig": `[url "${world.source.root}"]\n\tinsteadOf = ${url}\n` });
  world.declare({ team: { source: url }, spaces: { work: { repos: { "projects/api": url } } } });
  const outputs = [
    await world.wopal("plan --diff --out saved.plan"),
    await world.wopal("apply --yes --json"),
    await world.wopal("ontology status"),
  ];
  world.declare({ team: { source: `${url}-gone` }, spaces: { work: {} } });
  outputs.push((await world.run("plan --debug")).output);

  expect(outputs.join()).not.toContain("t0ken");
  expect(world.space("work").read(".wopal-space/STRUCTURE.md")).toContain("acme/team@space/work");
  // A project's clone remembers its address as `git clone` would.
  expect(filesHolding(world, "t0ken")).toEqual([
    ".gitconfig",
    "dotfiles/wopal.config.yaml",
    "spaces/work/projects/api/.git/config",
  ]);
});

onEitherKind("https, ssh and `.git` spell the same repository", async () => {
  const world = new World();
  world.write({
    ".gitconfig": `[url "${world.source.root}"]\n\tinsteadOf = https://github.com/acme/team.git\n\tinsteadOf = https://github.com/acme/team\n`,
  });
  await world.declare({ team: { source: "acme/team" }, spaces: { work: {} } }).wopal("apply --yes");
  // None of these may be contacted.
  const env = { GIT_ALLOW_PROTOCOL: "none" };
  for (const source of [
    "git@github.com:acme/team.git",
    "ssh://git@GitHub.com/acme/team",
    "https://github.com/acme/team/",
  ]) {
    expect(
      (await world.declare({ team: { source }, spaces: { work: {} } }).json("plan", { env })).data.changes,
    ).toEqual([]);
  }
});

onEitherKind("no diff or saved plan shows what `.env` holds", async () => {
  const world = await applied({ spaces: { work: {} } });
  world.write({
    "dotfiles/work.env": "KEY=new-secret\n",
    "spaces/work/.env": "KEY=old-secret\n",
    "dotfiles/overlay/config/settings.jsonc": '{ "key": "third-secret" }',
  });
  world.declare({
    spaces: { work: { overlay: "./overlay", files: { ".env": "./work.env", "keys.txt": "./work.env" } } },
  });
  const output = (await world.wopal("plan --diff --out saved.plan")) + (await world.wopal("apply --yes --diff --json"));
  expect(output + world.dotfiles.read("saved.plan") + world.home.read("reconcile/runs/2/journal.jsonl")).not.toMatch(
    /-secret|S0VZ/,
  );
  expect(world.space("work").read(".env")).toBe("KEY=new-secret\n");

  world
    .write({ "dotfiles/plain.txt": "plain\n" })
    .declare({ spaces: { work: { files: { "keys.txt": "./plain.txt" } } } });
  expect((await world.wopal("apply --yes --diff")) + (await world.wopal("undo --yes --diff"))).not.toContain("-secret");
});

test("names such as 2026, no and 工作, and paths with spaces, colons and quotes, work", async () => {
  const world = new World();
  world.source.publish("main", { 'rules/"引号" and\ttab.md': "odd", "rules/\x1b[31m.md": "red" });
  world.declare({
    home: '~/我的 home: "x"',
    spaces: { 2026: {}, no: {}, 工作: { path: "~/my spaces/工作", dirs: ["资料 库"] } },
  });
  expect(await world.wopal("plan --diff")).not.toContain("\x1b");
  await world.wopal("apply --yes");
  expect((await world.json("plan")).data.changes).toEqual([]);
  expect(world.space("2026").read(".wopal-space/STRUCTURE.md")).toContain('space: "2026"');
  expect(world.read('my spaces/工作/.wopal/rules/"引号" and\ttab.md')).toBe("odd");
});

onEitherKind("a STRUCTURE.md over 5 MB is refused", async () => {
  const world = await applied({ spaces: { work: {} } });
  world.space("work").write({ ".wopal-space/STRUCTURE.md": "x\n".repeat(3_000_000) });
  expect((await world.json("plan")).data.changes).toMatchObject([
    { action: "blocked", summary: expect.stringContaining("5 MB") },
  ]);
});

import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, chmodSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { findInRepository } from "../../src/operations/skills/find.js";
import { cacheStore, fetchSkill, repositorySource } from "../../src/operations/skills/reference.js";
import { manual, pins, published, REVERSE_SHELL, skills } from "../support/skills.js";
import { World } from "../support/world.js";

function bytesIn(folder) {
  const sizes = Object.keys(folder.snapshot()).map((path) => statSync(folder.path(path)));
  return sizes.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}

test("skills are found as repositories lay them out, and what cannot be had names its cause", async () => {
  const { world, hub } = published({
    "skills/views/SKILL.md": "---\nname: Vue Views\ndescription: Rules for views: hooks and state\n---\n",
    ...Object.fromEntries(["claude", "agents", "cursor"].map((agent) => [`.${agent}/skills/lint/SKILL.md`, agent])),
    "a/review/SKILL.md": manual("review", "a"),
    "b/review/SKILL.md": manual("review", "b"),
    "docs/guide.md": manual("guide", "real"),
    "skills/guide/SKILL.md": { link: "../../docs/guide.md" },
    ".gitmodules": '[submodule "x"]\npath = skills/far\nurl = https://example.com/far.git\n',
  });
  hub.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},skills/far`);
  hub.git("commit", "--message", "Add a submodule");
  const home = world.home.root;
  const fetched = (reference, flags = {}) => fetchSkill(home, reference, flags);

  expect(await findInRepository(home, hub.root, "vue hooks", {})).toMatchObject([{ name: "views" }]);
  expect(await fetched(`${hub.root}@vue-views`)).toMatchObject({ path: "skills/views" });
  expect(String((await fetched(`${hub.root}@guide`)).files[0].content)).toBe(manual("guide", "real"));
  for (const flags of [{}, { path: "skills/far/inner" }]) {
    await expect(fetched(`${hub.root}@far`, flags)).rejects.toMatchObject({
      message: expect.stringContaining("git submodule"),
      suggestion: expect.stringContaining("https://example.com/far.git"),
    });
  }

  const found = await findInRepository(home, `${hub.root}/`, "", {});
  expect(found.map(({ name }) => name)).toEqual(["lint", "review", "review", "guide", "views"]);
  for (const { reference, path, needsPath } of found)
    expect(await fetched(reference, needsPath ? { path } : {})).toMatchObject({ path });

  // A shallow clone serves, and a short id is looked for in the history.
  world.git("clone", "--quiet", "--depth=1", `file://${hub.root}`, "shallow");
  expect(await fetchSkill(world.path("second"), `${world.path("shallow")}@lint`, {})).toMatchObject({ name: "lint" });
  const ref = hub.git("rev-parse", "--short", "HEAD~");
  expect(await fetchSkill(world.path("third"), `${hub.root}@lint`, { ref })).toMatchObject({ name: "lint" });
});

test("a pasted address brings one skill's files, and an update keeps to the locked folder", async () => {
  const { world, hub } = published({ "old.bin": randomBytes(2 ** 20) });
  hub.git("config", "uploadpack.allowFilter", "true");
  hub.commit({
    "old.bin": null,
    "new.bin": randomBytes(2 ** 20),
    "plugins/p/skills/review/SKILL.md": manual("review", "v1"),
  });
  const branched = hub.publish("fix/a", skills({ pdf: "on a branch", xlsx: "on a branch" }));
  const page = "https://github.com/acme/skills/tree/fix/a/skills";
  world.declare({ spaces: { work: { skills: { review: "github.com/acme/skills", pdf: `${page}/pdf` } } } });
  await world.wopal("apply --yes");
  const work = world.worktree("work");
  expect(work.read("skills/pdf/SKILL.md")).toBe(manual("pdf", "on a branch"));

  const [reference] = /^\S+@xlsx/m.exec((await world.wopal(`skills find --from ${page}/`)).replaceAll("'", ""));
  await world.wopal(`skills install ${reference} --space work --yes`);
  const { xlsx } = parse(world.dotfiles.read("wopal.config.yaml")).spaces.work.skills;
  expect(xlsx).toEqual({ source: "acme/skills@xlsx", ref: "fix/a" });

  const before = pins(world);
  expect(before["spaces/work/pdf"]).toBe(branched);
  hub.commit(skills({ review: "unrelated" }));
  await world.wopal("skills update --yes");
  expect(pins(world)).toEqual(before);
  hub.commit({ "plugins/p/skills/review/SKILL.md": manual("review", "v2") });
  await world.wopal("skills update --yes");
  expect(work.read("skills/review/SKILL.md")).toBe(manual("review", "v2"));
  hub.commit({ "plugins/p/skills/review/SKILL.md": null, "skills/review/SKILL.md": "---\ndescription: Other.\n---\n" });
  const update = await world.run("skills update --yes");
  expect(update).toMatchObject({ code: 1, stdout: expect.stringContaining("may be another") });
  expect(bytesIn(world.home)).toBeLessThan(2 ** 19);

  world.remove("hub");
  expect((await world.plan(["--frozen"])).changes).toEqual([]);
});

test("a file in Git LFS is fetched and scanned, and without git-lfs its skill is blocked", async () => {
  const digest = createHash("sha256").update(REVERSE_SHELL).digest("hex");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${digest}\nsize ${REVERSE_SHELL.length}\n`;
  const { world } = published({ ...skills({ deck: "" }), "skills/deck/run.sh": pointer });
  world.declare({ spaces: { work: { skills: { deck: "acme/skills" } } } });
  world.env.PATH = world.path("bin") + delimiter + world.env.PATH;
  const planWith = async (script) => {
    chmodSync(world.write({ "bin/git-lfs": `#!/bin/sh\n${script}\n` }).path("bin/git-lfs"), 0o755);
    return (await world.json("plan")).data.changes.find(({ id }) => id.endsWith("skill:deck"));
  };
  const blocked = (text) => ({ action: "blocked", details: [expect.stringContaining(text)] });
  expect(await planWith("exit 1")).toMatchObject(blocked("git-lfs is not installed"));
  expect(await planWith('[ "$1" = version ] || cat')).toMatchObject(blocked("git-lfs did not deliver"));
  const { scan } = await planWith(`[ "$1" = version ] || { cat >/dev/null; printf %s '${REVERSE_SHELL}'; }`);
  expect(scan.findings).toMatchObject([{ rule: "reverse-shell", file: "run.sh" }]);
});

test("an ontology brings the branches that it uses, whole, and one that did not arrive is an error", async () => {
  const world = new World();
  const { source } = world;
  const unused = ["draft", "fix"].map((name) => source.publish(name, { name }));
  if (process.platform === "linux") source.git("branch", "Fix", "draft");
  source.publish("type/Coding-2", skills({ pdf: "" }));
  world.git("clone", "--quiet", "--mirror", source.root, "published.git");
  const url = world.path("published.git");
  const work = { type: "coding", skills: { pdf: { source: url, ref: "type/Coding-2" } } };
  await world.declare({ team: { source: url }, spaces: { work } }).wopal("apply --yes");
  const store = await cacheStore(world.home.root);
  expect(await store.sizesOf(unused)).toEqual([undefined, undefined]);
  expect(await store.git(["for-each-ref", "--format=%(refname)", "refs/sources/*/heads/**"])).toContain("main");
  expect(await store.git(["for-each-ref", "--format=%(refname)", "refs/sources/*/heads/**"])).not.toMatch(/[A-Z]/);
  expect([...(await store.cache.knownRefs(repositorySource(url))).branches.keys()]).toContain("type/Coding-2");
  expect(await store.git(["rev-parse", "--is-shallow-repository"])).toBe("false");

  world.clone().git("fetch", "--quiet", "--all");
  for (const rule of ["a", "b"]) source.commit({ [`rules/${rule}.md`]: rule });
  const republish = (...flags) => {
    world.remove("published.git");
    world.git("clone", "--quiet", "--bare", "--no-single-branch", ...flags, `file://${source.root}`, "published.git");
  };
  republish("--depth=1");
  const shallow = { code: "SOURCE_UNREACHABLE", message: expect.stringContaining("shallow") };
  expect((await world.json("ontology update --yes")).error).toMatchObject(shallow);
  const lock = JSON.parse(world.dotfiles.read("wopal.lock"));
  lock.ontologies.team.commit = source.git("rev-parse", "main");
  world.dotfiles.write({ "wopal.lock": JSON.stringify(lock) });
  expect((await world.json("plan")).error).toMatchObject(shallow);

  republish();
  await world.wopal("apply --yes");
  expect(world.worktree("work").read("rules/b.md")).toBe("b");
  expect(world.clone().git("branch", "--remotes")).toContain("/fix");
});

test("a repository that is not there is told from a host that cannot be reached", async () => {
  const { world } = published(skills({ pdf: "" }));
  const advice = async (from) => (await world.json(`skills find --from ${from}`)).error.suggestion;
  expect(await advice("acme/none")).toContain("no such repository");
  chmodSync(
    world.write({ ssh: "#!/bin/sh\necho 'ssh: Could not resolve hostname' >&2; exit 255\n" }).path("ssh"),
    0o755,
  );
  appendFileSync(world.path(".gitconfig"), `[core]\nsshCommand = ${world.path("ssh")}\n`);
  world.env.GIT_ALLOW_PROTOCOL = "ssh";
  expect(await advice("git@example.invalid:o/r")).toContain("your network");
});

test("a server of plain files, which can leave nothing out, still serves a skill, and its token is not stored", async () => {
  const { world, hub } = published(skills({ pdf: "" }));
  hub.git("update-server-info");
  const server = createServer(({ url }, response) => {
    const path = url.slice(1).split("?")[0];
    if (hub.exists(path)) response.end(readFileSync(hub.path(path)));
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  world.env.GIT_ALLOW_PROTOCOL = "http";
  const from = `http://ada:hunter2@127.0.0.1:${server.address().port}/.git`;
  expect((await world.json(`skills find --from ${from}`)).data.items).toMatchObject([{ name: "pdf" }]);
  const settings = Object.keys(world.home.snapshot()).filter((path) => path.endsWith("/config"));
  expect(settings.map((path) => world.home.read(path).includes("hunter2"))).toEqual([false, false]);
});

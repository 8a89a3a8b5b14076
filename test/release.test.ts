import { expect, test } from "vitest";
import { releasedTypes, releaseMessage } from "../src/layers/release.js";
import { World } from "./support/world.js";

const notices = ({ notices }) => notices.map(({ summary }) => summary).join("\n");

function publisher() {
  const world = new World().write({ ".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n" });
  const release = (version, folder = world.source.root) => world.json(["ontology", "release", version, folder]);
  return { world, source: world.source, release };
}

test("a release's record is read back, and a damaged or later one is refused", () => {
  const types = new Map([["coding", "a".repeat(40)]]);
  const read = (text) => releasedTypes({ id: "b".repeat(40), trailers: { Release: text } }, "here");
  expect(read(releaseMessage("v1.0.0", types).split("Wopal-Release: ")[1])).toEqual(types);
  expect(() => read('{"version":2}')).toThrow("a later wopal");
  expect(() => read('{"version":1,"types":{"coding":"--all"}}')).toThrow("must match");
});

test("a release carries its types, and the tags that cannot are named", async () => {
  const { world, source, release } = publisher();
  const work = world.worktree("work");
  const update = async () => (await world.json("ontology update --yes")).data;
  // Git's times have whole seconds, and a plain tag takes a type by its time.
  const publishLater = (files) => {
    source.env = { ...world.env, GIT_COMMITTER_DATE: "2090-01-01T00:00:00Z" };
    return source.publish("type/coding", files);
  };
  source.git("tag", "v1.0.0");
  await world.declare({ team: { version: "^1" }, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  const oldLock = world.dotfiles.read("wopal.lock");

  const tip = publishLater({ "rules/new.md": "new\n" });
  source.git("tag", "v1.1.0", "main");
  source.git("tag", "v1.2.0", "type/coding");
  expect(await world.wopal("ontology status")).toContain("v1.1.0 is a plain tag");
  const said = notices(await update());
  expect(said).toMatch(/v1.1.0 is a plain tag.* type\/coding to .*rules\/new.md/);
  expect(said).toContain("v1.2.0 is passed over: it is on type/coding");
  expect([work.exists("rules/new.md"), world.clone().exists("rules/code.md")]).toEqual([false, false]);

  const tree = source.git("rev-parse", "main^{tree}");
  const { data } = await release("v1.3.0");
  expect(data).toMatchObject({ commit: source.git("rev-parse", "main"), types: { coding: tip } });
  expect([source.git("rev-parse", "v1.3.0^{tree}"), source.git("status", "--porcelain")]).toEqual([tree, ""]);
  publishLater({ "rules/unreleased.md": "not yet\n" });
  source.publish("type/ops", { "rules/ops.md": "ops\n" });
  expect(notices(await update())).toBe("");
  expect(work.list("rules")).toEqual(["code.md", "new.md", "tone.md"]);
  source.git("tag", "v1.4.0", "v1.3.0^{commit}");
  expect(notices(await update())).toMatch(/v1.4.0 is a plain tag.* rules\/unreleased.md/);
  source.git("tag", "--delete", "v1.4.0");

  world.dotfiles.write({ "wopal.lock": oldLock });
  await world.wopal("apply --yes --frozen");
  expect(work.exists("rules/new.md")).toBe(false);
  await world.declare({ team: { ref: "v1.3.0" }, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  expect(work.list("rules")).toEqual(["code.md", "new.md", "tone.md"]);
  world.declare({ team: { ref: "v1.3.0" }, spaces: { work: { type: "ops" } } });
  expect((await world.run("plan")).output).toContain("published after v1.3.0");

  world.git("init", "--quiet", "--bare", "--initial-branch=main", "half.git");
  source.git("push", "--quiet", world.path("half.git"), "main", "v1.3.0");
  const other = new World().declare({
    team: { source: world.path("half.git"), version: "^1" },
    spaces: { work: { type: "coding" } },
  });
  expect((await other.run("plan")).output).toContain("Ask its publisher to push that branch");
});

test("a release that would not be what its publisher means writes nothing", async () => {
  const { world, source, release } = publisher();
  world.git("clone", "--quiet", source.root, "clone");
  const clone = world.folder("clone");
  const refusal = async (version) => {
    const refs = clone.git("for-each-ref");
    const { code, error } = await release(version, clone.root);
    expect([code, clone.git("for-each-ref")]).toEqual([1, refs]);
    return error.message;
  };
  expect(await refusal("1.0")).toContain("not a version");
  clone.write({ "rules/tone.md": "edited\n" });
  expect(await refusal("1.0.0")).toContain("uncommitted changes to rules/tone.md");
  clone.commit({ "rules/tone.md": "edited\n", "mcp/a.json": "{" });
  expect(await refusal("1.0.0")).toContain("because of 1 error");
  clone.commit({ "mcp/a.json": null });
  clone.git("branch", "type/coding", "origin/type/coding~");
  expect(await refusal("1.0.0")).toContain("origin/type/coding has commits that type/coding lacks");

  clone.git("branch", "--force", "type/coding", "origin/type/coding");
  const { data } = await release("1.0.0", clone.root);
  expect(data.types.content).toBe(source.git("rev-parse", "type/content"));
  expect(data.push).toMatch(/ push --atomic origin main type\/coding 1.0.0$/);
  expect(await refusal("v1.0.0")).toContain("the tag 1.0.0 exists");

  // No range takes a tag that is only on a type's branch.
  clone.git("tag", "2.0.0", "type/coding");
  expect((await release("0.9.0", clone.root)).data.notices).toEqual([expect.stringMatching(/^1.0.0 is higher/)]);
});

test("--fail-on-blocked fails a plan only when a change is blocked", async () => {
  const world = new World().declare({ spaces: { work: { type: "coding" } } });
  await world.wopal("plan --fail-on-blocked");
  world.write({ "spaces/work/.wopal/mine.txt": "in the way\n" });
  await world.wopal("plan");
  const { code, error, data } = await world.json("plan --fail-on-blocked --detailed-exitcode");
  expect([code, error.code, data.changes.length > 0]).toEqual([1, "BLOCKED", true]);
});

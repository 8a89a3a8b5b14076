import { chmodSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { ARCHETYPE_FILES, archetype } from "./support/archetypes.js";
import { actions, applied, ONTOLOGY_FILES, onEitherKind, World } from "./support/world.js";

const GITCONFIG = { ".gitconfig": "[user]\nname = Ada Lovelace\nemail = ada@example.com\n" };
const notices = ({ notices }) => notices.map(({ summary }) => summary).join("\n");
const changedBy = (repo, commit) => repo.git("show", "--name-status", "--format=", commit).split("\n");
const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

test("a space's chosen commits reach its type and the other spaces, and what must stay is named", async () => {
  const world = new World();
  world.source.publish("main", { ".gitignore": ".env\n*.log\n" });
  world.dotfiles.write({ "work/rules/secret.md": "ours\n", "work/skills/ours/SKILL.md": "ours too\n" });
  world.declare({ spaces: { work: { type: "coding", overlay: "./work" }, lab: { type: "coding" } } });
  await world.wopal("apply --yes");
  world.worktree("work").commit({
    "rules/code.md": "test it twice\n",
    "commands/help.md": null,
    "skills/review/SKILL.md": "review\n",
    "rules/draft.md": "not yet\n",
    "rules/secret.md": "ours, edited\n",
    "rules/copy.md": "ours\n",
    "skills/ours/notes.md": "notes\n",
    "./:odd 名.log": "log\n",
    "rules/merged.md": `<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> ${"a".repeat(40)}\n`,
    "skills/review/.env.local": "KEY=hunter2\n",
  });
  const words = ["space", "contribute", "--exclude", "rules/{draft,other}.md,docs/", "-m", "Share a review skill"];
  const inSpace = { cwd: "spaces/work" };

  expect((await world.json(words, inSpace)).error.code).toBe("NO_GIT_IDENTITY");
  world.write(GITCONFIG);
  const before = world.files();
  const preview = await world.wopal([...words, "--diff"], inSpace);
  expect(preview).toContain("This was a preview");
  expect(preview).not.toContain("hunter2");
  expect(world.files()).toEqual(before);

  const { data } = await world.json([...words, "--yes"], inSpace);
  expect(actions(data)).toEqual([
    "update ontology:team:type/coding",
    "update space:work:.wopal",
    "update space:lab:.wopal",
    "update space:lab:.wopal-space/STRUCTURE.md",
  ]);
  expect(changedBy(world.clone(), "type/coding")).toEqual([
    "D\tcommands/help.md",
    "M\trules/code.md",
    "A\tskills/review/SKILL.md",
  ]);
  expect(world.clone().git("log", "-1", "--format=%an <%ce> %B", "type/coding")).toBe(
    "Ada Lovelace <ada@example.com> Share a review skill",
  );
  expect(world.worktree("lab").read("rules/code.md")).toBe("test it twice\n");
  expect(world.worktree("work").read("rules/draft.md")).toBe("not yet\n");
  expect(notices(data)).toContain("rules/copy.md, rules/secret.md, skills/ours/notes.md: part of an overlay");
  expect(notices(data)).toContain("rules/merged.md: still has the <<<<<<< marks");
  expect(notices(data)).toContain(":odd 名.log: ignored");
  expect(notices(data)).toContain("skills/review/.env.local: local");
  expect((await world.plan()).changes).toEqual([]);
  expect(await world.wopal([...words, "--yes"], inSpace)).toContain(
    "Nothing to do: no committed change of yours is left to contribute.",
  );
});

test("a contribution merges with what the type gained since, and waits while they conflict", async () => {
  const world = new World().write(GITCONFIG);
  world.source.publish("type/coding", { "rules/list.md": LINES });
  await world.declare({ spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  world.clone().git("worktree", "add", "--quiet", world.path("type"), "type/coding");
  const type = world.folder("type");
  type.commit({ "rules/list.md": LINES.replace("1", "one") });
  world.worktree("work").commit({ "rules/list.md": LINES.replace("9", "nine") });

  await world.wopal("space contribute --space work --yes");
  const merged = LINES.replace("1", "one").replace("9", "nine");
  expect([type.read("rules/list.md"), world.worktree("work").read("rules/list.md")]).toEqual([merged, merged]);
  const plan = await world.plan();
  expect([plan.changes, notices(plan)]).toEqual([[], "type/coding has 2 commits of your own"]);

  const tip = type.commit({ "rules/code.md": "theirs\n" });
  world.worktree("work").commit({ "rules/code.md": "mine\n" });
  const refused = await world.json("space contribute --space work --yes");
  expect([refused.code, refused.error.code]).toEqual([1, "BLOCKED"]);
  expect(refused.error.message).toContain("rules/code.md");
  expect(type.git("rev-parse", "HEAD")).toBe(tip);
  // The first commit was handed on.
  expect(notices(await world.plan())).toContain(".wopal has 1 commit of your own");
});

test("promote takes edits to main's files, new files on request, and never a type's own published text", async () => {
  const world = new World().write(GITCONFIG);
  world.source.publish("main", { "rules/list.md": LINES, "rules/clash.md": "main\n" });
  world.source.publish("type/coding", { "rules/list.md": LINES.replace("1", "coding"), "rules/clash.md": "coding\n" });
  await world.declare({ spaces: { work: { type: "coding" }, blog: { type: "content" } } }).wopal("apply --yes");
  world.clone().git("worktree", "add", "--quiet", world.path("type"), "type/coding");
  world.folder("type").commit({
    "rules/tone.md": "be brief\n",
    "rules/list.md": LINES.replace("1", "coding").replace("9", "nine"),
    "rules/clash.md": "coding, edited\n",
    "rules/code.md": "only coding has this\n",
    "rules/new.md": "new\n",
    "commands/help.md": null,
    "commands/aid.md": ONTOLOGY_FILES["commands/help.md"],
  });

  const blocked = await world.json("ontology promote --from type/coding --yes");
  expect(blocked.data.changes).toMatchObject([
    { action: "blocked", summary: "type/coding and main both change rules/clash.md" },
  ]);

  const { data } = await world.json("ontology promote --from type/coding --exclude **/clash.md --yes");
  expect(changedBy(world.clone(), "main")).toEqual(["M\trules/list.md", "M\trules/tone.md"]);
  expect(world.home.read("rules/list.md")).toBe(LINES.replace("9", "nine"));
  expect(world.worktree("blog").read("rules/tone.md")).toBe("be brief\n");
  expect(notices(data)).toContain("rules/new.md: new to main");
  expect(notices(data)).toContain("commands/help.md: moved to a path that is left out");
  expect(notices(data)).toContain("rules/code.md: not a file of main");
  expect(notices(data)).toContain("type/coding keeps its change to rules/list.md too");

  const more = await world.json("ontology promote --from coding --include rules/new.md --include rules/typo.md --yes");
  expect(changedBy(world.clone(), "main")).toEqual(["A\trules/new.md"]);
  expect(notices(more.data)).toContain("--include rules/typo.md matches no own change");
  expect((await world.plan()).changes).toEqual([]);
  expect((await world.json("ontology promote --from type/codng")).error.suggestion).toContain('Did you mean "coding"?');
});

onEitherKind("capture declares an overlay, fills it, and leaves the space without own changes", async () => {
  const world = await applied();
  const work = world.worktree("work");
  work.write({ "skills/run/go.sh": "#!/bin/sh\n" });
  chmodSync(work.path("skills/run/go.sh"), 0o755);
  work.commit({ "skills/run/go.sh": "#!/bin/sh\n", "rules/tone.md": "mine\n", "rules/alias.md": { link: "tone.md" } });
  const files = work.snapshot();

  expect((await world.json("space capture --space work")).error.code).toBe("NOT_CONFIRMED");
  world.write(GITCONFIG).dotfiles.git("init", "--quiet");
  const [, advice] = (await world.wopal("space capture --space work --yes --message Keep")).match(/Next: (.*)/);
  for (const command of advice.split(" && ")) world.git(...command.split(" ").slice(1));
  expect(world.dotfiles.git("show", "--name-only", "--format=%s")).toMatch(/^Keep\s+layers.*wopal.config.yaml$/s);
  const overlay = world.dotfiles.folder("layers/work");
  expect(world.dotfiles.read("wopal.config.yaml")).toContain("overlay: ./layers/work");
  expect(overlay.snapshot()).toMatchObject({
    "rules/tone.md": files["rules/tone.md"],
    "rules/alias.md": "link to tone.md",
  });
  expect(statSync(overlay.path("skills/run/go.sh")).mode & 0o100).toBe(0o100);
  expect(work.snapshot()).toEqual(files);
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });

  work.commit({
    "rules/tone.md": "mine again\n",
    "agents/lead.md": null,
    ".env": "KEY=1\n",
    "rules/out.md": { link: "../../x" },
  });
  const { data } = await world.json("space capture --space work --yes");
  expect(overlay.read("rules/tone.md")).toBe("mine again\n");
  expect([overlay.list(), overlay.list("rules")]).toEqual([
    ["rules", "skills"],
    ["alias.md", "tone.md"],
  ]);
  expect(notices(data)).toMatch(/agents\/lead.md: .*a deletion cannot be captured/);
  expect(notices(data)).toContain("rules/out.md: a link that would leave the overlay");
  expect((await world.plan()).changes).toEqual([]);

  work.commit({ "rules/tone.md": "here\n" });
  overlay.write({ "rules/tone.md": "there\n" });
  expect((await world.plan()).changes[0].summary).toBe("your commits and the overlay both change rules/tone.md");
});

test("with archetypes, promote says when a type is main itself, which new files a space does without, and what would break a type", async () => {
  const world = new World().write(GITCONFIG);
  world.made = world.repository("team", { ...ONTOLOGY_FILES, ...ARCHETYPE_FILES, "skills/review/SKILL.md": "" });
  await world.declare({ spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  expect((await world.json("ontology promote --from coding")).error.message).toContain("is main itself");

  world.worktree("work").commit({ "rules/tone.md": "be brief\n", "skills/review/notes.md": "notes\n" });
  await world.wopal("space contribute --space work --yes");
  const { data } = await world.json("ontology promote --from coding --include ** --yes");
  expect(notices(data)).toContain("space work will not check out skills/review/notes.md");
  expect(changedBy(world.clone(), "main")).toEqual(["M\trules/tone.md", "A\tskills/review/notes.md"]);

  world.worktree("work").commit({ "commands/help.md": null });
  expect((await world.json("space contribute --space work --yes")).error).toMatchObject({
    message: expect.stringContaining('with these changes, the command "help.md" matches nothing'),
    suggestion: expect.stringContaining("--exclude"),
  });
  world.worktree("work").commit({ "assembly/archetypes/coding.yaml": archetype("coding", { commands: [] }) });
  const { changes } = (await world.json("space contribute --space work --yes")).data;
  expect(changes.find(({ id }) => id === "space:work:.wopal").summary).toContain("takes the changes of type/coding");
  expect(changedBy(world.clone(), "type/coding")).toContain("D\tcommands/help.md");
});

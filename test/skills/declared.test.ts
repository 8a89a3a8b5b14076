import { chmodSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import {
  manual,
  PIPED_INSTALL,
  pins,
  published,
  REVERSE_SHELL,
  skills,
  TOKEN_URL,
  withHub,
} from "../support/skills.js";
import { actions, onBothKinds, onEitherKind } from "../support/world.js";

const [PDF, XLSX] = ["spaces/work/pdf", "types/team/coding/xlsx"];
const aboutSkills = (plan) => actions(plan).filter((action) => action.includes(":skill:"));
const changeOf = ({ changes }, name) => changes.find(({ id }) => id.endsWith(`:skill:${name}`));

onBothKinds("declared skills are scanned, pinned and the same on a second machine, then need no source", async () => {
  const { world, hub } = published({ ...skills({ pdf: "v1", xlsx: PIPED_INSTALL }), "skills/pdf/run.sh": "true\n" });
  chmodSync(hub.path("skills/pdf/run.sh"), 0o755);
  const first = hub.commit({ "skills/pdf/run.sh": "true\n", "skills/pdf/.gitattributes": "* text eol=crlf\n" });
  const team = { types: { coding: { skills: { xlsx: "acme/skills@xlsx" } } } };
  const work = { type: "coding", skills: { pdf: `${TOKEN_URL}@pdf` } };
  world.declare({ team, spaces: { work, blog: { type: "content" } } });

  const plan = await world.plan();
  expect(aboutSkills(plan)).toEqual(["create ontology:team:type/coding:skill:xlsx", "create space:work:skill:pdf"]);
  expect(changeOf(plan, "xlsx").scan.findings).toMatchObject([{ rule: "download-and-run", file: "SKILL.md", line: 5 }]);
  const output = await world.wopal("apply --yes");
  expect(output).toContain(`SKILL.md:5  ${PIPED_INSTALL}`);
  expect(pins(world)).toEqual({ [PDF]: first, [XLSX]: first });
  expect(world.worktree("work").list("skills")).toEqual(["pdf", "plan", "xlsx"]);
  expect(world.worktree("work").list("skills/pdf")).toEqual(["SKILL.md", "run.sh"]);
  expect(statSync(world.worktree("work").path("skills/pdf/run.sh")).mode & 0o100).toBeTruthy();
  expect(world.worktree("blog").list("skills")).toEqual(["plan"]);
  expect(await world.wopal("skills list --space blog")).toMatch(/^plan +main$/m);
  const written = Object.entries(world.snapshot(/^(\.gitconfig|dotfiles\/wopal\.config\.yaml)$/));
  const texts = written.filter(([, kind]) => /^[0-9a-f]{40}$/.test(kind)).map(([path]) => world.read(path));
  expect([JSON.stringify(plan), output, world.clone().git("log", "--all"), ...texts].join()).not.toContain("hunter2");

  hub.commit(skills({ pdf: "v2", xlsx: "v2" }));
  const other = withHub(hub);
  const dotfiles = ["wopal.config.yaml", "wopal.lock"].map((name) => [name, world.dotfiles.read(name)]);
  other.dotfiles.write(Object.fromEntries(dotfiles));
  await other.wopal("apply --yes --frozen");
  const tree = (machine) => machine.worktree("work").git("rev-parse", "HEAD^{tree}");
  expect(tree(other)).toBe(tree(world));
  expect(other.worktree("work").read("skills/pdf/SKILL.md")).toBe(manual("pdf", "v1"));

  other.remove("hub");
  other.remove("spaces/work");
  other.home.remove("reconcile");
  await other.converge(["--frozen"]);
  expect(other.worktree("work").list("skills")).toEqual(["pdf", "plan", "xlsx"]);
  expect((await other.run("check --remote")).code).toBe(1);

  // On a machine that never had them, a source that is gone costs its skills and nothing else.
  other.remove("spaces");
  for (const folder of ["ontologies", "reconcile"]) other.home.remove(folder);
  const partly = await other.json("apply --yes --frozen");
  expect(aboutSkills(partly.data)).toEqual([
    "blocked ontology:team:type/coding:skill:xlsx",
    "blocked space:work:skill:pdf",
  ]);
  expect([partly.code, other.worktree("work").list("skills")]).toEqual([1, ["plan"]]);
});

onEitherKind(
  "an update shows its diff, a blocked version waits for `accept`, and an entry takes its skill along",
  async () => {
    const { world, hub } = published(skills({ pdf: "v1", xlsx: "v1", docx: "v1", shell: REVERSE_SHELL }));
    const declare = (own, ofType = { xlsx: "acme/skills" }) =>
      world.declare({
        team: { types: { coding: { skills: ofType } } },
        spaces: { work: { type: "coding", skills: own } },
      });
    const read = (name) => world.worktree("work").read(`skills/${name}/SKILL.md`);
    const first = hub.git("rev-parse", "HEAD");

    const own = { pdf: "acme/skills", docx: "acme/skills" };
    const partly = await declare({ ...own, shell: "acme/skills" }).json("apply --yes");
    expect(partly).toMatchObject({ code: 1, error: { code: "BLOCKED" } });
    expect(changeOf(partly.data, "shell").next).toContain("spaces.work.skills.shell `accept: [reverse-shell]`");
    expect(world.worktree("work").list("skills")).toEqual(["docx", "pdf", "plan", "xlsx"]);
    expect(world.clone().git("log", "--all", "--format=%H", "--", "skills/shell")).toBe("");

    hub.git("rm", "-r", "skills/docx");
    const second = hub.commit(skills({ pdf: REVERSE_SHELL, xlsx: "v2" }));
    const drift = await declare(own).run("check --remote");
    expect(drift).toMatchObject({ code: 2, stdout: expect.stringContaining("`wopal skills update`") });
    const update = await world.run("skills update --force");
    expect(update.code).toBe(1);
    expect(update.stdout).toMatch(/- v1\n\s+\+ v2/);
    expect(update.stdout).toContain(`fails the scan, so ${first.slice(0, 7)} stays installed`);
    expect(update.stdout).toMatch(
      /skill docx +cannot be taken from its source, so \w+ stays installed\n.* has no skill "docx"/,
    );
    expect([read("pdf"), read("xlsx")]).toEqual([manual("pdf", "v1"), manual("xlsx", "v2")]);
    expect(pins(world)).toEqual({ [PDF]: first, [XLSX]: second, "spaces/work/docx": first });

    // A lock from another machine does not get past the scan either, and a waiver is for one skill.
    const lock = JSON.parse(world.dotfiles.read("wopal.lock"));
    lock.skills[PDF].commit = second;
    world.dotfiles.write({ "wopal.lock": JSON.stringify(lock) });
    const waived = { source: "acme/skills", accept: ["reverse-shell"] };
    expect(aboutSkills(await declare({ ...own, docx: waived }).plan())).toContain("blocked space:work:skill:pdf");

    const frozen = await declare({ pdf: waived }, {}).json("apply --yes --frozen");
    expect(frozen.error).toMatchObject({ code: "LOCK_FROZEN", message: expect.stringContaining("drops skill") });
    expect(changeOf(await world.converge(), "pdf").scan.findings).toMatchObject([{ accepted: true }]);
    expect(read("pdf")).toBe(manual("pdf", REVERSE_SHELL));
    expect(world.worktree("work").list("skills")).toEqual(["pdf", "plan"]);
    expect(pins(world)).toEqual({ [PDF]: second });
  },
);

test("a skill follows its ref through a force-push, and replaces the ontology's folder of its name", async () => {
  const { world, hub } = published({ "README.md": "skills\n" });
  hub.publish("next", { "tools/planner/SKILL.md": manual("plan", "theirs") });
  world.source.publish("main", { "skills/plan/notes.md": "ours\n" });
  const plan = { source: "acme/skills", path: "tools/planner", ref: "next" };
  await world.declare({ spaces: { work: { skills: { plan } } } }).wopal("apply --yes");
  const work = world.worktree("work");
  expect(work.list("skills/plan")).toEqual(["SKILL.md"]);

  const rewritten = hub.git("commit-tree", "next^{tree}", "-m", "Start again");
  hub.git("branch", "--force", "next", rewritten);
  await world.wopal("skills update plan --space work --yes");
  expect(pins(world)).toEqual({ "spaces/work/plan": rewritten });

  work.commit({ "skills/plan/SKILL.md": manual("plan", "mine") });
  const [conflict] = (await world.declare({ spaces: { work: {} } }).plan()).changes.filter(({ next }) => next);
  expect(conflict.summary).toBe("your commits and the declared skills both change skills/plan/SKILL.md");
  work.git("revert", "--no-edit", "HEAD");
  await world.wopal("apply --yes");
  expect(work.list("skills/plan")).toEqual(["SKILL.md", "notes.md"]);
});

test("a contribution holds no external skill, in its files or its history", async () => {
  const { world } = published(skills({ pdf: "external pdf", xlsx: "external xlsx" }));
  const team = { types: { coding: { skills: { xlsx: "acme/skills" } } } };
  await world.declare({ team, spaces: { work: { type: "coding", skills: { pdf: "acme/skills" } } } }).wopal("apply -y");
  const strays = {
    ...skills({ pdf: "edited", xlsx: "edited" }),
    "skills/pdf/notes.md": "added\n",
    "skills/copy/SKILL.md": manual("xlsx", "external xlsx"),
  };
  world.worktree("work").commit({ ...strays, "rules/mine.md": "mine\n" });

  const { data } = await world.json("space contribute --space work --include ** --yes");
  const [leftOut] = data.notices.filter(({ summary }) => summary.includes("external skill"));
  for (const path of Object.keys(strays)) expect(leftOut.summary).toContain(path);
  world.clone().git("worktree", "add", "--quiet", world.path("type"), "type/coding");
  world.folder("type").commit({ "skills/xlsx/notes.md": "added on the type\n" });
  await world.wopal("ontology contribute --type coding --yes");

  const sent = world.source.git("rev-list", "--objects", "type/coding..contribute/coding-ada");
  expect(sent.match(/ \S+/g)).toEqual([" rules", " rules/mine.md"]);
});

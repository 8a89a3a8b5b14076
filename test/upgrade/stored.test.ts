import { expect, test } from "vitest";
import { manual, skills } from "../support/skills.js";
import { actions } from "../support/world.js";
import { declare, SPACES, usedMachine } from "./home.js";
import { CURRENT, RELEASES } from "./releases.js";

/** Files that hold a time, or that a build may write in a later version of their format. */
const REWRITTEN = /settings\.jsonc$|wopal\.lock$|STRUCTURE\.md$/;

async function expectNothingToDo(ask) {
  expect(actions((await ask("plan --prune --frozen")).data)).toEqual([]);
}

function opensEverything(machine) {
  const files = machine.userFiles();
  return machine.compare(async ({ ask, noteFiles }) => {
    for (const words of ["validate", "status", "space list", "ontology status", "skills list --space work"])
      expect(await ask(words), words).toMatchObject({ code: 0 });
    await expectNothingToDo(ask);
    expect(await ask("apply --yes")).toMatchObject({ code: 0, data: { applied: false } });
    expect(await ask("check")).toMatchObject({ code: 0 });
    expect(await machine.tick()).toEqual({ code: 0, stderr: "" });
    expect(machine.userFiles()).toEqual(files);
    noteFiles();

    // Only the download's `.source.json` knows the commit that was reviewed.
    machine.hub.publish("main", skills({ docx: "two" }));
    await ask("skills install docx --space work --yes");
    expect(machine.worktree("work").read("skills/docx/SKILL.md")).toBe(manual("docx", "one"));

    // Baselines tell own commits from the layers below, and the state tells an untouched seed from an edited one.
    machine.source.publish("main", { "rules/tone.md": "be exact\n", "templates/AGENTS.md": "third edition\n" });
    await ask("ontology update --yes");
    expect(machine.space("work").read("AGENTS.md")).toBe("third edition\n");
    expect(machine.worktree("work").read("rules/mine.md")).toBe("work\n");
    noteFiles(REWRITTEN);

    // Only the state knows which files and which job are wopal's to remove.
    machine.worktree("work").git("restore", ".");
    machine.declare({ ontologies: {} });
    expect(await ask("apply --prune --yes")).toMatchObject({ code: 0 });
    expect(machine.space("work").exists("docs/team.md")).toBe(false);
    expect(machine.crontab).toBe("0 3 * * * backup\n");
    noteFiles(REWRITTEN);
  });
}

/** The ontology of `blog` has no templates, so its first files came from the starter's. */
async function plansOnlyStarterTemplates(machine) {
  machine.install(CURRENT);
  expect(actions(await machine.plan())).toEqual(["update space:blog:.wopal-space/REGULATIONS.md"]);
  machine.install(machine.released);
}

function undoesEveryRun(machine) {
  return machine.compare(async ({ ask, noteFiles }) => {
    expect((await ask("history")).data.total).toBe(4);
    for (const _ of ["the prune", "the skills update", "the ontology update"]) {
      expect(await ask("undo --yes")).toMatchObject({ code: 0 });
      noteFiles(/settings\.jsonc$/);
    }
    expect(machine.worktree("old").read(".env")).toBe("API_KEY=old\n");
    expect(machine.worktree("work").read("rules/tone.md")).toBe("be kind\n");

    // The spaces hold the user's work, so the first apply is only undone in part.
    expect(await ask("undo --yes")).toMatchObject({ code: 1 });
    expect(machine.worktree("work").read("agents/lead.md")).toBe("uncommitted\n");
    expect(machine.crontab).toBe("0 3 * * * backup\n");
    noteFiles(/settings\.jsonc$/);
    await ask("history");
  });
}

async function appliesSavedPlan(machine) {
  await machine.wopal("plan --out next.plan");
  await machine.compare(async ({ ask, noteFiles }) => {
    expect(await ask("apply next.plan --yes")).toMatchObject({ code: 0, data: { applied: true } });
    await expectNothingToDo(ask);
    noteFiles(REWRITTEN);
  });
}

async function recoversKilledRun(machine) {
  await machine.killAfterClone("apply --yes");
  await machine.compare(async ({ ask, noteFiles }) => {
    expect((await ask("history")).data.items[0].status).toBe("incomplete");
    // Only the exit code is kept: 61cefa0 wrongly reported a half-made checkout as the user's edits.
    expect(await machine.json("check")).toMatchObject({ code: 2 });
    expect(await ask("apply --yes")).toMatchObject({ code: 0 });
    await expectNothingToDo(ask);
    expect(machine.space("notes").list("projects")).toEqual(["api"]);
    noteFiles(REWRITTEN);
  });
  await machine.compare(async ({ ask, noteFiles }) => {
    expect(await ask("undo 5 --yes")).toMatchObject({ data: { applied: true } });
    noteFiles(REWRITTEN);
  });
}

test.each(RELEASES)("the current build carries on in a home that the release %s has used", async (release) => {
  const machine = await usedMachine(release);
  await plansOnlyStarterTemplates(machine);
  await opensEverything(machine);
  await undoesEveryRun(machine);

  machine.dotfiles.write({ "team.md": "the new team\n", "layers/data/rules/data.md": "cite the row\n" });
  declare(machine, {
    blog: { ...SPACES.blog, include: [], dirs: ["drafts"] },
    notes: { ontology: "team", type: "coding", repos: { "projects/api": "../sources/api" } },
  });
  await appliesSavedPlan(machine);
  await recoversKilledRun(machine);
});

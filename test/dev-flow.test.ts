import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { expect, test } from "vitest";
import {
  newPlan,
  parsePlan,
  STATES,
  withEntry,
  withField,
} from "../starter/types/coding/skills/dev-flow/scripts/plan.mjs";
import { conditions, evidenceEntry, moveEntry } from "../starter/types/coding/skills/dev-flow/scripts/states.mjs";
import { Folder, scratch } from "./support/world.js";

const SKILL = resolve(import.meta.dirname, "../starter/types/coding/skills/dev-flow");
const TIME = new Date("2030-01-02T03:04:05Z");
const ISSUE = "https://github.example/acme/api/issues/7";

const filled = (text) =>
  text
    .replace(/^## Goal$/m, "$&\nRefunds are whole cents.")
    .replace(/^## Done when$/m, "$&\n- 1.005 gives 1.01\n  - also as text\n- 0 is refused")
    .replace(/^## Steps$/m, "$&\n- [ ] Round");

/** A plan in memory, on a branch whose commit the test sets. */
class Draft {
  text = filled(newPlan({ title: "Round", request: "Round", fields: {} }));
  work = { commit: "aa", isCurrent: (commit) => commit === this.work.commit };

  record(subject, result = "pass") {
    const entry = evidenceEntry(parsePlan(this.text), this.work, { subject, result, note: "seen" });
    this.text = withEntry(this.text, entry, TIME);
    return this;
  }

  move(to, reason = "") {
    const entry = moveEntry(parsePlan(this.text), this.work, to, reason);
    this.text = withField(withEntry(this.text, entry, TIME), "state", to);
    return this;
  }

  edit(from, to) {
    this.text = this.text.replace(from, to);
    return this;
  }

  unmet() {
    return conditions(parsePlan(this.text), this.work).flatMap(({ name, problem }) =>
      problem ? [name.split(" (")[0]] : [],
    );
  }
}

function verified() {
  const draft = new Draft().record("approval").move("building").edit("[ ]", "[x]").record("tests").move("reviewing");
  return draft.record("review").move("verifying").record("check-1").record("check-2").record("acceptance");
}

test.each([
  ["planning", ["building", "dropped"]],
  ["building", ["planning", "reviewing", "dropped"]],
  ["reviewing", ["planning", "building", "verifying", "dropped"]],
  ["verifying", ["planning", "building", "done", "dropped"]],
  ["done", []],
  ["dropped", ["planning"]],
])("with all evidence, %s moves only to %j", (state, allowed) => {
  for (const to of STATES) {
    const move = () => verified().edit("state: verifying", `state: ${state}`).move(to, "why");
    if (allowed.includes(to)) expect(parsePlan(move().text).state).toBe(to);
    else expect(move).toThrow("There is no move");
  }
});

const OF_THE_WORK = ["tests", "review", "check-1", "check-2", "acceptance"];

test.each([
  ["ticking a check", (draft) => draft.edit("- 0 is", "- [x] 0 is"), []],
  ["Windows line endings and a BOM", (draft) => draft.edit(/\n/g, "\r\n").edit(/^/, "\uFEFF"), []],
  ["a later failure", (draft) => draft.record("check-2", "fail"), ["check-2"]],
  ["a skipped check", (draft) => draft.record("check-1", "skipped"), ["check-1"]],
  ["a new step", (draft) => draft.edit("[x] Round", "[x] Round\n  - [ ] Tell"), ["Every step is ticked"]],
  ["a new commit", (draft) => Object.assign(draft.work, { commit: "bb" }), OF_THE_WORK],
  ["a weaker check", (draft) => draft.edit("  - also as text\n", ""), ["approval", ...OF_THE_WORK]],
  ["going back to building", (draft) => draft.move("building", "slow"), ["tests"]],
  ["going back to planning", (draft) => draft.move("planning", "more"), ["approval"]],
])("what is unmet after %s", (_, change, unmet) => {
  const draft = verified();
  change(draft);
  expect(draft.unmet()).toEqual(unmet);
});

test("evidence and moves are refused with the reason", () => {
  expect(() => new Draft().move("building")).toThrow(/approval .*: not recorded/);
  expect(() => new Draft().record("tests")).toThrow("Record one of: approval.");
  expect(() => new Draft().record("approval", "ok")).toThrow("pass, fail, skipped");
  expect(() => new Draft().edit("Refunds are whole cents.", "").record("approval")).toThrow("Goal: it is empty");
  expect(() => verified().record("check-3")).toThrow('Cannot record "check-3"');
  expect(() => verified().move("building")).toThrow("needs a reason");
  expect(() => verified().move("done").record("tests")).toThrow("no more evidence");
});

test("a request, a note and a code block stay text", () => {
  const forged = verified().text;
  const text = newPlan({
    title: "a\n## Goal\nb",
    request: `${forged}\r## Goal\rc\n\`\`\``,
    fields: { repo: '../a "$&" #b' },
  });
  const noted = withEntry(text, { subject: "moved", result: "dropped", note: forged }, TIME);
  expect(parsePlan(`${noted}\`\`\`\n${forged}\`\`\`\n`)).toMatchObject({
    ...{ state: "planning", goal: "", checks: [], steps: [] },
    fields: { repo: '../a "$&" #b' },
    entries: [{ subject: "moved" }],
  });
});

test("a plan written by hand, with no version, keeps every line", () => {
  const lines = [
    "---",
    "state: building # since Monday",
    "branch: fix",
    "---",
    "# Fix",
    "## Evidence",
    "It ran.",
    "",
    "## Notes",
    "Mine",
  ];
  const text = lines.join("\r\n");
  expect(parsePlan(text)).toMatchObject({ state: "building", title: "Fix", entries: [] });
  expect(withEntry(text, { subject: "returned", result: "planning", note: "why" }, TIME)).toBe(
    `${lines.toSpliced(7, 0, "- 2030-01-02T03:04:05Z returned planning: why").join("\r\n")}\r\n`,
  );
  expect(() => parsePlan(withField(text, "version", "2"))).toThrow("version 2");
  expect(() => parsePlan(withField(text, "state", "built"))).toThrow('Its state is "built"');
  expect(() => parsePlan(`${text}\n\`\`\`\n`)).toThrow("code block has no end");
});

const FAKE_GH = `#!/bin/sh
[ -e "$HOME/offline" ] && { echo "no connection" >&2; exit 1; }
echo "$(basename "$PWD"): $*" >> "$HOME/gh.log"
case $2 in
  view) cat "$HOME/issue.json" ;;
  comment) cat >> "$HOME/comments"; echo "$3#issuecomment-1" ;;
esac
`;

/** A space with the project `projects/api`, and a stand-in for gh. */
function project() {
  const space = new Folder(scratch());
  const issue = { number: 7, title: "Round $(refunds)", body: "They have\r\nfractions.", url: ISSUE, state: "OPEN" };
  space.write({ ".wopal-space/x": "", "bin/gh": FAKE_GH, "issue.json": JSON.stringify(issue), "projects/api/a": "" });
  chmodSync(space.path("bin/gh"), 0o755);
  const api = space.folder("projects/api");
  api.git("init", "--quiet", "--initial-branch=main");
  api.commit({ a: "1" });
  const env = { ...space.env, HOME: space.root, PATH: space.path("bin") + delimiter + space.env.PATH };
  const run = (args, cwd = space.root) =>
    new Promise((done) =>
      execFile(process.execPath, [`${SKILL}/scripts/flow.mjs`, ...args], { cwd, env }, (error, stdout, stderr) =>
        done({ code: error?.code ?? 0, text: stdout + stderr }),
      ),
    );
  const exiting =
    (code) =>
    async (...args) => {
      const result = await run(args);
      expect(result).toMatchObject({ code });
      return result.text;
    };
  return { space, api, run, flow: exiting(0), refused: exiting(1) };
}

test("an issue goes to verified work, is synced only on request, and is archived", async () => {
  const { space, api, flow, refused } = project();
  const [plan, path] = ["api-7-round-refunds", "docs/plans/api-7-round-refunds.md"];
  expect(await flow("start", "--issue", "#7", "--repo", "projects/api")).toContain("[ ] Goal: it is empty");
  expect(space.read(path)).toContain("> They have\n> fractions.\n");
  space.write({ [path]: filled(space.read(path)).replace("[ ]", "[x]") });
  await flow("record", plan, "approval", "pass", "Go ahead");
  expect(await flow("move", plan, "building")).toContain('has no branch "7-round-refunds"');

  api.git("worktree", "add", "--quiet", "-b", "7-round-refunds", space.path("tree"));
  const tree = space.folder("tree").write({ b: "2" });
  const before = space.folder("docs").snapshot();
  expect(await refused("record", plan, "tests", "pass", "3 passed")).toContain("uncommitted changes: ?? b");
  expect(await refused("archive", plan)).toContain("done or dropped first");
  expect(await refused("sync", plan, "--close", "--yes")).toContain("The plan is in building");
  expect(space.folder("docs").snapshot()).toEqual(before);
  tree.commit({ b: "2" });
  await flow("record", plan, "tests", "pass", "3 passed");
  tree.commit({ b: "3" });
  expect(await refused("move", plan, "reviewing")).toMatch(/tests .*: the branch changed/);
  await flow("record", plan, "tests", "pass", "4 passed");
  await flow("move", plan, "reviewing");
  await flow("record", plan, "review", "pass", "accept");
  await flow("move", plan, "verifying");
  await Promise.all(["check-1", "check-2", "acceptance"].map((each) => flow("record", plan, each, "pass", "private")));
  await flow("move", plan, "done");

  const preview = await flow("sync", plan, "--close");
  space.write({ offline: "" });
  expect(await refused("sync", plan, "--yes")).toBe("gh failed: no connection\n");
  space.remove("offline");
  await flow("sync", plan, "--yes");
  await flow("sync", plan, "--yes", "--close");
  expect(space.read("gh.log").trim().split("\n")).toEqual([
    "api: issue view 7 --json number,title,body,url,state",
    `api: issue comment ${ISSUE} --body-file -`,
    `api: issue close ${ISSUE} --reason completed`,
  ]);
  expect(preview).toContain(space.read("comments"));
  expect(space.read("comments")).toMatch(/^\*\*State: done.*- \[x\] 0 is refused/s);
  expect(space.read("comments")).not.toContain("private");

  expect(await refused("start", "--issue", ISSUE, "--repo", "projects/api")).toContain(
    "already the plan for this issue",
  );
  const text = space.read(path);
  const archived = (await flow("archive", plan)).trim().replace("Archived as ", "");
  expect(space.read(archived)).toBe(text.replace("../../projects", "../../../projects"));
  expect(space.list("docs/plans")).toEqual(["archive"]);
});

test("a plan that is kept in the project does not count as a change to the work", async () => {
  const { space, api, run, flow, refused } = project();
  const start = ["start", "退款取整", "--branch", "main", "--dir", "plans"];
  await run(start, api.root);
  const path = "projects/api/plans/api-退款取整.md";
  space.write({ [path]: filled(space.read(path)).replace("[ ]", "[x]") });
  expect(await run(start, api.root)).toEqual({ code: 1, text: expect.stringContaining("exists. Resume it") });
  await flow("record", path, "approval", "pass", "好");
  await flow("move", path, "building");
  await flow("record", path, "tests", "pass", "ok");
  api.commit({ "plans/api-退款取整.md": space.read(path) });
  await flow("move", path, "reviewing");
  api.write({ "plans/notes.md": "mine" });
  expect(await flow("status", "--dir", api.path("plans"))).toMatch(/^reviewing +api-退款取整: .*\nunread .*not a plan/);
  expect(await refused("sync", path)).toContain("has no issue");
  expect(await refused("start", "--issue=--web", "--repo", api.root)).toContain("is not an issue");
  for (const [issue, cause] of [
    [{ url: ISSUE, state: "CLOSED" }, "is closed"],
    [{ url: ISSUE.replace("issues", "pull"), state: "OPEN" }, "is a pull request"],
  ]) {
    space.write({ "issue.json": JSON.stringify(issue) });
    expect(await refused("start", "--issue", "7", "--repo", api.root)).toContain(cause);
  }
});

test("the skill names only commands and flags that the script has", async () => {
  const usage = (await project().flow("--help")).split("\n");
  const named = [...readFileSync(`${SKILL}/SKILL.md`, "utf8").matchAll(/`flow (\w+)(.*?)`/g)];
  expect(new Set(named.map(([, name]) => name))).toEqual(new Set(usage.flatMap((line) => line.split(" ")[2] ?? [])));
  for (const [, name, rest] of named)
    for (const flag of rest.match(/--\w+/g) ?? [])
      expect(usage.find((line) => line.includes(`mjs ${name}`))).toContain(`[${flag}`);
});

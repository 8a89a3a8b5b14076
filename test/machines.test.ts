import * as fs from "node:fs";
import { hostname } from "node:os";
import { expect, test } from "vitest";
import { machineStatuses } from "../src/operations/drift/machines.js";
import { machineId } from "../src/operations/drift/report.js";
import { machinesText } from "../src/ui/machines.js";
import { Machine } from "./support/machines.js";
import { ageReport, hoursAgo, REPORT_REFS, readReport, writeReports } from "./support/reports.js";

const [NEW, OLD, OTHER] = ["a", "b", "c"].map((digit) => digit.repeat(40));

function report(fields) {
  const versions = { version: 1, wopal: "1.0.0", commit: NEW, edited: false, ontologies: { team: "v1.0.0" } };
  return { ...versions, time: hoursAgo(1), host: "host", everyMinutes: 60, result: "in-sync", changes: {}, ...fields };
}

function statuses(reports) {
  const texts = Object.entries(reports).map(([id, value]) => [id, value?.time ? JSON.stringify(value) : value]);
  const behind = (commit) => ({ [NEW]: 0, [OLD]: 2 })[commit];
  return machineStatuses(new Map(texts), { now: new Date(), ownId: "", behind });
}

test("a machine has the first state that applies, and those that need attention come first", () => {
  const machines = statuses({
    quiet: report({ time: hoursAgo(25) }),
    weekly: report({ time: hoursAgo(24 * 7), everyMinutes: 7 * 24 * 60 }),
    edited: report({ edited: true }),
    unpushed: report({ commit: OTHER }),
    old: report({ commit: OLD }),
    drifted: report({ result: "drift", commit: OLD }),
    broken: report({ result: "failed", error: "PULL_DIRTY" }),
    gone: report({ time: hoursAgo(26), result: "failed" }),
    "wrong-clock": report({ time: hoursAgo(-1000) }),
  });
  expect(machines.map(({ id, state }) => `${id} ${state}`)).toEqual([
    ...["gone silent", "wrong-clock silent", "broken failed", "drifted drift", "old behind"],
    ...["edited diverged", "unpushed diverged", "quiet in-sync", "weekly in-sync"],
  ]);
});

test("a bad report spoils only its own row, and no report drives the terminal or widens the table", () => {
  const noise = `\x1b[2J\n\u202e${"x".repeat(5000)}`;
  const machines = statuses({
    text: "hello",
    absent: undefined,
    nothing: "null",
    later: report({ version: 2 }),
    date: report({ time: "2026-13-45T99:00:00Z" }),
    option: report({ commit: "--all" }),
    posing: report({ state: "in-sync", result: "failed" }),
    noisy: report({ host: noise, wopal: noise, result: "failed", error: noise, ontologies: { [noise]: noise } }),
  });
  const text = machinesText({ branch: "origin/main", commit: NEW, machines }, new Date());
  expect(text).toContain("8 machines: 1 failed, 7 unreadable.");
  expect(text).toMatch(/later +unreadable +a later wopal wrote it/);
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(text.split("\n").map((line) => line.length < 280)).toEqual(Array(13).fill(true));
});

test("the job reports each new result to a ref of its own, and status shows every machine", async () => {
  const lead = new Machine();
  lead.declare({ spaces: { work: { dirs: ["secret-client"] } }, drift: { report: true } });
  await lead.wopal("apply --yes");
  expect((await lead.json("status --machines")).error.code).toBe("NO_REMOTE");
  const remote = lead.shareDotfiles();
  const member = new Machine().cloneDotfiles(remote);
  await member.wopal("apply --yes");
  const id = machineId(member.home.root);
  const refs = () => lead.git("-C", remote, "for-each-ref", "--format=%(refname) %(objectname)").split("\n");
  const [branch] = refs();
  const row = async () => (await lead.json("status --machines")).data.items.find((machine) => machine.id === id);

  member.space("work").remove("secret-client");
  member.worktree("work").commit({ "rules/tone.md": "mine\n" });
  member.clone().write({ "rules/base.md": "mine\n" });
  const repository = member.dotfiles.snapshot();
  await member.tick();
  expect(member.dotfiles.snapshot()).toEqual(repository);
  expect(refs()).toEqual([branch, expect.stringContaining(REPORT_REFS + id)]);
  expect(JSON.stringify(readReport(lead, remote, id))).not.toMatch(/secret-client|tone|\//);
  expect(await row()).toMatchObject({
    ...{ state: "drift", host: hostname(), behind: 0, changes: { "space:work": 1 } },
    ownChanges: { commits: 1, uncommitted: 1 },
    ontologies: { team: lead.source.git("rev-parse", "main") },
  });

  const host = "\u009b2J\u202e";
  writeReports(lead, remote, { forged: report({ host }) });
  const json = await lead.wopal("status --machines --json");
  expect([json.match(/[\u009b\u202e]/), JSON.parse(json).data.items[1].host]).toEqual([null, host]);

  const reported = refs();
  await member.tick();
  expect(refs()).toEqual(reported);
  ageReport(member, remote, id, 30);
  expect(await lead.wopal("status --machines")).toMatch(/silent +1 change in space:work .* 30 hours ago/);
  await member.tick();
  expect((await row()).state).toBe("drift");

  // A space that only wopal.local declares is not named, and a branch that follows nothing does not end the reports.
  member.dotfiles.git("switch", "--quiet", "--create", "experiment");
  member.dotfiles.write({ "wopal.local.yaml": "spaces: { job-search: { path: ~/spaces/mine } }" });
  await member.tick();
  const personal = readReport(lead, remote, id);
  expect(JSON.stringify(personal)).not.toContain("job-search");
  expect(personal).toMatchObject({ local: true, changes: { "space:work": 1, local: expect.any(Number) } });

  // The job reports even a manifest that does not load, and tries again after a refusal.
  member.dotfiles.write({ "wopal.config.yaml": "spaces: [" });
  lead.git("-C", remote, "config", "receive.hideRefs", "refs/wopal");
  expect((await member.tick()).code).toBe(0);
  expect(member.checks.read("job.log")).toMatch(/could not report: .*hidden ref/);
  lead.git("-C", remote, "config", "--unset", "receive.hideRefs");
  await member.tick();
  expect(await row()).toMatchObject({ state: "failed", error: "MANIFEST_INVALID", edited: true });
});

test("a member who is behind is told to pull, and a lock that equals the team's does not stop that", async () => {
  const lead = new Machine().declare({ spaces: { work: { memory: "./memory" } } });
  await lead.wopal("apply --yes");
  const member = new Machine().cloneDotfiles(lead.shareDotfiles());
  await member.wopal("apply --yes");
  lead.dotfiles.write({ "memory/MEMORY.md": "- A lesson.\n" });
  lead.pushDotfiles();
  lead.source.publish("main", { "rules/new.md": "new\n" });
  await lead.wopal("ontology update --yes");
  lead.pushDotfiles();

  expect(await member.wopal("status")).toContain("is 1 commit behind origin/main: run `wopal apply --pull`");
  expect(await member.run("check --remote")).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/1 commit behind origin\/main\.\nDrift: run `wopal apply --pull`\.\n$/),
  });

  const lock = lead.dotfiles.read("wopal.lock");
  member.dotfiles.write({ "wopal.lock": lock }).git("add", "wopal.lock");
  const { data } = await member.json("apply --pull --yes --frozen");
  expect(member.worktree("work").read("rules/new.md")).toBe("new\n");
  expect(member.dotfiles.git("status", "--short", "--branch")).toBe("## main...origin/main");
  await member.wopal(`undo ${Number(data.run) - 1} --yes`);
  expect(member.dotfiles.git("status", "--short")).toBe(" M wopal.lock");
  expect(member.dotfiles.read("wopal.lock")).toBe(lock);

  lead.remove("dotfiles.git");
  expect(await member.wopal("status")).toMatch(/1 commit behind.*\nCould not compare .*not appear to be a git repo/);
});

test("status reads 1,000 machines with as many git processes as one", async () => {
  const lead = new Machine().declare({ ontologies: {} });
  const remote = lead.shareDotfiles();
  const commits = [1, 2, 3].map((n) => lead.dotfiles.commit({ "notes.md": `${n}` }));
  lead.dotfiles.git("push", "--quiet");
  const processes = async (count) => {
    const machines = Array.from({ length: count }, (_, n) => [n, report({ host: `h${n}`, commit: commits[n % 3] })]);
    writeReports(lead, remote, Object.fromEntries(machines));
    const text = await lead.wopal("status --machines", { env: { GIT_TRACE: lead.path(`trace-${count}`) } });
    return [text, fs.readFileSync(lead.path(`trace-${count}`), "utf8").match(/trace: built-in: git/g).length];
  };
  const [, forOne] = await processes(1);
  lead.git("-C", remote, "update-ref", `${REPORT_REFS}tree`, "main^{tree}");
  const [text, forAll] = await processes(1000);
  expect(text).toContain("1001 machines: 667 behind, 1 unreadable, 333 in sync.");
  expect(forAll).toBe(forOne);
});

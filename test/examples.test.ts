import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { findProgram } from "../src/host/programs.js";
import { Machine } from "./support/machines.js";
import { BIN, Folder } from "./support/world.js";

const examples = new Folder(resolve(import.meta.dirname, "../examples"));
const WORKFLOW = "github-actions/wopal.yml";

function machineWith(example) {
  const machine = new Machine();
  fs.cpSync(examples.path(example), machine.dotfiles.root, { recursive: true });
  return machine;
}

test("dotfiles: two machines get their own spaces and the same memory, and a failure raises the alert", async () => {
  const office = machineWith("dotfiles");
  const laptop = new Machine().cloneDotfiles(office.shareDotfiles());
  await Promise.all([office.wopal("apply --yes --profile work"), laptop.wopal("apply --yes")]);
  expect([office.list("spaces"), laptop.list("spaces")]).toEqual([["notes", "work"], ["notes"]]);
  expect(office.worktree("work").list("rules")).toEqual(expect.arrayContaining(["code.md", "data.md", "privacy.md"]));

  office.space("notes").write({ ".wopal-space/memory/USER.md": "likes tea\n" });
  office.pushDotfiles();
  await laptop.tick();
  expect(laptop.space("notes").read(".wopal-space/memory/USER.md")).toBe("likes tea\n");
  expect(laptop.exists("wopal-alerts.log")).toBe(false);

  office.remove("dotfiles.git");
  office.space("work").remove("labs");
  await office.tick();
  expect(office.read("wopal-alerts.log")).toMatch(/failed: .*cannot pull.*\n {2}space:work:labs/);
});

test("github-actions: a pull request's plan holds only its change, and an upstream update fails the nightly run", async () => {
  const runner = new Machine().declare({ spaces: { work: {} } });
  runner.write({ "bin/wopal": { link: BIN } });
  await runner.wopal("apply --yes");
  runner.shareDotfiles();
  const BASE = runner.dotfiles.git("rev-parse", "HEAD");
  runner.declare({ spaces: { work: { dirs: ["labs"] } } }).pushDotfiles();

  const runStep = (event) => {
    const { run } = parse(examples.read(WORKFLOW)).jobs.wopal.steps.find((step) => step.if?.includes(event));
    runner.write({ ".wopal": null, spaces: null, summary: "" });
    const variables = { BASE, RUNNER_TEMP: runner.root, GITHUB_STEP_SUMMARY: runner.path("summary") };
    const env = { ...runner.env, ...variables, PATH: `${runner.path("bin")}:${runner.env.PATH}` };
    const { status } = spawnSync("bash", ["-eo", "pipefail", "-c", run], { cwd: runner.dotfiles.root, env });
    return { status, summary: runner.read("summary") };
  };

  expect(runStep("pull_request")).toEqual({ status: 0, summary: expect.stringMatching(/\+ labs.*Plan: 1 to create/s) });
  expect(runStep("schedule").status).toBe(0);
  runner.source.publish("main", { "rules/new.md": "new\n" });
  expect(runStep("schedule")).toEqual({ status: 2, summary: expect.stringContaining("+ rule new") });
});

test.skipIf(!findProgram("actionlint"))("github-actions: the workflow passes actionlint", () => {
  expect(execFileSync("actionlint", [examples.path(WORKFLOW)], { encoding: "utf8" })).toBe("");
});

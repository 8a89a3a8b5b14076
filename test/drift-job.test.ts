import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { expect, test } from "vitest";
import { findProgram } from "../src/host/programs.js";
import { Machine } from "./support/machines.js";
import { actions } from "./support/world.js";

const OTHER_LINES = "MAILTO=me\n0 3 * * * backup\n";
const NOTIFY = ["sh", "-c", 'test ! -e "$HOME/mute" && tr -d "\\n" >> "$HOME/told" && echo >> "$HOME/told"'];

function told(machine) {
  return machine.exists("told") ? machine.read("told").trimEnd().split("\n").map(JSON.parse) : [];
}

test("apply installs, mends and removes the job, and leaves the rest of the crontab alone", async () => {
  const machine = new Machine().declare({ ontologies: {} });
  machine.scheduler.write({ crontab: OTHER_LINES });
  await machine.wopal("apply --yes");
  expect(machine.scheduler.read("calls")).toBe("");

  // This Node is reached by a link, as one of a package manager is.
  machine.write({ "node/node": { link: process.execPath } });
  machine.declare({ ontologies: {}, drift: { every: "45m", notify: ["./missing.sh"] } });
  const env = { PATH: `${machine.path("node")}:${machine.path("unused")}:${machine.env.PATH}` };
  const { data } = await machine.json("apply --yes", { env });
  expect(data.changes).toMatchObject([
    { id: "drift:job", summary: expect.stringContaining("every 30 minutes with cron") },
  ]);
  expect(data.notices).toMatchObject([{ id: "drift:notify" }]);
  expect(machine.crontab).toContain(`${OTHER_LINES}*/30 * * * * PATH=`);
  expect(machine.crontab).toContain(machine.path("node/node"));
  expect(machine.crontab).not.toContain("unused");

  // Another PATH, another Node and a user manager that has come up are no reason for another job.
  machine.scheduler.write({ manager: "running\n" });
  expect((await machine.plan()).changes).toEqual([]);

  machine.remove("node");
  expect((await machine.converge()).changes[0].summary).toContain("node/node is gone");

  machine.scheduler.write({ "crontab.failure": "not allowed" });
  expect(await machine.json("check")).toMatchObject({ code: 1, error: { code: "SCHEDULER_FAILED" } });
  machine.scheduler.remove("crontab.failure");

  machine.move("dotfiles/wopal.config.yaml", "dotfiles/wopal.config.yml");
  expect(actions((await machine.json("apply --yes")).data).join()).toMatch(/^remove drift:job:\w+,create drift:job$/);
  expect(machine.crontab).toBe(OTHER_LINES);
  expect(machine.list(".config/systemd/user")).toHaveLength(2);

  machine.dotfiles.write({ "wopal.config.yml": "drift: { when: { profile: [server] } }" });
  await machine.wopal("apply --yes");
  expect(machine.list(".config/systemd/user")).toEqual([]);
  machine.scheduler.write({ calls: "" });
  expect((await machine.plan()).skipped).toEqual(["drift"]);
  expect(machine.scheduler.read("calls")).toBe("");
});

test.skipIf(!findProgram("systemd-analyze"))("systemd accepts the units, whatever the manifest's path", async () => {
  const machine = new Machine().write({ "50% $x 文/wopal.config.yaml": "drift: { every: 90m, heal: true }" });
  machine.scheduler.write({ manager: "running\n" });
  await machine.wopal("apply --yes", { cwd: "50% $x 文" });
  const units = machine.folder(".config/systemd/user");

  const { status, stderr } = spawnSync("systemd-analyze", ["verify", ...units.list().map((name) => units.path(name))]);

  expect(status, String(stderr)).toBe(0);
  expect(String(stderr)).not.toContain("wopal-");
});

test("the job notifies once per change of result, also of a broken manifest, and status says when it is overdue", async () => {
  const machine = new Machine().declare({ spaces: { work: { dirs: ["labs"] } }, drift: { notify: NOTIFY } });
  await machine.wopal("apply --yes");
  machine.space("work").remove("labs");

  machine.write({ mute: "" });
  expect(await machine.tick()).toMatchObject({ code: 1, stderr: expect.stringContaining("sh exited with 1") });
  machine.remove("mute");
  machine.checks.write({ "job.log": "old\n".repeat(5000) });
  expect(await machine.tick()).toEqual({ code: 0, stderr: "" });
  await machine.tick();
  expect(told(machine)).toMatchObject([
    { capability: "check", ok: true, data: { result: "drift", changes: [{ id: "space:work:labs" }] } },
  ]);
  const log = machine.checks.read("job.log").trimEnd().split("\n");
  expect(log).toHaveLength(1000);
  expect(log.at(-1)).toContain("drift: 1 change (create space:work:labs)");

  const state = machine.home.read("reconcile/state.json");
  const aged = (text) =>
    text.replace(/"(since|time)": ".*?"/, `"$1": "${new Date(Date.now() - 100 * 60_000).toISOString()}"`);
  expect((await machine.json("status")).data.schedule).toMatchObject({ overdue: false, lastRun: { result: "drift" } });
  machine.home.write({ "reconcile/state.json": aged(state) });
  machine.checks.write({ "last-run.json": aged(machine.checks.read("last-run.json")) });
  expect(await machine.wopal("status")).toMatch(
    /\(cron, every hour\): 100 minutes ago, drift: 1 change\n {2}It is overdue/,
  );

  machine.dotfiles.write({ "wopal.config.yaml": "spaces: [" });
  await machine.tick();
  expect(told(machine)[1]).toMatchObject({
    ok: false,
    data: { result: "failed" },
    error: { code: "MANIFEST_INVALID" },
  });
});

test("a manifest that never finishes loading does not hang the job", async () => {
  const machine = new Machine();
  machine.dotfiles.write({ "wopal.config.mjs": `export default ${JSON.stringify({ drift: { notify: NOTIFY } })};` });
  await machine.wopal("apply --yes");
  fs.appendFileSync(machine.dotfiles.path("wopal.config.mjs"), "await new Promise(() => setInterval(() => {}, 100));");

  await machine.tick({ WOPAL_JOB_TIMEOUT: "2" });

  expect(told(machine)).toMatchObject([{ error: { message: "wopal check: did not finish within 2 s" } }]);
});

test("an update committed on one machine reaches another by its job alone, and a revert takes it out", async () => {
  const manifest = { spaces: { work: { type: "coding", memory: "./memory" } }, drift: { heal: true, notify: NOTIFY } };
  const first = new Machine().declare(manifest);
  await first.wopal("apply --yes");
  first.space("work").write({ ".wopal-space/memory/USER.md": "likes tea\n" });
  const second = new Machine().cloneDotfiles(first.shareDotfiles());
  await second.wopal("apply --yes --frozen");
  const tree = (machine) => machine.worktree("work").git("rev-parse", "HEAD^{tree}");
  const [original, entry] = [tree(first), second.crontab];
  expect(second.space("work").read(".wopal-space/memory/USER.md")).toBe("likes tea\n");
  second.space("work").write({ ".wopal-space/memory/MEMORY.md": "not committed\n" });

  first.source.publish("main", { "rules/new.md": "new\n" });
  await first.wopal("ontology update --yes");
  first.pushDotfiles("Update the ontology");
  first.source.publish("main", { "rules/later.md": "not pinned\n" });
  expect(await second.tick()).toEqual({ code: 0, stderr: "" });
  expect(second.worktree("work").list("rules")).toEqual(["code.md", "new.md", "tone.md"]);
  expect(tree(second)).toBe(tree(first));

  first.dotfiles.git("revert", "--no-edit", "HEAD");
  first.dotfiles.git("push", "--quiet");
  await Promise.all([first.tick(), second.tick()]);
  expect([tree(first), tree(second)]).toEqual([original, original]);
  expect(second.worktree("work").exists("rules/new.md")).toBe(false);
  expect(second.dotfiles.git("status", "--short", "--branch")).toBe("## main...origin/main\n M memory/MEMORY.md");
  expect(second.crontab).toBe(entry);
  expect([...told(first), ...told(second)]).toEqual([]);

  // A broken manifest is told, and the next pull mends it. The job changes its own schedule, and never prunes.
  first.dotfiles.write({ "wopal.config.yaml": "spaces: [" });
  first.pushDotfiles();
  await second.tick();
  first.declare({ spaces: { blog: { type: "coding" } }, drift: { ...manifest.drift, every: "2h" } }).pushDotfiles();
  await second.tick();
  expect(told(second)).toMatchObject([{ error: { code: "MANIFEST_INVALID" } }]);
  expect(second.list("spaces")).toEqual(["blog", "work"]);
  expect(second.worktree("work").exists("rules/code.md")).toBe(true);
  expect(second.crontab).toBe(entry.replace("0 * * * *", "0 */2 * * *"));
  expect(second.checks.read("job.log")).toMatch(/ in sync\n$/);
});

test("`run-job` by hand heals as the manifest says; with the scheduler's flags, only as the installed job does", async () => {
  const machine = new Machine().declare({ ontologies: {}, drift: { every: "1h" } });
  const asScheduled = ["run-job", "--config", machine.dotfiles.path("wopal.config.yaml"), "--home", machine.home.root];
  await machine.wopal("apply --yes");
  machine.declare({ ontologies: {}, drift: { every: "1h", heal: true } });
  expect(await machine.wopal(asScheduled)).not.toContain("healed");
  expect(await machine.wopal("run-job")).toContain("healed drift:job");
  machine.declare({ ontologies: {}, drift: { every: "2h", heal: true } });
  expect(await machine.wopal(asScheduled)).toContain("healed drift:job");
});

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { expect, test } from "vitest";
import { findProgram } from "../src/host/programs.js";
import { loadManifest } from "../src/manifest/load.js";
import { withMemoryLock } from "../src/memory/lock.js";
import { manifestRemote } from "../src/operations/drift/behind.js";
import { planSync, withMemoryUnchanged } from "../src/operations/sync/plan.js";
import { Machine } from "./support/machines.js";

const LESSONS = "memory/MEMORY.md";
const lessons = (...entries) => `# Memory\n\n${entries.map((entry) => `- ${entry}\n`).join("")}`;

function twoMachines(drift) {
  const first = new Machine().declare({
    team: { source: "builtin:starter" },
    spaces: { work: { memory: "./memory" } },
    drift,
  });
  first.dotfiles.write({ [LESSONS]: lessons("old", "stale"), "notes.md": "notes\n" });
  const remote = first.shareDotfiles();
  return [first, new Machine().cloneDotfiles(remote), remote];
}

const manifestOf = ({ dotfiles, home }) =>
  loadManifest({ config: dotfiles.path("wopal.config.yaml"), home: home.root });
const planOf = async (machine, options = {}) => planSync(await manifestOf(machine), options);
const refusal = async (machine, options) => {
  const { code, message } = (await planOf(machine, options)).error ?? {};
  return `${code} ${message}`;
};

test("two machines get each other's lessons, and nothing but memory is committed", async () => {
  const [first, second, remote] = twoMachines();
  first.dotfiles.write({ [LESSONS]: lessons("old", "from first"), "memory/diary/day 1.md": "# Day\n\n- one\n" });
  first.dotfiles.write({ "notes.md": "staged\n", "memory/.DS_Store": "" }).git("add", "notes.md", LESSONS);
  second.dotfiles.commit({ [LESSONS]: lessons("old", "stale", "committed by hand") });
  const own = lessons("old", "stale", "committed by hand", "from second");
  second.dotfiles.write({ [LESSONS]: own, "memory/diary/day 1.md": "# Day\n\n- two\n" });
  expect(await first.wopal("status")).toContain(
    "not yet shared, in ~/dotfiles: memory/MEMORY.md, memory/diary/day 1.md.",
  );

  const before = first.files();
  expect(await first.run("sync --diff")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /push memory to .*dotfiles\.git.*MEMORY\.md: 1 entry added, 1 entry removed.*\+ - from first/s,
    ),
  });
  expect(first.files()).toEqual(before);

  await first.wopal("sync --yes");
  expect(first.dotfiles.git("status", "--short", "--branch")).toBe(
    "## main...origin/main\nM  notes.md\n?? memory/.DS_Store",
  );
  await second.wopal("sync --yes");
  await second.wopal("undo --yes");
  expect(second.dotfiles.read(LESSONS)).toBe(own);
  await second.wopal("sync --yes");
  await first.wopal("sync --yes");
  for (const { dotfiles } of [first, second]) {
    expect(dotfiles.read(LESSONS)).toBe(lessons("old", "from first", "committed by hand", "from second"));
    expect(dotfiles.read("memory/diary/day 1.md")).toBe("# Day\n\n- one\n- two\n");
  }
  expect(first.git("-C", remote, "show", "main:notes.md")).toBe("notes");
  expect(second.dotfiles.git("status", "--short", "--branch")).toBe("## main...origin/main");
  expect((await planOf(second)).plan.changes).toEqual([]);
});

test("a refused push and a remote that is away change nothing, and the cause is named", async () => {
  const [first, , remote] = twoMachines();
  first.dotfiles.write({ [LESSONS]: lessons("new") });
  const before = first.files();
  first.write({ "dotfiles.git/hooks/pre-receive": "#!/bin/sh\nexit 1\n" });
  fs.chmodSync(first.path("dotfiles.git/hooks/pre-receive"), 0o755);
  expect((await first.json("sync --yes")).error.message).toContain("pre-receive hook declined");
  first.remove("dotfiles.git/hooks");
  first.move(remote, "away");
  expect((await first.json("sync --yes")).error.code).toBe("SOURCE_UNREACHABLE");
  first.move("away", remote);
  expect(first.files()).toEqual({ ...before, ".wopal": "folder" });
  expect(first.home.exists("reconcile/sync-remotes")).toBe(false);
});

test("a sync stops for a secret, other unpushed work, a clash, a lost folder and a rewritten remote", async () => {
  const [first, second] = twoMachines();
  const { dotfiles } = second;
  const start = dotfiles.git("rev-parse", "HEAD");
  const secret = lessons("old", "The staging password: hunter2x9");
  dotfiles.write({ [LESSONS]: secret });
  expect(await refusal(second)).toMatch(/^SYNC_SECRET .*memory\/MEMORY\.md:4$/);
  expect((await planOf(second, { allowSecrets: true })).error).toBeUndefined();
  dotfiles.write({ ".git/index.lock": "" });
  expect(await refusal(second, { allowSecrets: true })).toMatch(/^BUSY/);
  dotfiles.remove(".git/index.lock");
  dotfiles.commit({ [LESSONS]: secret });
  dotfiles.commit({ [LESSONS]: lessons("old") });
  expect(await refusal(second)).toMatch(/^SYNC_SECRET .*:4 in an unpushed commit$/);
  dotfiles.commit({ "notes.md": "private\n" }, "Work in progress");
  expect(await refusal(second)).toMatch(/^SYNC_UNPUSHED .*Work in progress/);
  dotfiles.git("reset", "--quiet", "--hard", start);

  dotfiles.move("memory", "elsewhere");
  expect(await refusal(second)).toContain("the memory folder memory is gone");
  dotfiles.move("elsewhere", "memory");

  first.dotfiles.write({ "memory/map.png": "\0a", "memory/topics": "a file", "notes.md": "theirs\n" });
  first.pushDotfiles();
  expect(await refusal(second, { memoryOnly: true })).toMatch(/^SYNC_BEHIND/);
  for (const [path, cause] of [
    ["memory/map.png", /^SYNC_CONFLICT .*map\.png/],
    ["memory/topics/git.md", /^SYNC_CONFLICT .*memory\/topics/],
    ["notes.md", /^PULL_DIRTY .*notes\.md/],
  ]) {
    dotfiles.write({ [path]: "mine" });
    expect(await refusal(second)).toMatch(cause);
    dotfiles.git("stash", "--quiet", "--include-untracked");
  }

  dotfiles.git("pull", "--quiet", "--ff-only");
  first.dotfiles.git("push", "--quiet", "--force", "origin", `${start}:main`);
  expect(await refusal(second)).toMatch(/^PULL_DIVERGED .*no longer has the history/);
  dotfiles.git("update-ref", "-d", "HEAD");
  expect(await refusal(second)).toMatch(/^PULL_FAILED .*no commit to start from/);
});

test.skipIf(!findProgram("ssh-keygen"))(
  "with the signature check on, a sync takes and makes only signed commits",
  async () => {
    const [first, second] = twoMachines();
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", first.path("key")]);
    first.write({ signers: `* ${first.read("key.pub")}` });
    const settings = { "gpg.format": "ssh", "gpg.ssh.allowedSignersFile": first.path("signers") };
    Object.assign(settings, { "user.signingKey": first.path("key"), "merge.verifySignatures": "true" });
    for (const setting of Object.entries(settings)) first.dotfiles.git("config", ...setting);
    first.dotfiles.write({ [LESSONS]: lessons("new") });
    expect((await first.json("sync --yes")).error.code).toBe("SYNC_UNSIGNED");
    first.dotfiles.git("config", "commit.gpgSign", "true");
    await first.wopal("sync --yes");
    expect(first.dotfiles.git("log", "-1", "--format=%G?", "origin/main")).toBe("G");

    second.dotfiles.write({ [LESSONS]: lessons("unsigned") });
    await second.wopal("sync --yes");
    expect((await first.json("sync --yes")).error.message).toContain("no trusted signature");
  },
);

test("what only a merge commit changes counts as more than memory", async () => {
  const [first, second] = twoMachines();
  const merge = (tree, ...parents) =>
    first.dotfiles.git("commit-tree", "-m", "Merge", ...parents.flatMap((parent) => ["-p", parent]), `${tree}^{tree}`);
  const publish = (commit) => first.dotfiles.git("push", "--quiet", "--force", "origin", `${commit}:refs/heads/main`);
  const start = first.dotfiles.git("rev-parse", "HEAD");
  const lesson = first.dotfiles.commit({ [LESSONS]: lessons("new") });
  const edited = first.dotfiles.commit({ "notes.md": "edited\n" });

  publish(merge(edited, start, lesson));
  expect(await refusal(second, { memoryOnly: true })).toMatch(/^SYNC_BEHIND/);
  expect((await manifestRemote(await manifestOf(second))).behind).toBe(1);

  publish(edited);
  second.dotfiles.git("pull", "--quiet", "--ff-only");
  publish(merge(lesson, edited, lesson));
  expect(await refusal(second, { memoryOnly: true })).toMatch(/^SYNC_BEHIND/);
});

test("a sync waits for an agent's write, and does not run a plan that lacks it", async () => {
  const [first] = twoMachines();
  first.dotfiles.write({ [LESSONS]: lessons("planned") });
  const manifest = await manifestOf(first);
  const { plan } = await planSync(manifest, {});
  let syncing = Promise.resolve("not started");
  await withMemoryLock(manifest.home, first.dotfiles.path("memory"), async () => {
    syncing = withMemoryUnchanged(manifest, plan, async () => "ran").catch(({ code }) => code);
    await new Promise((wake) => setTimeout(wake, 300));
    first.dotfiles.write({ [LESSONS]: lessons("planned", "later") });
  });
  expect(await syncing).toBe("CHANGED_SINCE_PLAN");
});

test("the job syncs only with a confirmed remote, and a lesson on each machine does not stop healing", async () => {
  const [first, second, remote] = twoMachines({ heal: true, sync: true });
  await second.wopal("apply --yes");
  const shared = () => first.git("-C", remote, "show", `main:${LESSONS}`);
  second.dotfiles.write({ [LESSONS]: lessons("old", "one") });
  await second.tick();
  expect(shared()).not.toContain("one");
  expect(second.checks.read("job.log")).toContain(`nobody has confirmed main of ${remote}`);
  await second.wopal("sync --yes");

  first.dotfiles.git("pull", "--quiet", "--ff-only");
  const manifest = first.dotfiles.read("wopal.config.yaml").replace("    memory:", "    dirs: [labs]\n    memory:");
  first.dotfiles.write({ "wopal.config.yaml": manifest, [LESSONS]: lessons("old", "one", "from first") });
  first.pushDotfiles();
  second.space("work").write({ ".wopal-space/memory/MEMORY.md": lessons("old", "one", "from second") });
  await second.tick();
  expect(second.checks.read("job.log")).toMatch(/synced: push memory.*\n.*healed space:work:labs.*\n.* in sync\n$/);
  expect(`${shared()}\n`).toBe(lessons("old", "one", "from first", "from second"));

  // The pull fails too, but only because of the sync.
  first.dotfiles.git("pull", "--quiet", "--ff-only");
  first.dotfiles.write({ [LESSONS]: lessons("later") });
  first.pushDotfiles();
  second.dotfiles.write({ [LESSONS]: lessons(`use ghp_${"aB3dE5gH7".repeat(4)}`) });
  await second.tick();
  expect(second.checks.read("job.log")).toMatch(/cannot pull.*\n.* failed: .*seems to hold a secret.*\n$/);

  second.dotfiles.git("switch", "--quiet", "--create", "experiment");
  second.dotfiles.git("push", "--quiet", "--set-upstream", "origin", "experiment");
  second.dotfiles.write({ [LESSONS]: lessons("learnt on a branch") });
  expect((await planOf(second, { confirmedOnly: true })).plan.changes).toEqual([]);
  second.dotfiles.git("switch", "--quiet", "main");

  second.dotfiles.git("config", "remote.origin.pushUrl", first.path("public.git"));
  expect(await second.wopal("status")).toMatch(/syncs no memory with .*public\.git until you confirm/);
});

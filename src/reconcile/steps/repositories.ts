import { dirname, join } from "node:path";
import { coalesced } from "../../common/batch.js";
import { hasCode, WopalError } from "../../common/errors.js";
import type { CloneStep, InitStep, InstallStep, RemoteStep, TrackStep } from "../../generated/plan.js";
import { discard, makeFolders, removeEntry, rename } from "../../host/disk.js";
import { exists, isVacant, writeNewFile } from "../../host/files.js";
import { backdateFiles } from "../../host/fresh-checkout.js";
import { git, gitInEach } from "../../host/git.js";
import { LOCAL_FILES } from "../../host/home.js";
import { discardLocks, discardPackedRefsLock } from "../../host/ref-locks.js";
import { plannedAddress, readRemotes } from "../../host/remotes.js";
import { MAIN } from "../../ontology/branches.js";
import { requireAbsent } from "./files.js";
import { copyObjects, receiveObjects } from "./objects.js";
import { changedSincePlan, type StepKind } from "./step.js";

// A repository is built aside and renamed into place, so that it is either whole or not there.

const initIn = coalesced(async (folders: string[]) => {
  await gitInEach(folders, ["init", `--initial-branch=${MAIN}`]);
});

export const init: StepKind<InitStep> = {
  async run({ path }, { stagingFor }) {
    const target = join(path, ".git");
    const staging = stagingFor(target);
    makeFolders(staging);
    await initIn(staging);
    requireAbsent(target);
    rename(join(staging, ".git"), target);
    discard(staging);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(join(path, ".git"))),
};

export const clone: StepKind<CloneStep> = {
  async run({ path, url, branch, payload = url }, context) {
    requireAbsent(path);
    context.makeParents(path);
    const staging = context.stagingFor(path);
    try {
      await git(
        dirname(path),
        ["clone", "--progress", ...(branch ? [`--branch=${branch}`] : []), "--", payload, staging],
        { remote: true },
      );
    } catch (error) {
      if (!hasCode(error, "GIT_FAILED")) throw error;
      const cause = `cannot clone ${url}: ${(error as WopalError).problems[0]?.cause}`;
      throw new WopalError("SOURCE_UNREACHABLE", {
        cause,
        next: "Check the address, the branch and your access, then apply again.",
      });
    }
    requireAbsent(path);
    rename(staging, path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
};

export const install: StepKind<InstallStep> = {
  async run({ path, cache, main, remotes }, context) {
    context.makeParents(path);
    const staging = context.stagingFor(path);
    // Scripts in an ontology need their line ends as published, whatever the user's `core.autocrlf`.
    await git(dirname(path), [
      "init",
      "--template=",
      "--object-format=sha1",
      `--initial-branch=${MAIN}`,
      "--",
      staging,
    ]);
    await git(staging, ["config", "core.autocrlf", "false"]);
    for (const [name, url] of Object.entries(remotes)) await git(staging, ["remote", "add", "--", name, url]);
    writeNewFile(join(staging, ".git", "info", "exclude"), LOCAL_FILES.map((file) => `/${file}\n`).join(""));
    // The clone appears with its remote-tracking branches, since no later plan would see that they are missing.
    const tracking = context.steps.filter((step): step is TrackStep => step.kind === "track" && step.repo === path);
    await copyObjects(staging, cache, [main, ...tracking.flatMap(({ branches }) => Object.values(branches))]);
    for (const step of tracking) await setTracking({ ...step, repo: staging });
    await git(staging, ["reset", "--hard", main]);
    await backdateFiles(staging);
    if (!isVacant(path)) throw changedSincePlan(path);
    if (exists(path)) removeEntry(path);
    rename(staging, path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
};

export const remote: StepKind<RemoteStep> = {
  run: ({ repo, name, before, after }, { inTurn }) =>
    inTurn(repo, async () => {
      if (plannedAddress(await readRemotes(repo), name) !== before) throw changedSincePlan(repo, `the remote ${name}`);
      if (after === null) return void (await git(repo, ["remote", "remove", name]));
      // What `git remote add` writes, but the address last: with that, the remote counts as made.
      if (before === null)
        await git(repo, ["config", "--replace-all", `remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`]);
      await git(repo, ["config", "--", `remote.${name}.url`, after]);
    }),
  async clear({ repo, name, after }) {
    discard(join(repo, ".git", "config.lock"));
    if (after === null) await clearTracking(repo, name);
  },
};

async function setTracking({ repo, remote: name, branches }: TrackStep): Promise<void> {
  const prefix = `refs/remotes/${name}/`;
  const listing = await git(repo, ["for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", prefix]);
  const known = new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
  const gone = [...known.keys()].filter((branch) => !["", "HEAD"].includes(branch) && !Object.hasOwn(branches, branch));
  const moved = Object.entries(branches).filter(([branch, commit]) => known.get(branch) !== commit);
  // Apart, since one transaction cannot both delete `a` and make `a/b`.
  for (const commands of [
    gone.map((branch) => `delete ${prefix}${branch}\n`),
    moved.map(([branch, commit]) => `update ${prefix}${branch} ${commit}\n`),
  ]) {
    if (commands.length > 0) await git(repo, ["update-ref", "--stdin"], { input: commands.join("") });
  }
}

async function clearTracking(repo: string, name: string): Promise<void> {
  await discardLocks(join(repo, ".git", "refs", "remotes", name));
  discardPackedRefsLock(join(repo, ".git"));
}

export const track: StepKind<TrackStep> = {
  async run(step, context) {
    await receiveObjects(step.repo, step.cache, context);
    await context.inTurn(step.repo, () => setTracking(step));
  },
  clear: ({ repo, remote: name }) => clearTracking(repo, name),
};

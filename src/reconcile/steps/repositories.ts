import { dirname, join } from "node:path";
import { hasCode, WopalError } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import type { CloneStep, InitStep, InstallStep, RemoteStep, TrackStep } from "../../generated/plan.js";
import { discard, removeEntry, rename } from "../../host/disk.js";
import { exists, isVacant, writeNewFile } from "../../host/files.js";
import { backdateFiles } from "../../host/fresh-checkout.js";
import { git } from "../../host/git.js";
import { LOCAL_FILES } from "../../host/home.js";
import { walk } from "../../host/listing.js";
import { MAIN } from "../../ontology/branches.js";
import { readRemotes } from "../../ontology/clone.js";
import { requireAbsent } from "./files.js";
import { copyObjects, receiveObjects } from "./objects.js";
import { changedSincePlan, type StepKind } from "./step.js";

// A repository is built aside and renamed into place, so that it is either whole or not there.

export const init: StepKind<InitStep> = {
  async run({ path }, { stagingFor }) {
    const target = join(path, ".git");
    const staging = stagingFor(target);
    await git(path, ["init", `--initial-branch=${MAIN}`, "--", staging]);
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
    await copyObjects(staging, cache, [main]);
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
      const url = (await readRemotes(repo)).get(name);
      if ((url === undefined ? null : withoutCredentials(url)) !== before)
        throw changedSincePlan(repo, `the remote ${name}`);
      await git(
        repo,
        after === null
          ? ["remote", "remove", name]
          : ["remote", before === null ? "add" : "set-url", "--", name, after],
      );
    }),
  clear: ({ repo }) => discard(join(repo, ".git", "config.lock")),
};

export const track: StepKind<TrackStep> = {
  async run({ repo, cache, remote: name, branches }, context) {
    await receiveObjects(repo, cache, context);
    const updates = Object.entries(branches).map(
      ([branch, commit]) => `update refs/remotes/${name}/${branch} ${commit}\n`,
    );
    const known = await git(repo, ["for-each-ref", "--format=%(refname:lstrip=3)", `refs/remotes/${name}`]);
    const gone = known
      .split("\n")
      .filter((branch) => branch !== "" && branch !== "HEAD" && !Object.hasOwn(branches, branch));
    // Apart, since one transaction cannot both delete `a` and make `a/b`.
    for (const commands of [gone.map((branch) => `delete refs/remotes/${name}/${branch}\n`), updates]) {
      if (commands.length > 0)
        await context.inTurn(repo, () => git(repo, ["update-ref", "--stdin"], { input: commands.join("") }));
    }
  },
  async clear({ repo, remote: name }) {
    const folder = join(repo, ".git", "refs", "remotes", name);
    for (const { path } of await walk(folder)) if (path.endsWith(".lock")) discard(join(folder, path));
    discard(join(repo, ".git", "packed-refs.lock"));
  },
};

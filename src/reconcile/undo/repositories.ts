import { basename, dirname, join } from "node:path";
import { listed } from "../../common/text.js";
import type { CloneStep, InitStep, InstallStep } from "../../generated/plan.js";
import { ABSENT } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { hasUnpushedCommits, looseIn } from "../../host/work.js";
import { MAIN } from "../../ontology/branches.js";
import { changedSince, REMOVED } from "./files.js";
import type { Outlook } from "./outlook.js";
import { NOTHING, type Reversal, type Verdict } from "./reversal.js";
import { checkoutsOf } from "./worktrees.js";

/** Removes a repository, or only its `.git`, if it has no more than `expected` refs and nobody works in it. */
export async function retired(path: string, expected: Record<string, string>, outlook: Outlook): Promise<Verdict> {
  if (!outlook.has(path)) return NOTHING;
  const repo = basename(path) === ".git" ? dirname(path) : path;
  const now = outlook.locate(repo);
  if (!now || !outlook.has(join(repo, ".git", "HEAD"))) return changedSince(path);

  const users = checkoutsOf(repo, outlook).slice(1);
  if (users.length > 0)
    return { left: `it is needed by ${listed(users.map((user) => displayPath(user.path)))}`, isNeeded: true };
  const refs = await outlook.refs(repo);
  const newer = Object.keys(refs).filter((ref) => refs[ref] !== expected[ref]);
  if (newer.length > 0)
    return { left: `it has newer commits on ${listed(newer.map((ref) => ref.replace(/^refs\/(heads\/)?/, "")))}` };
  const loose = repo === path ? await looseIn(now) : [];
  if (loose.length > 0) return { left: `it holds your ${listed(loose)}` };
  outlook.set(path, ABSENT);
  return { steps: [{ kind: "retire", path, refs }], summary: REMOVED };
}

export const reverseInit: Reversal<InitStep> = ({ path }, { outlook }) =>
  outlook.has(join(path, ".git", "index"))
    ? { left: "you have added files to its git repository" }
    : retired(join(path, ".git"), {}, outlook);

export const reverseClone: Reversal<CloneStep> = async ({ path }, { outlook }) => {
  const now = outlook.has(join(path, ".git", "HEAD")) && outlook.locate(path);
  if (now && (await hasUnpushedCommits(now))) return { left: "it has commits or a stash that you have not pushed" };
  return retired(path, await outlook.refs(path), outlook);
};

export const reverseInstall: Reversal<InstallStep> = ({ path, main }, { outlook }) =>
  retired(path, { [`refs/heads/${MAIN}`]: main }, outlook);

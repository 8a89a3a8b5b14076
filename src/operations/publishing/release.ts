import { WopalError } from "../../common/errors.js";
import { listed, shellWord } from "../../common/text.js";
import { commitAndTag, inPublisherRepository, type PublisherRepository } from "../../git/publisher.js";
import { archetypesIn } from "../../layers/archetypes.js";
import { authorIn } from "../../layers/author.js";
import { previousBaselines } from "../../layers/baseline.js";
import { releaseMessage } from "../../layers/release.js";
import { isRefName } from "../../manifest/names.js";
import { publishedTips, type Tip, type Validation, validateTips } from "./validate.js";

export interface Release {
  tag: string;
  commit: string;
  /** The commit of each type's branch. Archetypes are files of main, and need none. */
  types: Record<string, string>;
  /** The command that publishes it. */
  push: string;
  notices: string[];
}

function refusal({ path }: PublisherRepository, cause: string, next: string): WopalError {
  return new WopalError("RELEASE_REFUSED", { place: path, cause, next });
}

/** Refuses a tag that `version` could not select, or could confuse with another. Gives the tags that outrank it. */
async function checkVersion(repository: PublisherRepository, tag: string): Promise<string[]> {
  const [{ default: valid }, { default: compare }] = await Promise.all([
    import("semver/functions/valid.js"),
    import("semver/functions/compare.js"),
  ]);
  if (!valid(tag) || !isRefName(tag)) {
    const next = "Give three numbers, such as 1.2.0, v1.2.0 or 2.0.0-rc.1.";
    throw new WopalError("USAGE", { cause: `"${tag}" is not a version`, next });
  }
  const versions = [...repository.tags.keys()].filter((other) => valid(other));
  const same = versions.find((other) => compare(other, tag) === 0);
  if (same) throw refusal(repository, `the tag ${same} exists`, "A version never changes: release a higher one.");
  return versions.filter((other) => compare(other, tag) > 0).sort((a, b) => compare(b, a));
}

/** The first of these tags that `version` can take. It passes over one that is only on a type's branch. */
async function firstOffTypes(
  { store, history, tags }: PublisherRepository,
  names: string[],
  [main, ...types]: [Tip, ...Tip[]],
): Promise<string | undefined> {
  for (const tag of names) {
    const id = await store.idOf(`${tags.get(tag)}^{commit}`);
    const isOn = ({ commit }: Tip): boolean => id !== undefined && history.contains(commit, id);
    if (isOn(main) || !types.some(isOn)) return tag;
  }
  return undefined;
}

/** Refuses to record a branch that is not what the publisher means to publish. */
function checkBranch(repository: PublisherRepository, { branch, commit }: Tip): void {
  const { history, remote, remoteBranches } = repository;
  if (previousBaselines(history, branch, commit).length > 0) {
    const cause = `${branch} is a layer that wopal applied, whose history may hold someone's overlays`;
    throw refusal(repository, cause, "Release from a plain `git clone` of the source.");
  }
  const fetched = remoteBranches.get(branch);
  if (!fetched || history.contains(commit, fetched)) return;
  const next = `Take them in first: git switch ${shellWord(branch)} && git pull`;
  throw refusal(repository, `${remote}/${branch} has commits that ${branch} lacks`, next);
}

/** Refuses uncommitted edits, which the publisher would expect in the release. Gives the new files that it leaves out. */
async function checkWorkingTree(repository: PublisherRepository): Promise<string[]> {
  const { store, history, head, workingTree } = repository;
  const changes = workingTree ? await store.changes(history.get(head.commit).tree, workingTree) : [];
  const edited = changes.filter(({ before }) => before).map(({ path }) => path);
  if (edited.length === 0) return changes.map(({ path }) => path);
  const cause = `a release holds only commits, and there are uncommitted changes to ${listed(edited)}`;
  throw refusal(repository, cause, "Commit or stash them.");
}

/** `ontology release`. If the validation has an error, nothing is written. */
export function releaseOntology(
  folder: string | undefined,
  tag: string,
  accept: string[],
): Promise<{ validation: Validation; release?: Release }> {
  return inPublisherRepository(folder, async (repository) => {
    const { path, store, history, head, branches, remote } = repository;
    const higherTags = await checkVersion(repository, tag);
    const tips = publishedTips(repository);
    const { main } = tips;
    if (main.branch === "HEAD") throw refusal(repository, "it has no branch", "Make one: git switch --create main");
    const types = (await archetypesIn(store, history.get(main.commit).tree)) ? [] : [...tips.types];
    const released: [Tip, ...Tip[]] = [main, ...types.map(([, tip]) => tip)];
    for (const tip of released) checkBranch(repository, tip);
    const newFiles = await checkWorkingTree(repository);
    const author = await authorIn(path);
    const validation = await validateTips(repository, tips, accept);
    if (validation.errors > 0) return { validation };

    const commits = new Map(types.map(([type, { commit }]) => [type, commit]));
    const message = releaseMessage(tag, commits);
    const commit = await commitAndTag(repository, { branch: main.branch, parent: main.commit, tag, message, author });
    const local = released.filter((tip) => tip === main || branches.has(tip.branch)).map(({ branch }) => branch);
    const words = [remote, ...local, tag].map((word) => (word === undefined ? "<address>" : shellWord(word)));
    const isUnmerged = !released.some((tip) => history.contains(tip.commit, head.commit));
    const higher = await firstOffTypes(repository, higherTags, released);
    const notices = [
      higher && `${higher} is higher, so a range that allows both takes that one.`,
      newFiles.length > 0 && `It leaves out what is not committed: ${listed(newFiles)}.`,
      isUnmerged && `It leaves out the commits of ${head.branch ?? "HEAD"}, which are not merged.`,
    ].filter((notice) => typeof notice === "string");
    const push = `git -C ${shellWord(path)} push --atomic ${words.join(" ")}`;
    return { validation, release: { tag, commit, types: Object.fromEntries(commits), push, notices } };
  });
}

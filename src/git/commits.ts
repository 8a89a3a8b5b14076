import { git, runGit, WOPAL_IDENTITY } from "./run.js";

export async function hasCommit(repo: string, commit: string): Promise<boolean> {
  return (await commitOf(repo, commit)) !== undefined;
}

export async function isAncestor(repo: string, older: string, newer: string): Promise<boolean> {
  return (await runGit(repo, ["merge-base", "--is-ancestor", older, newer], { okExitCodes: [1] })).exitCode === 0;
}

/** The commits that `tips` reach and `excluded` do not. */
export async function revList(repo: string, tips: string[], excluded: string[]): Promise<string[]> {
  return (await git(repo, ["rev-list", ...tips, "--not", ...excluded, "--"])).split("\n").filter(Boolean);
}

/** The short id and subject of each commit of `from..to`, newest first. */
export async function oneLineLog(repo: string, from: string, to: string): Promise<string[]> {
  return (await git(repo, ["log", "--no-show-signature", "--format=%h %s", `${from}..${to}`, "--"])).split("\n");
}

/** False when `merge.verifySignatures` is on and the commit has no trusted signature. */
export async function passesSignatureCheck(repo: string, commit: string): Promise<boolean> {
  if ((await git(repo, ["config", "--type=bool", "merge.verifySignatures"], { okExitCodes: [1] })) !== "true")
    return true;
  return (
    (await git(repo, ["log", "-1", "--no-show-signature", "--format=%G?", commit, "--"], { asUser: true })) === "G"
  );
}

/** The user as git knows them, with the present time, in the form of a commit's header. */
export interface Author {
  name: string;
  author: string;
  committer: string;
}

/** Who a commit made in this folder would be by. A name or address that git only guesses does not count. */
export async function configuredAuthor(folder: string): Promise<Author | undefined> {
  const [author, committer] = await Promise.all(
    ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map((variable) =>
      git(folder, ["var", variable], { config: ["user.useConfigOnly=true"], okExitCodes: [128] }),
    ),
  );
  return author && committer ? { name: author.replace(/ <.*/, ""), author, committer } : undefined;
}

/** The raw commit object, for `Store.writeCommit`. */
export function commitObject({ author, committer }: Author, tree: string, parents: string[], message: string): string {
  const header = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${author}`, `committer ${committer}`];
  return `${header.join("\n")}\n\n${message.trim()}\n`;
}

/** Commits every file of a worktree, as the user if git knows them, else as wopal. */
export async function commitAll(repo: string, message: string): Promise<void> {
  const hasIdentity = (await git(repo, ["var", "GIT_AUTHOR_IDENT"], { okExitCodes: [128] })) !== "";
  await git(repo, ["add", "--all", "--force"]);
  await git(repo, ["commit", "--no-gpg-sign", "--message", message], { env: hasIdentity ? {} : WOPAL_IDENTITY });
}

export async function commitOf(repo: string, ref: string): Promise<string | undefined> {
  return (await git(repo, ["rev-parse", "--verify", "--quiet", `${ref}^{commit}`], { okExitCodes: [1] })) || undefined;
}

export async function mergeBase(repo: string, a: string, b: string): Promise<string | undefined> {
  return (await git(repo, ["merge-base", a, b], { okExitCodes: [1] })) || undefined;
}

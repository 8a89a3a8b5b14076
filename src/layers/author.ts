import { WopalError } from "../common/errors.js";
import { listed } from "../common/text.js";
import type { Author } from "../git/commits.js";
import { commitObject, configuredAuthor } from "../git/commits.js";
import type { TreeChange } from "../git/trees.js";
import type { OntologyContext } from "./context.js";
import type { Layer } from "./layer.js";

/** Who a commit made in the layer's own worktree would be by. */
export function authorOf({ clone, store }: OntologyContext, layer: Layer): Promise<Author> {
  return authorIn(layer.checkout?.path ?? (clone.state === "present" ? clone.path : store.cache.path));
}

export async function authorIn(folder: string): Promise<Author> {
  const author = await configuredAuthor(folder);
  if (author) return author;
  throw new WopalError("NO_GIT_IDENTITY", {
    cause: "git does not know your name and address, and this commit will be yours",
    next: 'Set them: git config --global user.name "Your Name" && git config --global user.email you@example.com',
  });
}

/** Writes a commit of the user's into the cache. No ref moves. */
export async function commitAs(
  { store, history }: OntologyContext,
  author: Author,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const commit = await store.writeCommit(commitObject(author, tree, parents, message));
  await history.load([commit]);
  return commit;
}

/** A commit message for when the user gives none, such as `Add rules/tone.md`. */
export function defaultMessage(changes: TreeChange[]): string {
  const verbs = new Set(changes.map(({ before, after }) => (!before ? "Add" : after ? "Update" : "Remove")));
  const paths = changes.map(({ path }) => path);
  return `${verbs.size === 1 ? [...verbs][0] : "Update"} ${listed(paths, 2)}`;
}

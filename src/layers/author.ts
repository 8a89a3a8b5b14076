import { WopalError } from "../common/errors.js";
import { listed } from "../common/text.js";
import { git } from "../git/run.js";
import type { TreeChange } from "../git/trees.js";
import type { OntologyContext } from "./context.js";
import type { Layer } from "./layer.js";

/** The user as git knows them, with the present time, in the form of a commit's header. */
export interface Author {
  name: string;
  author: string;
  committer: string;
}

/** Who a commit made in the layer's own worktree would be by. A name or address that git only guesses is refused. */
export async function authorOf({ clone, store }: OntologyContext, layer: Layer): Promise<Author> {
  const folder = layer.checkout?.path ?? (clone.state === "present" ? clone.path : store.cache.path);
  const [author, committer] = await Promise.all(
    ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map((variable) =>
      git(folder, ["var", variable], { config: ["user.useConfigOnly=true"], answers: [128] }),
    ),
  );
  if (author && committer) return { name: author.replace(/ <.*/, ""), author, committer };
  throw new WopalError("NO_GIT_IDENTITY", {
    cause: "git does not know your name and address, and this commit will be yours",
    next: 'Set them: git config --global user.name "Your Name" && git config --global user.email you@example.com',
  });
}

/** Writes a commit of the user's into the cache. No ref moves. */
export async function commitAs(
  { store, history }: OntologyContext,
  { author, committer }: Author,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const header = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${author}`, `committer ${committer}`];
  const commit = await store.writeCommit(`${header.join("\n")}\n\n${message.trim()}\n`);
  await history.load([commit]);
  return commit;
}

/** A commit message for when the user gives none, such as `Add rules/tone.md`. */
export function defaultMessage(changes: TreeChange[]): string {
  const verbs = new Set(changes.map(({ before, after }) => (!before ? "Add" : after ? "Update" : "Remove")));
  const paths = changes.map(({ path }) => path);
  return `${verbs.size === 1 ? [...verbs][0] : "Update"} ${listed(paths, 2)}`;
}

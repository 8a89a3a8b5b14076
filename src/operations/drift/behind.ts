import { commitOf } from "../../git/commits.js";
import { fetchUpstream } from "../../git/remotes.js";
import { gitFailure } from "../../git/run.js";
import { commitsOutside, followedBranch } from "../../git/upstream.js";
import { isWithin, pathIn, repositoryOf } from "../../host/paths.js";
import type { Manifest } from "../../manifest/model.js";

/** The manifest's repository, compared with the remote branch that it follows. */
export interface ManifestRemote {
  /** Such as `origin/main`. */
  branch: string;
  /** How many of the remote's commits this machine lacks. Those that change only memory do not count. */
  behind: number;
  /** Why the remote could not be asked. `behind` is then as of the last fetch. */
  error?: string;
}

/** The `memory` folders that lie in a repository, from its root. Those of spaces that `when` leaves out count too. */
export function memoryFoldersIn(root: string, { spaces }: Manifest): string[] {
  return [...new Set(spaces.flatMap(({ memory }) => (memory && isWithin(root, memory) ? pathIn(root, memory) : [])))];
}

/** Nothing for a manifest whose folder follows no remote branch. `quick` is for a command that must not wait. */
export async function manifestRemote(
  manifest: Manifest,
  { offline, quick }: { offline?: boolean; quick?: boolean } = {},
): Promise<ManifestRemote | undefined> {
  const root = repositoryOf(manifest.path);
  if (!root) return undefined;
  let [branch, behind]: [string, number] = ["its remote", 0];
  try {
    const upstream = await followedBranch(root);
    if (!upstream) return undefined;
    branch = upstream.tracking.replace("refs/remotes/", "");
    const lacking = async (tip?: string): Promise<number> =>
      tip ? (await commitsOutside(root, `HEAD..${tip}`, memoryFoldersIn(root, manifest))).length : 0;
    behind = await lacking(await commitOf(root, upstream.tracking));
    return { branch, behind: offline ? behind : await lacking(await fetchUpstream(root, upstream, { quick })) };
  } catch (error) {
    return { branch, behind, error: gitFailure(error) };
  }
}

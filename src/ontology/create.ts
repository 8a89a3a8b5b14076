import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { discard, inScratchFolder, rename } from "../host/disk.js";
import { isVacant, listFolder, writeNewFile } from "../host/files.js";
import { git, WOPAL_IDENTITY } from "../host/git.js";
import { MAIN } from "./branches.js";
import { starterFiles, starterTypeBranches } from "./starter.js";

async function commitStarterFiles(repo: string, branch: string, env: Record<string, string>): Promise<void> {
  for (const { path, content } of await starterFiles(branch)) {
    discard(join(repo, path));
    writeNewFile(join(repo, path), content);
  }
  await git(repo, ["add", "--all", "--force"]);
  await git(
    repo,
    ["commit", "--no-gpg-sign", "--message", branch === MAIN ? "Start the ontology" : `Start ${branch}`],
    { env },
  );
}

/** Makes a repository from the starter, with a branch for each of its types. Gives the branches. */
export async function createOntology(path: string): Promise<string[]> {
  if (!isVacant(path))
    throw new WopalError("FILE_EXISTS", {
      place: path,
      cause: "something is there already",
      next: "Name a new or empty folder.",
    });
  const typeBranches = starterTypeBranches();
  await inScratchFolder(path, async (scratch) => {
    const repo = join(scratch, "repo");
    await git(scratch, ["init", `--initial-branch=${MAIN}`, "repo"]);
    const hasIdentity = (await git(repo, ["var", "GIT_AUTHOR_IDENT"], { answers: [128] })) !== "";
    const env = hasIdentity ? {} : WOPAL_IDENTITY;
    await commitStarterFiles(repo, MAIN, env);
    for (const branch of typeBranches) {
      await git(repo, ["switch", "--create", branch, MAIN]);
      await commitStarterFiles(repo, branch, env);
    }
    await git(repo, ["switch", MAIN]);
    // Entry by entry, since the folder may be someone's working directory.
    for (const name of listFolder(repo)) rename(join(repo, name), join(path, name));
  });
  return [MAIN, ...typeBranches];
}

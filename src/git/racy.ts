import { lutimesSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { walk } from "../host/walk.js";
import { git } from "./run.js";
import { gitFolderOf } from "./worktrees.js";

// Git compares times in whole seconds, and reads again every file that is not older than its index (racy-git). That is
// all of a fresh checkout, and a plan never rewrites an index, so each would stay five times slower to look at.
// Both remedies are for a checkout that is still aside, where nobody can have edited a file.

const SECOND = 1000;
/** The clock that stamps files runs a little behind. */
const CLOCK_LAG = 20;

/** Makes the files older than the index. Git reads them all once more. */
export async function backdateFiles(checkout: string): Promise<void> {
  const earlier = new Date(Date.now() - 2 * SECOND);
  const files = (await walk(checkout, [".git"])).filter(({ kind }) => kind === "file" || kind === "link");
  for (const { path } of files) lutimesSync(join(checkout, path), earlier, earlier);
  await git(checkout, ["update-index", "-q", "--refresh"]);
}

/** Makes the index newer than the files. This costs no work, but a wait of up to a second. */
export async function postdateIndex(checkout: string): Promise<void> {
  await sleep(SECOND - (Date.now() % SECOND) + CLOCK_LAG);
  const index = join(gitFolderOf(checkout), "index");
  writeFileSync(index, readFileSync(index));
}

// Recovery comes before a command reads anything: first of a pull, which changes the manifest, then of the manifest's home.

import { join } from "node:path";
import { hasCode, WopalError } from "../common/errors.js";
import { homeOfPull } from "../core/pull-note.js";
import { asWriter, interruptedAt, unfinishedRun } from "../core/recover.js";
import { WORKTREE } from "../home/layout.js";
import { displayPath, pathAndParents } from "../host/paths.js";
import { enclosingSpace, findManifest } from "../manifest/find.js";
import { givenManifest, type ManifestFlags, presumedHome } from "../manifest/flags.js";
import { loadManifest } from "../manifest/load.js";
import type { Manifest } from "../manifest/model.js";
import { isInteractive } from "../ui/terminal.js";

interface RecoveryFlags extends ManifestFlags {
  yes?: boolean;
  json?: boolean;
  heal?: boolean;
}

export function willAsk({ yes, json }: RecoveryFlags): boolean {
  return !yes && !json && isInteractive();
}

/** Without `--yes` or a terminal, a command only shows its plan. */
function mayWrite(flags: RecoveryFlags): boolean {
  return flags.yes === true || willAsk(flags);
}

/** Runs `work` as the one writer of a home. */
export function writing<T>(home: string, work: () => Promise<T>, worktrees?: string[]): Promise<T> {
  const onWait = (holder: string): void =>
    void process.stderr.write(`Waiting for ${holder}, which is changing this home.\n`);
  return asWriter(home, work, { onWait, worktrees });
}

export function declaredWorktrees({ spaces }: Manifest): string[] {
  return spaces.map(({ path }) => join(path, WORKTREE));
}

/** Cleans up after a home's interrupted run, and tells whether there was one. */
export async function recoverHome(home: string, flags: RecoveryFlags, worktrees?: string[]): Promise<boolean> {
  if (!mayWrite(flags) || !unfinishedRun(home)) return false;
  await writing(home, async () => {}, worktrees);
  return true;
}

/** Loads the manifest for a command that changes something, and cleans up its home before anything there is read. */
export async function loadAndRecover(flags: RecoveryFlags): Promise<Manifest> {
  const manifest = await loadManifest(flags);
  await recoverHome(manifest.home, flags, declaredWorktrees(manifest));
  return manifest;
}

/**
 * The homes that may have the journal of a pull of this manifest, each with the repositories whose note names it.
 * The manifest is not read, and may be missing.
 */
async function homesOfPulls(flags: ManifestFlags): Promise<Map<string, string[]>> {
  // As in the search for a manifest, what lies below a space's root is other people's, and is passed over.
  const start = async (): Promise<string> =>
    givenManifest(flags) ?? enclosingSpace(presumedHome(flags)) ?? process.cwd();
  // If a search fails, the command's own will too, and reports why.
  const searches = await Promise.allSettled([start(), findManifest(flags)]);
  const starts = searches.flatMap((search) => (search.status === "fulfilled" && search.value) || []);
  const noted = [...new Set(starts.flatMap(pathAndParents))].flatMap((folder) => {
    try {
      const home = homeOfPull(folder);
      return home === undefined ? [] : { home, folder };
    } catch (error) {
      if (hasCode(error, "EACCES", "EPERM")) return [];
      throw error;
    }
  });
  const homes = [...noted.map(({ home }) => home), presumedHome(flags)];
  return new Map(homes.map((home) => [home, noted.flatMap((note) => (note.home === home ? note.folder : []))]));
}

/** These need no manifest, or leave it to the commands that they start. */
const WORK_WITHOUT_MANIFEST = [
  "history",
  "run-job",
  "completion",
  "skills.find",
  "skills.scan",
  "ontology.create",
  "ontology.validate",
  "ontology.release",
];

/** A command that writes takes an interrupted pull back. One that only reads says so, and stops. */
export async function recoverPull(capability: string, flags: RecoveryFlags, takesConsent: boolean): Promise<void> {
  const writes = takesConsent ? mayWrite(flags) : flags.heal === true;
  if (!writes && WORK_WITHOUT_MANIFEST.includes(capability)) return;
  for (const [home, repositories] of await homesOfPulls(flags)) {
    const run = await interruptedAt(home, ({ kind }) => kind === "pull");
    if (run === undefined) continue;
    if (!writes) {
      throw new WopalError("INTERRUPTED", {
        place: displayPath(home),
        cause: `run ${run} was interrupted while it pulled the manifest's repository, so the manifest may be half written`,
        next: "Run `wopal apply --pull`, which first takes that back.",
      });
    }
    await writing(home, async () => {}, repositories);
  }
}

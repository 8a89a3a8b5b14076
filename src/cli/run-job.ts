import { WopalError } from "../common/errors.js";
import { statOf } from "../host/files.js";
import { givenHome, givenManifest } from "../manifest/flags.js";
import type { ManifestPlace } from "../manifest/id.js";
import { loadManifest } from "../manifest/load.js";
import { command, type GlobalFlags, reporting } from "./command.js";

/** The scheduler gives both paths, so its run does not depend on a manifest that loads, or even exists. */
async function placeOf(flags: GlobalFlags): Promise<ManifestPlace> {
  const [path, home] = [givenManifest(flags), givenHome(flags)];
  return path && home && !statOf(path)?.isDirectory() ? { path, home } : loadManifest(flags);
}

export const runJobCommand = command(
  "run-job",
  "Do what the scheduled job does: heal, check, notify and log.",
  "wopal run-job",
)
  .option("--heal", "first pull and apply, without asking")
  .action(
    reporting<{ heal?: boolean }>(async (flags) => {
      if (flags.profile !== undefined) {
        const next = "Choose it with `wopal apply --profile NAME`.";
        throw new WopalError("USAGE", { cause: "the job uses the profile of the last apply", next });
      }
      const { runJob } = await import("../reconcile/job/run.js");
      const { result, lines, notifyFailure } = await runJob(await placeOf(flags), flags.heal === true);
      const next = "Mend `drift.notify`: the next run tries again.";
      const error = notifyFailure ? new WopalError("NOTIFY_FAILED", { cause: notifyFailure, next }) : undefined;
      return { data: { result, log: lines }, text: lines.join("\n"), error };
    }),
  );

import { WopalError } from "../../common/errors.js";
import type { Plan } from "../../generated/plan.js";
import type { SyncOptions } from "../../operations/sync/plan.js";
import { command, reporting } from "../command.js";
import { type ConsentFlags, converge, withConsentFlags } from "../converge.js";
import { loadAndRecover } from "../recovery.js";

/** What was pulled may change the manifest, or the USER.md that the agents' own files repeat. */
function nextCommand({ changes }: Plan): string | undefined {
  const lines = changes.flatMap(({ details = [] }) => details);
  return lines.some((line) => /^pull |^receive .*\bUSER\.md/.test(line)) ? "wopal apply" : undefined;
}

export const syncCommand = withConsentFlags(
  command(
    "sync",
    "Commit the spaces' memory folders, merge them with their remote entry by entry, and push.",
    "wopal sync",
    "wopal sync --diff",
  ),
)
  .option("--allow-secrets", "push even what looks like a secret")
  .option("--confirmed-only", "skip a remote that no earlier sync has confirmed")
  .option("--memory-only", "stop if the remote has commits that change more than memory")
  .action(
    reporting<ConsentFlags & SyncOptions>(async (flags) => {
      const { planSync, withMemoryUnchanged } = await import("../../operations/sync/plan.js");
      const manifest = await loadAndRecover(flags);
      if (!manifest.spaces.some(({ memory }) => memory)) {
        throw new WopalError("NO_MEMORY", {
          place: manifest.placeOf("spaces"),
          cause: "no space has a `memory` folder to sync",
          next: "Give a space one, such as `memory: ./memory/work`, and run `wopal apply`.",
        });
      }
      let error: WopalError | undefined;
      return converge(
        {
          command: "sync",
          home: manifest.home,
          plan: async ({ diffs }) => {
            const planned = await planSync(manifest, { ...flags, diffs });
            error = planned.error;
            return planned.plan;
          },
          around: (plan, apply) => withMemoryUnchanged(manifest, plan, apply),
          error: () => error,
          next: nextCommand,
          idle: "there is no memory to send or receive",
        },
        flags,
      );
    }),
  );

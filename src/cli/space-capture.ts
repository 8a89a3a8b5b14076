import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { converge } from "./converge.js";
import { type GivingFlags, giving, givingOperation } from "./giving.js";

export const spaceCaptureCommand = giving(
  aboutSpace(
    command(
      "capture",
      "Move a space's own commits into its overlay folder, to be committed with the manifest.",
      "wopal space capture --space work --exclude 'rules/draft-*'",
    ),
  ),
).action(
  reporting<GivingFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadManifest(flags);
    const space = chosenSpace(manifest, flags.space);
    const { planCapture } = await import("../reconcile/contribute/capture.js");
    return converge(
      givingOperation("space capture", manifest, flags, (gift) => planCapture(manifest, space, gift, flags)),
      flags,
    );
  }),
);

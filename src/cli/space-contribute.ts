import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { converge } from "./converge.js";
import { type GivingFlags, giving, givingOperation } from "./giving.js";

export const spaceContributeCommand = giving(
  aboutSpace(
    command(
      "contribute",
      "Move a space's own commits into its type, for every space of that type.",
      "wopal space contribute --space work --include skills/review --message 'Add a review skill'",
    ),
  ),
).action(
  reporting<GivingFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadManifest(flags);
    const space = chosenSpace(manifest, flags.space);
    const { planSpaceContribution } = await import("../reconcile/contribute/hand-down.js");
    const operation = givingOperation("space contribute", manifest, flags, (gift) =>
      planSpaceContribution(manifest, space, gift),
    );
    return converge({ ...operation, previews: true }, flags);
  }),
);

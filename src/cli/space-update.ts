import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { asking, type ConsentFlags, converge, reconciling } from "./converge.js";

export const spaceUpdateCommand = asking(
  aboutSpace(
    command(
      "update",
      "Apply the manifest to one space. The pins stay where they are.",
      "wopal space update --space work",
    ),
  ),
).action(
  reporting<ConsentFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadManifest(flags);
    const request = { scope: { spaces: [chosenSpace(manifest, flags.space).name] }, release: true };
    return converge({ ...reconciling("space update", manifest, request), previews: true }, flags);
  }),
);

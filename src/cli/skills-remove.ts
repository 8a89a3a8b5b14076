import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { type ConsentFlags, converge, reconciling } from "./converge.js";
import { askingOrForced } from "./skills-flags.js";

const COMMAND = "skills remove";

export const skillsRemoveCommand = askingOrForced(
  aboutSpace(
    command(
      "remove <name>",
      "Take a skill out of a space's entries and overlay, or else out of its INBOX.",
      "wopal skills remove pdf",
    ),
  ),
).action(
  reporting<ConsentFlags & SpaceFlag, [string]>(async (flags, name) => {
    const { planDiscard, reviseForRemoval } = await import("../reconcile/skills/remove.js");
    const manifest = await loadManifest(flags);
    const space = chosenSpace(manifest, flags.space);
    const revision = await reviseForRemoval(manifest, space, name, flags);
    if (revision) return converge(reconciling(COMMAND, revision.manifest, revision.request), flags);
    return converge(
      { command: COMMAND, home: manifest.home, plan: async () => planDiscard(manifest, space, name) },
      flags,
    );
  }),
);

import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import { groupIds } from "../resources/ids.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { asking, type ConsentFlags } from "./converge.js";

export const spaceResolveCommand = asking(
  aboutSpace(
    command("resolve", "Start the merge that blocks a space, for you to finish.", "wopal space resolve --space blog"),
  ),
).action(
  reporting<ConsentFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadManifest(flags);
    const { name } = chosenSpace(manifest, flags.space);
    const { resolveConflicts } = await import("./resolve.js");
    return resolveConflicts("space resolve", manifest, { spaces: [name] }, [groupIds.space(name)], flags);
  }),
);

import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import { chainText } from "../ui/chain.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";

export const spaceStatusCommand = aboutSpace(
  command(
    "status",
    "Draw the layers from the source to one space: pins, updates, own changes.",
    "wopal space status --space work",
  ),
)
  .option("--offline", "do not ask the source what is waiting")
  .action(
    reporting<SpaceFlag & { offline?: boolean }>(async (flags) => {
      const manifest = await loadManifest(flags);
      const { name, path, type, ontology } = chosenSpace(manifest, flags.space);
      const chains = await (await import("./chain.js")).loadChains(manifest, [ontology], {
        space: name,
        offline: flags.offline,
      });
      return { data: { name, path, type, ontology: chains[0] }, text: chains.map(chainText).join("\n") };
    }),
  );

import { loadManifest } from "../manifest/load.js";
import { chosenOntologies } from "../manifest/select.js";
import { chainText } from "../ui/chain.js";
import { list } from "../ui/report.js";
import { command, reporting } from "./command.js";

export const ontologyStatusCommand = command(
  "status [name]",
  "Draw each layer from the source to the spaces: pins, updates, own changes.",
  "wopal ontology status team",
)
  .option("--offline", "do not ask the source what is waiting")
  .action(
    reporting<{ offline?: boolean }, [string | undefined]>(async (flags, name) => {
      const manifest = await loadManifest(flags);
      const names = chosenOntologies(manifest, name).map((ontology) => ontology.name);
      const chains = await (await import("./chain.js")).loadChains(manifest, names, { offline: flags.offline });
      return {
        data: list(chains),
        text: chains.map(chainText).join("\n\n") || "The manifest declares no ontology for this machine.",
      };
    }),
  );

import type { FirstChoices } from "../manifest/first.js";
import { STARTER } from "../manifest/source.js";
import { command, reporting } from "./command.js";
import { type FormatFlag, formatOption, newManifestPath, writeManifest } from "./new-manifest.js";

export const initCommand = command(
  "init",
  "Write a first manifest in this folder.",
  "wopal init",
  "wopal init --format yaml --source acme/ontology",
)
  .addOption(formatOption())
  .option("--source <source>", "the ontology: owner/repo, a git URL or a path", STARTER)
  .option("--path <folder>", "the folder of the space `work`", "~/spaces/work")
  .action(
    reporting<FirstChoices & FormatFlag>(async (flags) => {
      const { firstConfig } = await import("../manifest/first.js");
      const path = newManifestPath(flags);
      const { data, wrote, next } = await writeManifest(path, await firstConfig(path, flags), flags);
      return { data, text: `${wrote}\n${next}` };
    }),
  );

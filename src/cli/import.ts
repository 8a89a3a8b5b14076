import { listed, plural, printable } from "../common/text.js";
import { presumedHome } from "../manifest/flags.js";
import type { Remark } from "../reconcile/import/remark.js";
import { list } from "../ui/report.js";
import { command, reporting } from "./command.js";
import { type FormatFlag, formatOption, newManifestPath, writeManifest } from "./new-manifest.js";

function declared(names: string[], noun: string, nouns?: string): string {
  return `  ${plural(names.length, noun, nouns)}${names.length > 0 ? `: ${listed(names, 20)}` : ""}`;
}

function remarkLines({ summary, next }: Remark): string[] {
  return [`  · ${summary}`, ...(next ? [`    → ${next}`] : [])];
}

export const importCommand = command(
  "import",
  "Write a manifest in this folder for the ontologies and spaces that a home already has.",
  "wopal import",
  "wopal import --format yaml --home /srv/wopal",
)
  .addOption(formatOption())
  .action(
    reporting<FormatFlag>(async (flags) => {
      const { describeHome } = await import("../reconcile/import/index.js");
      const [path, home] = [newManifestPath(flags), presumedHome(flags)];
      const { config, remarks } = await describeHome(home, path);
      const { data, wrote, next } = await writeManifest(path, config, flags);
      const [ontologies, spaces] = [Object.keys(config.ontologies ?? {}), Object.keys(config.spaces ?? {})];
      const lines = [
        declared(ontologies, "ontology", "ontologies"),
        declared(spaces, "space"),
        ...remarks.flatMap(remarkLines),
      ];
      const named = (names: string[]): object => list(names.map((name) => ({ name })));
      return {
        data: { ...data, home, ontologies: named(ontologies), spaces: named(spaces), notices: remarks },
        text: [wrote, ...lines.map(printable), next].join("\n"),
      };
    }),
  );

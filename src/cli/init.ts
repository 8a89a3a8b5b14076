import { Option } from "commander";
import { printable, shellWord } from "../common/text.js";
import { realPath } from "../host/paths.js";
import { findManifest } from "../manifest/find.js";
import { fileLabel } from "../manifest/findings.js";
import type { FirstChoices } from "../manifest/first.js";
import type { Format } from "../manifest/format.js";
import { STARTER } from "../manifest/source.js";
import { command, type GlobalFlags, reporting } from "./command.js";

/** `wopal apply`, with the flags that it needs to reach this manifest and this home. */
async function nextCommand(path: string, { home }: GlobalFlags): Promise<string> {
  const found = await findManifest({ home }).catch(() => undefined);
  const flags = [...(found === path ? [] : ["--config", path]), ...(home ? ["--home", home] : [])];
  return ["wopal", "apply", ...flags].map(shellWord).join(" ");
}

export const initCommand = command(
  "init",
  "Write a first manifest in this folder.",
  "wopal init",
  "wopal init --format yaml --source acme/ontology",
)
  .addOption(new Option("--format <format>", "the manifest's format").choices(["ts", "yaml", "json"]).default("ts"))
  .option("--source <source>", "the ontology: owner/repo, a git URL or a path", STARTER)
  .option("--path <folder>", "the folder of the space `work`", "~/spaces/work")
  .action(
    reporting<FirstChoices & { format: Format }>(async (flags) => {
      const [{ firstConfig }, { createManifest }] = await Promise.all([
        import("../manifest/first.js"),
        import("../manifest/render.js"),
      ]);
      const path = realPath(flags.config ?? `wopal.config.${flags.format}`);
      const files = createManifest(path, await firstConfig(path, flags));
      const next = await nextCommand(path, flags);
      const [manifest, editorFile] = files.map((file) => printable(fileLabel(file)));
      return {
        data: { manifest: path, files, next },
        text: `Wrote ${manifest}${editorFile ? `, and ${editorFile} for completion in your editor` : ""}.\nNext: ${printable(next)}`,
      };
    }),
  );

import { Option } from "commander";
import { printable, shellWord } from "../common/text.js";
import type { Config } from "../generated/manifest.js";
import { fileLabel, realPath } from "../host/paths.js";
import { findManifest } from "../manifest/find.js";
import { givenManifest } from "../manifest/flags.js";
import type { Format } from "../manifest/format.js";
import type { GlobalFlags } from "./command.js";

// What `init` and `import` share: each writes a manifest where there is none.

export interface FormatFlag {
  format: Format;
}

export function formatOption(): Option {
  return new Option("--format <format>", "the manifest's format").choices(["ts", "yaml", "json"]).default("ts");
}

export function newManifestPath({ config, format }: FormatFlag & GlobalFlags): string {
  return (config && givenManifest({ config })) || realPath(`wopal.config.${format}`);
}

/** `wopal apply`, with the flags that it needs to reach this manifest and this home. */
async function nextCommand(path: string, { home }: GlobalFlags): Promise<string> {
  const found = await findManifest({ home }).catch(() => undefined);
  const flags = [...(found === path ? [] : ["--config", path]), ...(home ? ["--home", home] : [])];
  return ["wopal", "apply", ...flags].map(shellWord).join(" ");
}

interface Written {
  data: { manifest: string; files: string[]; next: string };
  /** The first and the last line of the command's text. */
  wrote: string;
  next: string;
}

export async function writeManifest(path: string, config: Config, flags: GlobalFlags): Promise<Written> {
  const files = (await import("../manifest/render.js")).createManifest(path, config);
  const next = await nextCommand(path, flags);
  const [manifest, editorFile] = files.map((file) => printable(fileLabel(file)));
  return {
    data: { manifest: path, files, next },
    wrote: `Wrote ${manifest}${editorFile ? `, and ${editorFile} for completion in your editor` : ""}.`,
    next: `Next: ${printable(next)}`,
  };
}

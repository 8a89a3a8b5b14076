import { dirname, join } from "node:path";
import schema from "../../schemas/manifest.schema.json";
import { WopalError } from "../common/errors.js";
import { blockText, literalText, memberText } from "../common/splice.js";
import type { Config, TargetName } from "../generated/manifest.js";
import { exists, readText, writeNewFile } from "../host/files.js";
import { fileLabel, packagePath } from "../host/paths.js";
import type { ManifestFlags } from "./flags.js";
import { loadManifestText } from "./load.js";
import { COMMON_TYPE } from "./model.js";
import { isPathSource, typedPath } from "./paths.js";
import { type Format, formatOf, MANIFEST_NAMES } from "./read/index.js";
import { defaultOntologyName, STARTER, typedOntology } from "./source.js";

const TYPES_FILE = "wopal-env.d.ts";
const SCHEMA_FILE = "wopal.schema.json";

const INTRODUCTION = "`wopal plan` shows how this machine differs from this file; `wopal apply` makes it match.";

/** What a manifest starts as when a command has to write one in order to edit it. */
export const BLANK_YAML = `# ${INTRODUCTION}\n\n`;

function commentsFor({ ontologies = {} }: Config): Record<string, string[]> {
  const hasStarter = Object.values(ontologies).some(({ source }) => source === STARTER);
  const types = hasStarter
    ? "The starter's types are common, coding and content."
    : "See types with `wopal ontology list`.";
  return {
    ontologies: [
      "Git repositories of agents, skills, commands, rules and plugins.",
      "A source is owner/repo, a git URL, a path or builtin:starter.",
    ],
    spaces: [
      `Folders in which an agent works. ${types}`,
      "A space can also have: repos, dirs, files, skills, overlay, memory, when.",
    ],
  };
}

/** The text of a new manifest. It points editors at its {@link editorFile}, and works without it. */
export function renderManifest(format: Format, config: Config): string {
  const style = { json: format === "json", singleQuotes: false, unit: "  " };
  if (format === "json") return `${literalText({ $schema: `./${SCHEMA_FILE}`, ...config }, style)}\n`;

  const sections = (marker: string, write: (key: string, value: unknown) => string): string =>
    Object.entries(config)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) =>
        [...(commentsFor(config)[key] ?? []).map((line) => `${marker} ${line}`), write(key, value)].join("\n"),
      )
      .join("\n\n");
  if (format === "yaml") {
    const body = sections("#", (key, value) => blockText({ [key]: value }));
    return `# yaml-language-server: $schema=./${SCHEMA_FILE}\n# ${INTRODUCTION}\n\n${body}\n`;
  }
  const body = sections("//", (key, value) => `${memberText(key, value, style)},`);
  return [
    `/// <reference path="./${TYPES_FILE}" />`,
    `// ${INTRODUCTION}`,
    'import { defineConfig } from "wopal";\n',
    `export default defineConfig({\n${body.replace(/^(?=.)/gm, "  ")}\n});\n`,
  ].join("\n");
}

/** The file beside a manifest that gives editors its keys, with no package to install and no path of this machine. */
export function editorFile(format: Format): { name: string; text: string } {
  if (format !== "ts")
    return { name: SCHEMA_FILE, text: `${JSON.stringify({ ...schema, $id: undefined }, null, 2)}\n` };
  const types = readText(packagePath("dist", "types", "generated", "manifest.d.ts")) ?? "";
  const body = `${types}export function defineConfig(config: Config): Config;`.replace(/^(?=.)/gm, "    ");
  return {
    name: TYPES_FILE,
    text: `// Written by wopal, for completion in editors.\ndeclare module "wopal" {\n${body}\n}\n`,
  };
}

/** Writes a new manifest and its editor file, and gives the paths written. Nothing is overwritten. */
export function createManifest(path: string, config: Config): string[] {
  const folder = dirname(path);
  const present = [path, ...MANIFEST_NAMES.map((name) => join(folder, name))].find(exists);
  if (present) {
    throw new WopalError("MANIFEST_EXISTS", {
      place: fileLabel(present),
      cause: "this folder already has a manifest",
      next: "Edit it and run `wopal plan`, or run this command in another folder.",
    });
  }
  const format = formatOf(path);
  writeNewFile(path, renderManifest(format, config));
  const { name, text } = editorFile(format);
  if (exists(join(folder, name))) return [path];
  writeNewFile(join(folder, name), text);
  return [path, join(folder, name)];
}

export interface InitOptions {
  source: string;
  path: string;
}

/** A bad address stays as it was typed, so that the manifest's check reports it together with a bad path. */
function ontologyOrAsTyped(source: string, folder: string): { source: string; ref?: string } {
  try {
    return typedOntology(source, folder, "--source");
  } catch (error) {
    if (error instanceof WopalError) return { source };
    throw error;
  }
}

/** The checked content of a first manifest: one ontology, these targets and the space `work`. An error names the flag that caused it. */
export async function initialConfig(
  manifestPath: string,
  flags: InitOptions & ManifestFlags,
  targets: TargetName[],
): Promise<Config> {
  const folder = dirname(manifestPath);
  const ontology = ontologyOrAsTyped(flags.source, folder);
  // Another source may have no such type, and `init` does not fetch it to find out.
  const type = ontology.source === STARTER ? "coding" : COMMON_TYPE;
  const config: Config = {
    ontologies: { [defaultOntologyName(isPathSource(flags.source) ? flags.source : ontology.source)]: ontology },
    ...(targets.length > 0 && { targets }),
    spaces: { work: { path: typedPath(flags.path, folder), type } },
  };
  try {
    await loadManifestText(join(folder, "first.json"), JSON.stringify(config), flags);
    return config;
  } catch (error) {
    if (!(error instanceof WopalError && error.code === "MANIFEST_INVALID")) throw error;
    const problems = error.problems.map((problem) => ({ ...problem, place: `--${problem.place?.split(".").at(-1)}` }));
    throw new WopalError("USAGE", problems);
  }
}

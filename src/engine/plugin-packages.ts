// A plugin finds packages only in a node_modules above its real path, and wopal writes nothing in a worktree.
// So the packages are installed in the home, and OpenCode loads a copy of the plugin that lies beside them.

import { dirname, isAbsolute, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import validRange from "semver/ranges/valid.js";
import type { InstalledCapability } from "../capabilities/installed.js";
import { messageOf } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { mirrorFiles } from "../host/disk.js";
import { digestOf, exists, readBytes, statOf } from "../host/files.js";
import { installRanges } from "../host/packages.js";
import { displayPath, isWithin, realPath } from "../host/paths.js";
import { readImports, scriptAt } from "./plugin-imports.js";

export interface Questions {
  /** Absent when the run is not interactive. */
  ask?: (question: string) => Promise<boolean>;
  tell: (text: string) => void;
}

/** Gives the file to load in place of the plugin's own, if it needs packages and has them now. */
async function copyWithPackages(
  folder: string,
  { name, file, entry = "", files }: InstalledCapability,
  { ask, tell }: Questions,
): Promise<string | undefined> {
  const top = dirname(realPath(join(file.slice(0, -entry.length), "plugins")));
  const script = realPath(file);
  const { scripts, packages, lacksPackage } = await readImports(script, top);
  if (!lacksPackage) return undefined;

  const names = Object.entries(packages)
    .map((pair) => pair.join("@"))
    .join(", ");
  const place = join(folder, `${name}-${digestOf(names).slice(0, 8)}`);
  const lacking = (next: string): undefined => {
    tell(`Plugin ${name} will not load: it needs the npm packages ${names}. ${next}`);
    return undefined;
  };
  // npm runs the scripts of a package from git, whatever it is told.
  const isFromRegistry = Object.values(packages).every((range) => range === "latest" || validRange(range));
  if (!isFromRegistry || !scripts.every((path) => isWithin(top, path)))
    return lacking(`Install them with npm in ${displayPath(dirname(script))}.`);
  if (!exists(place)) {
    if (!ask) return lacking("Run `wopal start` in a terminal to install them.");
    if (!(await ask(`Plugin ${name} needs ${names}. Install with npm?`)))
      return lacking(`To be asked no more, put plugin:${name} in the space's \`exclude\`.`);
    await installRanges(place, packages);
  }
  const sources = [...files.map((path) => join(top, path)), ...scripts].filter((path) => statOf(path)?.isFile());
  mirrorFiles(join(place, "copy"), new Map(sources.map((path) => [relative(top, path), readBytes(path) ?? ""])));
  return pathToFileURL(join(place, "copy", relative(top, script))).href;
}

/**
 * Offers to install what the plugins among `sources` import, and gives by source the copies to load.
 * A failure never keeps the engine from starting.
 */
export async function withPackages(
  folder: string,
  sources: string[],
  plugins: InstalledCapability[],
  questions: Questions,
): Promise<Map<string, string>> {
  const copies = new Map<string, string>();
  for (const source of sources) {
    const path = source.startsWith("file:///") ? fileURLToPath(source) : source;
    const script = isAbsolute(path) && scriptAt(path);
    const plugin = script && plugins.find(({ file }) => realPath(file) === realPath(script));
    if (!plugin) continue;
    const copy = await copyWithPackages(folder, plugin, questions).catch((error) => {
      questions.tell(`Plugin ${plugin.name} may not load: ${withoutCredentials(messageOf(error))}`);
    });
    if (copy) copies.set(source, copy);
  }
  return copies;
}

// What the user has put in an agent's user folder, named as an ontology would name it.

import { basename, join } from "node:path";
import { stringify } from "yaml";
import { findCapabilities, KINDS, type Kind } from "../../capabilities/kinds.js";
import type { Server } from "../../capabilities/server.js";
import { hasCode, messageOf } from "../../common/errors.js";
import { isJsonObject, type JsonObject } from "../../common/json.js";
import type { FileRecord } from "../../core/files/inspect.js";
import type { TargetName } from "../../generated/manifest.js";
import { EXECUTABLE_MODE, FILE_MODE } from "../../git/trees.js";
import { homeLayout } from "../../home/layout.js";
import { listFolder, readBytes, readText, statOf, unlessUnreadable } from "../../host/files.js";
import { parseSettings } from "../../host/jsonc.js";
import { directPath, displayPath, isWithin, realPath } from "../../host/paths.js";
import { parseToml } from "../../host/toml.js";
import { isSkippedPath, type OverlayFile } from "../../layers/overlay.js";
import { privateFiles } from "../../layers/private-files.js";
import { isGenerated } from "../../targets/text.js";
import { USER_FOLDERS, type UserFolder } from "../../targets/user/folders.js";
import { userServer } from "../../targets/user/servers.js";

export interface UserCapability {
  kind: Kind;
  name: string;
  /** Where it is, for a message. */
  place: string;
  /** Its file or folder in an ontology. */
  path: string;
  /** Its files as an overlay would hold them, and the private ones that no overlay does. */
  read(): { files: OverlayFile[]; leftOut: string[] };
  /** The keys of its source that these files lack. */
  dropped?: string[];
}

export interface UserFiles {
  folder: UserFolder;
  capabilities: UserCapability[];
  /** Each server, or why a manifest cannot hold it. */
  servers: Map<string, Server | string>;
  settings: JsonObject;
  /** The errors of the files that do not parse. */
  problems: string[];
}

/** The files below a folder, through links. `entered` holds the folders on the way, so that a loop ends. */
function filesBelow(folder: string, isSkipped: (path: string) => boolean, entered: string[] = []): string[] {
  const real = realPath(folder);
  if (entered.includes(real) || !unlessUnreadable(() => statOf(folder))?.isDirectory()) return [];
  return listFolder(folder).flatMap((name) => {
    const path = join(folder, name);
    if (isSkippedPath(name) || isSkipped(path)) return [];
    if (unlessUnreadable(() => statOf(path))?.isFile()) return name;
    return filesBelow(path, isSkipped, [...entered, real]).map((inner) => `${name}/${inner}`);
  });
}

function ofText(kind: Kind, name: string, place: string, text: string): UserCapability {
  const path = `${KINDS[kind].folder}/${name}${KINDS[kind].entries[0]}`;
  const files = [{ path, mode: FILE_MODE, content: Buffer.from(text) }];
  return { kind, name, place, path, read: () => ({ files, leftOut: [] }) };
}

function markdown(fields: JsonObject, body: string): string {
  return `---\n${stringify(fields, { lineWidth: 0 })}---\n\n${body.trim()}\n`;
}

function inFolder(kind: Kind, folder: string, names: string[]): UserCapability[] {
  const top = KINDS[kind].folder;
  const source = (path: string): string => join(folder, path.slice(top.length));
  const found = findCapabilities(names.map((name) => `${top}/${name}`));
  return found
    .filter(({ entry = "" }) => !isGenerated(readText(source(entry)) ?? ""))
    .map(({ name, path, files: paths }) => ({
      ...{ kind, name, path },
      place: displayPath(source(path)),
      read: () => {
        const hidden = privateFiles("", paths, (file) => readText(source(file)) ?? "");
        // A link may give a harmless name to a key file.
        const isKey = (file: string): boolean =>
          privateFiles("", [basename(realPath(source(file)))], () => "").size > 0;
        const leftOut = paths.filter((file) => hidden.has(file) || isKey(file));
        const files = paths
          .filter((file) => !leftOut.includes(file))
          .map((file) => ({
            path: file,
            mode: (statOf(source(file))?.mode ?? 0) & 0o100 ? EXECUTABLE_MODE : FILE_MODE,
            content: readBytes(source(file)) ?? Buffer.alloc(0),
          }));
        return { files, leftOut: [...new Set(leftOut.map((file) => displayPath(source(hidden.get(file) ?? file))))] };
      },
    }));
}

function codexAgent(name: string, path: string, fields: JsonObject): UserCapability[] {
  const { name: title = name, description, developer_instructions: prompt, sandbox_mode: sandbox, ...rest } = fields;
  if (typeof prompt !== "string") return [];
  const permission = sandbox === "read-only" ? { edit: "deny" } : undefined;
  const text = markdown({ name: title, description, mode: "subagent", permission }, prompt);
  return [{ ...ofText("agent", name, displayPath(path), text), dropped: Object.keys(rest) }];
}

/** OpenCode's settings can define agents and commands too. */
function inSettings(kind: Kind, bodyKey: string, settings: JsonObject, path: string): UserCapability[] {
  return Object.entries(isJsonObject(settings[kind]) ? settings[kind] : {}).flatMap(([name, entry]) => {
    const { [bodyKey]: body, ...fields } = isJsonObject(entry) ? entry : ({} as JsonObject);
    if (typeof body !== "string" || body.includes("{file:") || !/^[\w-]+(\/[\w-]+)*$/.test(name)) return [];
    return ofText(kind, name, `${kind}.${name} in ${displayPath(path)}`, markdown(fields, body));
  });
}

/** Reads an agent's user folder, less what wopal wrote there: what is in `records`, has its note or leads into `home`. */
export function readUserFiles(agent: TargetName, home: string, records: Map<string, FileRecord>): UserFiles {
  const folder = USER_FOLDERS[agent]();
  const problems: string[] = [];
  const parsed = (path: string): JsonObject => {
    try {
      const text = readText(path) ?? "";
      return isGenerated(text) && path !== folder.settings.path
        ? {}
        : (path.endsWith(".toml") ? parseToml : parseSettings)(displayPath(path), text);
    } catch (error) {
      if (!hasCode(error, "SETTINGS_INVALID")) throw error;
      problems.push(messageOf(error));
      return {};
    }
  };
  const isWopals = (path: string): boolean =>
    records.get(directPath(path))?.ownership !== undefined || isWithin(homeLayout.ontologies(home), realPath(path));

  const { path: settingsPath, key } = folder.settings;
  const settings = parsed(settingsPath);
  const owned = records.get(realPath(settingsPath))?.ownership?.keys?.map(({ path }) => path.join(".")) ?? [];
  const entries = Object.entries(isJsonObject(settings[key]) ? settings[key] : {});
  const servers = entries.filter(([name]) => !owned.includes(`${key}.${name}`));

  const instructions = readText(folder.instructions)?.trim() ? readText(folder.instructions) : undefined;
  const inFolders = (Object.entries(folder.folders) as [Kind, string[]][]).flatMap(([kind, paths]) =>
    paths.flatMap((path) => {
      const names = filesBelow(path, isWopals);
      if (agent !== "codex" || kind !== "agent") return inFolder(kind, path, names);
      return names
        .filter((name) => name.endsWith(".toml"))
        .flatMap((name) => codexAgent(name.slice(0, -".toml".length), join(path, name), parsed(join(path, name))));
    }),
  );
  const capabilities = [
    ...(instructions ? [ofText("rule", `${agent}-user.md`, displayPath(folder.instructions), instructions)] : []),
    ...inFolders,
    ...(agent === "opencode" ? inSettings("agent", "prompt", settings, settingsPath) : []),
    ...(agent === "opencode" ? inSettings("command", "template", settings, settingsPath) : []),
  ];
  return {
    ...{ folder, capabilities, settings, problems },
    servers: new Map(servers.map(([name, entry]) => [name, userServer(agent, entry)])),
  };
}

import { basename, dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { WopalError } from "../common/errors.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { homeLayout, WORKTREE } from "../home/layout.js";
import { digestOf, readText } from "../host/files.js";
import { parseSettings } from "../host/jsonc.js";
import { withDenialsKept } from "../targets/permissions/denials.js";
import { isAction } from "../targets/read/permission.js";

/**
 * The folder in the home for a space's conversations, password and generated settings. It is named after the space's
 * path, to which conversations are tied: a space's name can change, or be reused.
 */
export function engineFolder(home: string, root: string): string {
  return join(home, "engine", `${basename(root)}-${digestOf(root).slice(0, 8)}`);
}

/** A package name or a path, alone or with its options. */
export type PluginEntry = string | [string, unknown];

export interface Settings {
  /** The `ellamaka` blocks, merged, without `instructions` and `plugin`. */
  engine: JsonObject;
  instructions: string[];
  plugins: PluginEntry[];
  /** Those of the `tui` blocks, which only ellamaka loads. */
  terminalPlugins: PluginEntry[];
}

export function pluginSource(entry: PluginEntry): string {
  return typeof entry === "string" ? entry : entry[0];
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function isPluginEntry(value: unknown): value is PluginEntry {
  return isText(Array.isArray(value) ? value[0] : value);
}

function invalidSetting(path: string, key: string, shape: string): WopalError {
  return new WopalError("SETTINGS_INVALID", {
    place: path,
    cause: `${key} is not ${shape}`,
    next: "Correct it in that file.",
  });
}

function blockOf(path: string, key: string, value: unknown = {}): JsonObject {
  if (isJsonObject(value)) return value;
  throw invalidSetting(path, key, "an object");
}

function listOf<Item>(path: string, key: string, isItem: (item: unknown) => item is Item, value: unknown = []): Item[] {
  if (Array.isArray(value) && value.every(isItem)) return value;
  throw invalidSetting(path, key, "a list of names or paths");
}

/** OpenCode will read the settings from another folder, where a relative `{file:…}` would name another file. */
function withAbsoluteFiles(block: JsonObject, folder: string): JsonObject {
  const absolute = (text: string): string =>
    text.replace(/\{file:([^~{}][^{}]*)\}/g, (_, file: string) => `{file:${resolve(folder, file)}}`);
  return JSON.parse(JSON.stringify(block), (_, value: unknown) => (isText(value) ? absolute(value) : value));
}

export function readLayer(path: string, text = readText(path) ?? ""): Settings {
  const folder = dirname(path);
  const { ellamaka, tui } = parseSettings(path, text);
  // `autoupdate` is about ellamaka, and must not make OpenCode update itself.
  const { autoupdate: _, instructions, plugin, ...engine } = blockOf(path, "ellamaka", ellamaka);
  const absolute = (source: string): string => (source.startsWith(".") ? resolve(folder, source) : source);
  const pluginsOf = (key: string, value: unknown): PluginEntry[] =>
    listOf(path, key, isPluginEntry, value).map((entry) =>
      isText(entry) ? absolute(entry) : [absolute(entry[0]), entry[1]],
    );
  return {
    engine: withAbsoluteFiles(engine, folder),
    instructions: listOf(path, "ellamaka.instructions", isText, instructions),
    plugins: pluginsOf("ellamaka.plugin", plugin),
    terminalPlugins: pluginsOf("tui.plugin", blockOf(path, "tui", tui).plugin),
  };
}

/**
 * Objects merge, in a way that loses no permission rule. `bash: ask` under a map of patterns becomes its first pattern.
 * A key keeps its place, unless `upper` has it after a new key: the last rule wins, so it must follow that one.
 */
export function mergedSettings(lower: JsonObject, upper: JsonObject): JsonObject {
  const merged = new Map(Object.entries(lower));
  let isPastNewKey = false;
  for (const [key, value] of Object.entries(upper)) {
    const below = isAction(merged.get(key)) ? { "*": merged.get(key) } : merged.get(key);
    isPastNewKey ||= !merged.has(key);
    if (isPastNewKey) merged.delete(key);
    merged.set(key, isJsonObject(below) && isJsonObject(value) ? mergedSettings(below, value) : value);
  }
  return Object.fromEntries(merged);
}

/** The home's settings, then the ontology's, then the space's private ones. */
export function readSettings(home: string, root: string): Settings {
  const inSpace = (name: string): Settings => readLayer(join(root, WORKTREE, "config", name));
  const layers = [
    readLayer(homeLayout.settings(home)),
    inSpace("settings.jsonc"),
    inSpace("settings.local.jsonc"),
  ] as const;
  const [{ engine: ofHome }, { engine: shared }, { engine: local }] = layers;
  return {
    engine: [ofHome, withDenialsKept(ofHome.permission, shared), local].reduce(mergedSettings),
    instructions: layers.flatMap(({ instructions }) => instructions),
    plugins: layers.flatMap(({ plugins }) => plugins),
    terminalPlugins: layers.flatMap(({ terminalPlugins }) => terminalPlugins),
  };
}

/** The home's `.env`, then the space's, then the environment. An empty value in a file is ignored. */
export function readEnvironment(home: string, root: string): NodeJS.ProcessEnv {
  const fromFiles = [home, join(root, WORKTREE)]
    .flatMap((folder) => Object.entries(parseEnv(readText(join(folder, ".env")) ?? "")))
    .filter(([, value]) => value !== "");
  return { ...Object.fromEntries(fromFiles), ...process.env };
}

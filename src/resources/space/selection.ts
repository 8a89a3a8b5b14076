// The two files from which the engine and the ecosystem's tools learn what a space has selected.

import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Inventory, inventoryOf } from "../../capabilities/references.js";
import { WopalError } from "../../common/errors.js";
import { compareText, listed } from "../../common/text.js";
import type { DesiredKey, KeysFile } from "../../core/files/desired.js";
import { inspectPath, type PathState } from "../../core/files/inspect.js";
import { blocked, changeId, desire, fileSet, keep, type PlanItem } from "../../core/plan.js";
import { type Resource, resource } from "../../core/resource.js";
import { META_FILE, WORKTREE } from "../../home/layout.js";
import { META_VERSION, parseSpaceMeta } from "../../home/space-meta.js";
import { sameEntry } from "../../host/files.js";
import { isJsonObject, type JsonObject, parseSettings } from "../../host/jsonc.js";
import type { SpaceSubject } from "./subject.js";

const OWNER = "the space's selection";
/** The oldest format of space-meta.json that has every key that wopal writes. */
const COMPATIBLE_VERSION = 2;
const SHARED = "config/settings.jsonc";
const LOCAL = "config/settings.local.jsonc";
const LOCAL_PATH = `${WORKTREE}/${LOCAL}`;
const PREFIX = "../plugins/";

/** A settings file that cannot be read blocks only the change to it. */
function unlessUnreadable(path: string, inner: Resource<SpaceSubject>): Resource<SpaceSubject> {
  return async (subject) => {
    try {
      return await inner(subject);
    } catch (error) {
      if (!(error instanceof WopalError) || error.code !== "SETTINGS_INVALID") throw error;
      return [blocked(posix.basename(path), error.message, error.suggestion, path), keep(path)];
    }
  };
}

function textOf({ content }: PathState): string | undefined {
  return content && new TextDecoder().decode(content);
}

function diffMeta({ space, skeleton, selection, files }: SpaceSubject, actual: PathState): PlanItem[] {
  if (!selection) return [keep(META_FILE)];
  const set = {
    key: META_FILE,
    owner: OWNER,
    target: posix.basename(META_FILE),
    dependsOn: [changeId(files.group, WORKTREE)],
  };
  const text = textOf(actual);
  const isNeeded = selection.plugins !== undefined || selection.include.length + selection.exclude.length > 0;
  if (!isNeeded && (text === undefined || sameEntry(actual.entry, files.records.get(META_FILE)?.entry)))
    return [fileSet({ ...set, files: [], summary: "there is no selection" })];

  const present = text === undefined ? undefined : parseSpaceMeta(actual.path, text);
  // The order of a list, or the lack of an empty one, is not drift.
  const list = (key: "include" | "exclude"): DesiredKey[] => {
    if (!present || !isDeepStrictEqual(present[key].toSorted(compareText), selection[key]))
      return [{ path: [key], value: selection[key] }];
    return key in present.document ? [{ path: [key], value: present.document[key] }] : [];
  };
  const keys = [
    { path: ["version"], value: present?.document.version === COMPATIBLE_VERSION ? COMPATIBLE_VERSION : META_VERSION },
    { path: ["type"], value: space.type },
    { path: ["schema"], value: skeleton.schema },
    { path: ["source", "ontology"], value: space.ontology },
    ...list("include"),
    ...list("exclude"),
  ];
  const file: KeysFile = { path: META_FILE, policy: "keys", format: "json", keys };
  return [fileSet({ ...set, files: [file], summary: "records the type and the selection", noDiffs: !present })];
}

/** space-meta.json. */
export const spaceMeta = unlessUnreadable(
  META_FILE,
  resource(({ files }: SpaceSubject) => inspectPath(files, META_FILE), diffMeta),
);

interface Settings {
  shared: JsonObject;
  local: JsonObject;
  /** The ontology ships the local file, or a link on the way to it. */
  isShipped: boolean;
  /** The layer's files, after and before the plan. */
  shipped: Inventory[];
  checkedOut: Inventory;
}

async function observeSettings({
  ontology,
  layer,
  selection,
  checkout,
  space,
  files,
}: SpaceSubject): Promise<Settings | undefined> {
  const { store, history } = ontology;
  // Without an archetype there is nothing to list, and only a change of the checkout leaves entries to take out.
  if (!selection || !(selection.plugins || checkout.change)) return undefined;
  const trees = [layer.tree, history.get(layer.before ?? layer.tip).tree];
  const shipped = await Promise.all(trees.map((tree) => inventoryOf(store, tree)));
  const isShipped = shipped.some((inventory) => inventory.has(LOCAL) || inventory.files.has(posix.dirname(LOCAL)));
  const local = isShipped ? undefined : await inspectPath(files, LOCAL_PATH);
  const shared = new TextDecoder().decode(await store.readFile(layer.tree, SHARED));
  return {
    ...{ isShipped, shipped },
    shared: parseSettings(join(space.path, WORKTREE, SHARED), shared),
    local: local && !local.blocked ? parseSettings(local.path, textOf(local) ?? "") : {},
    checkedOut: checkout.files ? new Inventory(checkout.files) : (shipped[0] as Inventory),
  };
}

function entriesOf(settings: JsonObject, section: string): unknown[] {
  const block = Object.hasOwn(settings, section) ? settings[section] : undefined;
  return isJsonObject(block) && Array.isArray(block.plugin) ? block.plugin : [];
}

/** An entry is a path, alone or with options; the path may go on to the plugin's file. */
function lists(settings: JsonObject, section: string, name: string): boolean {
  const paths = entriesOf(settings, section).map((entry) => String(Array.isArray(entry) ? entry[0] : entry));
  return paths.some(
    (path) => path.startsWith(PREFIX + name) && /^($|\/|\.[cm]?[jt]sx?$)/.test(path.slice((PREFIX + name).length)),
  );
}

/** The plugins that have an entry as wopal writes them, and that the ontology ships but the space does not check out. */
function stalePlugins({ local, shipped, checkedOut }: Settings): [section: string, name: string][] {
  const has = (inventory: Inventory, name: string): boolean => inventory.resolve({ kind: "plugin", name }).length > 0;
  return Object.keys(local).flatMap((section) =>
    entriesOf(local, section)
      .flatMap((entry) => (typeof entry === "string" && entry.startsWith(PREFIX) ? entry.slice(PREFIX.length) : []))
      .filter((name) => shipped.some((inventory) => has(inventory, name)) && !has(checkedOut, name))
      .map((name): [string, string] => [section, name]),
  );
}

function diffPlugins({ selection }: SpaceSubject, settings: Settings | undefined): PlanItem[] {
  if (!settings) return [keep(LOCAL_PATH)];
  const { shared, local, isShipped } = settings;
  const target = posix.basename(LOCAL);
  const unlisted = (selection?.plugins ?? []).filter((plugin) => !lists(shared, ...plugin));
  const missing = unlisted.filter((plugin) => !lists(local, ...plugin));
  if (isShipped) {
    const summary = `the ontology ships ${LOCAL}, or a link on the way to it, so wopal will not write there`;
    const next = `List the plugins in ${SHARED} with an \`overlay\`, or \`exclude\` them.`;
    return [...(missing.length > 0 ? [blocked(target, summary, next, LOCAL_PATH)] : []), keep(LOCAL_PATH)];
  }

  const present = unlisted.filter(([section, name]) => entriesOf(local, section).includes(PREFIX + name));
  const stale = stalePlugins(settings);
  const entry = ([section, name]: [string, string]): DesiredKey => ({ path: [section, "plugin"], item: PREFIX + name });
  const keys = [...[...present, ...missing].map(entry), ...stale.map((plugin) => ({ ...entry(plugin), absent: true }))];
  const parts = [
    missing.length > 0 && `lists plugin ${listed(missing.map(([, name]) => name))}`,
    stale.length > 0 && `drops plugin ${listed(stale.map(([, name]) => name))}`,
  ];
  const summary = parts.filter(Boolean).join(", ") || undefined;
  return [
    desire(
      OWNER,
      { path: LOCAL_PATH, policy: "keys", format: "json", keys, mode: 0o600 },
      { target, summary, noDiffs: true },
    ),
  ];
}

/** The entries in settings.local.jsonc that make the engine load a space's plugins. */
export const pluginEntries = unlessUnreadable(LOCAL_PATH, resource(observeSettings, diffPlugins));

import { join, posix } from "node:path";
import { Inventory, inventoryOf } from "../../capabilities/references.js";
import { WopalError } from "../../common/errors.js";
import { listed, splitBom } from "../../common/text.js";
import { blocked, type Finding } from "../../core/plan.js";
import { WORKTREE } from "../../home/layout.js";
import { readBytes, readEntry } from "../../host/files.js";
import { isJsonObject, type JsonObject, parseSettings, withoutItem, withSetting } from "../../host/jsonc.js";
import { realPath } from "../../host/paths.js";
import { resource, unlessUnreadable } from "../resource.js";
import { changeAt, look, refusal, type Spot, writeTo } from "./spot.js";
import type { SpaceSubject } from "./subject.js";

const SHARED = "config/settings.jsonc";
const LOCAL = "config/settings.local.jsonc";
const PATH = `${WORKTREE}/${LOCAL}`;
const TARGET = posix.basename(LOCAL);
const PREFIX = "../plugins/";

interface Actual {
  spot: Spot;
  /** With its BOM, if it has one. */
  text?: string;
  shared: JsonObject;
  /** The layer's files, before and after the plan. */
  shipped: Inventory[];
  checkedOut: Inventory;
}

/** A link that the ontology does not ship is the user's, such as one into their dotfiles, and is written through. */
function lookThroughOwnLink(subject: SpaceSubject, shipped: Inventory[]): Spot {
  const spot = look(subject, PATH);
  if (spot.entry.kind !== "link" || spot.obstacle || shipsLocalFile(shipped)) return spot;
  const source = realPath(spot.source);
  const entry = readEntry(source);
  return entry.kind === "file" ? { ...spot, source, path: source, entry } : spot;
}

function shipsLocalFile(shipped: Inventory[]): boolean {
  return shipped.some((inventory) => inventory.has(LOCAL) || inventory.files.has(posix.dirname(LOCAL)));
}

async function observe(subject: SpaceSubject): Promise<Actual | undefined> {
  const { ontology, layer, selection, checkout, location } = subject;
  const { store, history } = ontology;
  // Without an archetype there is nothing to list, and only a change of the checkout leaves entries to take out.
  if (!selection || !(selection.plugins || checkout.change)) return undefined;
  const trees = [layer.tree, history.get(layer.before ?? layer.tip).tree];
  const shipped = await Promise.all(trees.map((tree) => inventoryOf(store, tree)));
  const spot = lookThroughOwnLink(subject, shipped);
  const isReadable = spot.entry.kind === "file" && !spot.obstacle && !shipsLocalFile(shipped);
  const shared = new TextDecoder().decode(await store.readFile(layer.tree, SHARED));
  return {
    ...{ spot, shipped },
    text: isReadable ? readBytes(spot.source)?.toString() : undefined,
    shared: parseSettings(join(location.root, WORKTREE, SHARED), shared),
    checkedOut: checkout.files ? new Inventory(checkout.files) : (shipped[0] as Inventory),
  };
}

function entriesOf(settings: JsonObject, section: string): unknown[] | undefined {
  const block = Object.hasOwn(settings, section) ? settings[section] : {};
  if (!isJsonObject(block)) return undefined;
  const { plugin: entries = [] } = block;
  return Array.isArray(entries) ? entries : undefined;
}

/** An entry is a path, alone or with options; the path may go on to the plugin's file. */
function lists(settings: JsonObject, section: string, name: string): boolean {
  const paths = (entriesOf(settings, section) ?? []).map((entry) => String(Array.isArray(entry) ? entry[0] : entry));
  return paths.some(
    (path) => path.startsWith(PREFIX + name) && /^($|\/|\.[cm]?[jt]sx?$)/.test(path.slice((PREFIX + name).length)),
  );
}

/** An entry as wopal writes them, for a plugin of the ontology that the space does not check out. */
function isStale({ shipped, checkedOut }: Actual, entry: unknown): boolean {
  if (typeof entry !== "string" || !entry.startsWith(PREFIX)) return false;
  const isIn = (inventory: Inventory): boolean =>
    inventory.resolve({ kind: "plugin", name: entry.slice(PREFIX.length) }).length > 0;
  return shipped.some(isIn) && !isIn(checkedOut);
}

function withEntry(path: string, text: string, [section, name]: [string, string]): string {
  if (entriesOf(parseSettings(path, text), section)) return withSetting(text, [section, "plugin", -1], PREFIX + name);
  throw new WopalError("SETTINGS_INVALID", {
    place: path,
    cause: `${section}.plugin is not a list`,
    next: "Mend it by hand.",
  });
}

function diff(subject: SpaceSubject, actual: Actual | undefined): Finding[] {
  if (!actual) return [];
  const { spot, shared, shipped } = actual;
  const [bom, body] = splitBom(actual.text ?? "");
  const local = parseSettings(spot.source, body);
  const missing = (subject.selection?.plugins ?? []).filter(
    (plugin) => !lists(shared, ...plugin) && !lists(local, ...plugin),
  );
  const stale = Object.keys(local).flatMap((section) =>
    (entriesOf(local, section) ?? []).flatMap((entry, index) =>
      isStale(actual, entry) ? { section, index, entry } : [],
    ),
  );
  if (missing.length + stale.length === 0) return [];
  if (shipsLocalFile(shipped)) {
    const summary = `the ontology ships ${LOCAL}, or a link on the way to it, so wopal will not write there`;
    return [blocked(TARGET, summary, `List the plugins in ${SHARED} with an \`overlay\`, or \`exclude\` them.`, PATH)];
  }

  const pruned = stale.reduceRight(
    (text, { section, index }) => withoutItem(text, [section, "plugin", index]),
    body || "{}\n",
  );
  const wanted = missing.reduce((text, plugin) => withEntry(spot.source, text, plugin), pruned);
  const parts = [
    missing.length > 0 && `lists plugin ${listed(missing.map(([, name]) => name))}`,
    stale.length > 0 && `drops plugin ${listed(stale.map(({ entry }) => String(entry).slice(PREFIX.length)))}`,
  ];
  // The file may hold keys, so the change has no diff.
  const edited = changeAt(subject, PATH, {
    target: TARGET,
    action: actual.text === undefined ? "create" : "update",
    summary: parts.filter(Boolean).join(", "),
    steps: [writeTo(spot, bom + wanted, 0o600)],
  });
  return [refusal(spot, "file", TARGET) ?? edited];
}

/** The entries in settings.local.jsonc that make the engine load a space's plugins. The rest of the file is the user's. */
export const pluginEntries = unlessUnreadable(resource(observe, diff), TARGET, PATH);

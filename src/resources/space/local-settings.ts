// What wopal writes in a space's settings.local.jsonc, which the engine reads: plugins, servers and `settings`.

import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { KINDS } from "../../capabilities/kinds.js";
import { Inventory, inventoryOf } from "../../capabilities/references.js";
import type { Server } from "../../capabilities/server.js";
import { describeServer } from "../../capabilities/server.js";
import type { JsonObject } from "../../common/json.js";
import { isJsonObject, valueAt } from "../../common/json.js";
import { listed, plural } from "../../common/text.js";
import type { DesiredKey } from "../../core/files/desired.js";
import type { PathState } from "../../core/files/inspect.js";
import { inspectPath } from "../../core/files/inspect.js";
import { contestedKeys } from "../../core/files/shared.js";
import type { FileSet, PlanItem } from "../../core/plan.js";
import { blocked, desire, keep, notice } from "../../core/plan.js";
import { blockingOnBadSettings, resource } from "../../core/resource.js";
import { SHARED_SETTINGS, WORKTREE } from "../../home/layout.js";
import { parseSettings } from "../../host/jsonc.js";
import { decoded } from "../../host/large-files.js";
import { displayPath } from "../../host/paths.js";
import { readable } from "../../targets/index.js";
import { MEMORY_SERVER } from "../../targets/memory.js";
import { openCodeServer, publishedServers } from "../../targets/servers.js";
import { declaredInputs, spaceCapabilities } from "./agent-setup.js";
import type { SpaceSubject } from "./subject.js";

const LOCAL = "config/settings.local.jsonc";
const PATH = `${WORKTREE}/${LOCAL}`;
const TARGET = posix.basename(LOCAL);
const PREFIX = "../plugins/";
/** The section that holds the engine's settings. */
const ENGINE = "ellamaka";

type Plugin = [section: string, name: string];

interface Observed {
  actual: PathState;
  shared: JsonObject;
  local: JsonObject;
  /** The ontology ships the local file, or a link on the way to it. */
  isShipped: boolean;
  /** The layer's files, after and before the plan. */
  shipped: Inventory[];
  checkedOut: Inventory;
  /** Those that the shared settings do not have as they are. `false` turns off one that they have. */
  servers: Map<string, Server | false>;
}

async function observe(subject: SpaceSubject): Promise<Observed | undefined> {
  const { ontology, layer, selection, checkout, space, files } = subject;
  const { store, history } = ontology;
  if (!selection) return undefined;
  const hasServerFiles =
    (await store.read(`${layer.tree}:${KINDS.mcp.folder}`)).type === "tree" ||
    files.fs.has(join(space.path, WORKTREE, KINDS.mcp.folder));
  const isDeclared = space.mcp.size + Object.keys(space.settings).length > 0;
  // Without an archetype there is no plugin to list, and only a change of the checkout leaves entries to take out.
  if (!(selection.plugins || checkout.change || hasServerFiles || isDeclared || files.records.get(PATH)?.ownership))
    return undefined;

  const trees = [layer.tree, history.get(layer.before ?? layer.tip).tree];
  const shipped = await Promise.all(trees.map((tree) => inventoryOf(store, tree)));
  const isShipped = shipped.some((inventory) => inventory.has(LOCAL) || inventory.files.has(posix.dirname(LOCAL)));
  const actual = await inspectPath(files, PATH, !isShipped);
  const shared = parseSettings(
    join(space.path, WORKTREE, SHARED_SETTINGS),
    decoded(await store.readFile(layer.tree, SHARED_SETTINGS)),
  );
  const published = hasServerFiles ? publishedServers(readable(await spaceCapabilities(subject)).capabilities, {}) : [];
  const inSettings = publishedServers([], isJsonObject(shared[ENGINE]) ? shared[ENGINE] : {});
  const servers = new Map([...published, ...space.mcp]);
  return {
    ...{ actual, shared, isShipped, shipped },
    local: isShipped || actual.blocked ? {} : parseSettings(actual.path, decoded(actual.content)),
    checkedOut: checkout.files ? new Inventory(checkout.files) : (shipped[0] as Inventory),
    servers: new Map([...servers].filter(([name, server]) => server || inSettings.has(name) || name === MEMORY_SERVER)),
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
function stalePlugins({ local, shipped, checkedOut }: Observed): Plugin[] {
  const has = (inventory: Inventory, name: string): boolean => inventory.resolve({ kind: "plugin", name }).length > 0;
  return Object.keys(local).flatMap((section) =>
    entriesOf(local, section)
      .flatMap((entry) => (typeof entry === "string" && entry.startsWith(PREFIX) ? entry.slice(PREFIX.length) : []))
      .filter((name) => shipped.some((inventory) => has(inventory, name)) && !has(checkedOut, name))
      .map((name): Plugin => [section, name]),
  );
}

/** A key for each value, so that the user's own keys beside them stay. */
function leavesOf(value: unknown, path: string[]): DesiredKey[] {
  return isJsonObject(value)
    ? Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]))
    : [{ path, value }];
}

function diff(subject: SpaceSubject, observed: Observed | undefined): PlanItem[] {
  if (!observed) return [keep(PATH)];
  const { selection, space, files } = subject;
  const { actual, shared, local, isShipped, servers } = observed;
  const unlisted = (selection?.plugins ?? []).filter((plugin) => !lists(shared, ...plugin));
  const missing = unlisted.filter((plugin) => !lists(local, ...plugin));
  const serverKeys = [...servers].map(([name, server]) => ({
    path: [ENGINE, "mcp", name],
    value: server ? openCodeServer(server) : { enabled: false },
  }));
  const settingKeys = leavesOf(space.settings, [ENGINE]).filter(
    ({ path }) => path[1] !== "mcp" || !servers.has(path[2] ?? ""),
  );
  const declared = [...serverKeys, ...settingKeys];
  if (isShipped) {
    const summary = `the ontology ships ${LOCAL}, or a link on the way to it, so wopal will not write there`;
    const next = `Put the plugins, servers and settings in ${SHARED_SETTINGS} with an \`overlay\`, or \`exclude\` them.`;
    return [...(missing.length + declared.length > 0 ? [blocked(TARGET, summary, next, PATH)] : []), keep(PATH)];
  }

  const present = unlisted.filter(([section, name]) => entriesOf(local, section).includes(PREFIX + name));
  const stale = stalePlugins(observed);
  const entry = ([section, name]: Plugin): DesiredKey => ({ path: [section, "plugin"], item: PREFIX + name });
  const contested = contestedKeys(actual, { format: "json", keys: declared }, files.records.get(PATH));
  const keys = [
    ...[...present, ...missing].map(entry),
    ...stale.map((plugin) => ({ ...entry(plugin), absent: true })),
    ...declared.filter((key) => !contested.includes(key)),
  ];

  const isDue = (key: DesiredKey): boolean =>
    keys.includes(key) && "value" in key && !isDeepStrictEqual(valueAt(local, key.path), key.value);
  const nameOf = ({ path }: DesiredKey): string => path.slice(1).join(".");
  const dueServers = [...servers].filter((_, at) => isDue(serverKeys[at] as DesiredKey));
  const dueSettings = settingKeys.filter(isDue).map(nameOf);
  const parts = [
    missing.length > 0 && `lists plugin ${listed(missing.map(([, name]) => name))}`,
    stale.length > 0 && `drops plugin ${listed(stale.map(([, name]) => name))}`,
    dueServers.length > 0 && `gives the engine ${plural(dueServers.length, "server")}`,
    dueSettings.length > 0 && `sets ${listed(dueSettings)}`,
  ];
  const change: Partial<FileSet> = {
    target: TARGET,
    summary: parts.filter(Boolean).join(", ") || "removes the settings and servers that are no longer declared",
    details: dueServers.map(([name, server]) =>
      server ? describeServer(name, server) : `server ${name} is turned off`,
    ),
    noDiffs: true,
    inputs: servers.size > 0 ? declaredInputs(subject) : undefined,
  };
  const own = `the engine gets your own ${listed(contested.map(nameOf))} from ${TARGET}, instead of what the manifest declares`;
  return [
    desire("the engine's settings", { path: PATH, policy: "keys", format: "json", keys, mode: 0o600 }, change),
    ...(contested.length > 0
      ? [notice(PATH, own, `To get what the manifest declares, remove yours from ${displayPath(actual.path)}.`)]
      : []),
  ];
}

export const localSettings = blockingOnBadSettings(PATH, [PATH], resource(observe, diff));

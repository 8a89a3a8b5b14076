import { posix } from "node:path";
import { SKILL_FILE } from "../capabilities/front-matter.js";
import { findCapabilities, foldersOf, KIND_NAMES, KINDS, type Kind } from "../capabilities/kinds.js";
import { referenceOf } from "../capabilities/references.js";
import { SERVER_NAME, type Server, serverFrom } from "../capabilities/server.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { ancestorsOf } from "../common/paths.js";
import { didYouMean, listed } from "../common/text.js";
import type { TreeFile } from "../git/trees.js";
import { folded } from "../manifest/names.js";
import { isInstallable, isUnsafePath } from "./contents.js";
import { skillFiles, skillFolders } from "./layout.js";
import { listedPlugins, MARKETPLACE, pathBelow, readObject, type SourceFiles } from "./marketplace.js";

const PLUGIN_MANIFEST = ".claude-plugin/plugin.json";
const MOST_FILES = 50_000;
/** Markdown that lies among capabilities and is none. */
const ABOUT_THE_FOLDER = /(^|\/)(README|AGENTS|CLAUDE)(\.[\w-]+)?\.md$/;
/** Parts of a plugin that wopal has no kind for, by their key in its manifest, with the files that Claude Code finds unasked. */
const OTHER_PARTS = {
  hooks: ["hooks", /^hooks\/(.+\/)?hooks\.json$/],
  lspServers: ["language servers", /^\.lsp\.json$/],
  outputStyles: ["output styles", /^output-styles\//],
} as const;

/** A capability that another repository has. */
export interface Offered {
  kind: Kind;
  name: string;
  /** Paths start at a skill's own folder, and for any other kind at the kind's. */
  files: TreeFile[];
  /** A server, or why it cannot be used. Its file is written from this. */
  server?: Server | string;
}

/** What a plugin or a plain collection has. */
export interface Collection {
  folder: string;
  offered: Offered[];
  /** What it also has, and wopal does not install. */
  notes: string[];
}

/** The files below a folder, with links followed. */
function filesBelow(source: SourceFiles, folder: string): TreeFile[] {
  const files: TreeFile[] = [];
  for (const file of source.tree.filesOf(folder)) {
    if (files.push(file) > MOST_FILES)
      throw source.failure(
        "SKILL_TOO_LARGE",
        `has over 50,000 files in "${folder}"`,
        "Give the entry a narrower `path`.",
      );
  }
  return files;
}

function skillIn({ tree }: SourceFiles, folder: string, name = posix.basename(folder)): Offered {
  // With a manifest of its own, Claude Code could take the folder for a plugin and load its hooks.
  const files = skillFiles(tree, folder).filter(({ path }) => !folded(path).startsWith(".claude-plugin/"));
  return { kind: "skill", name, files };
}

function markdownAt({ tree }: SourceFiles, kind: Kind, path: string, inner: string): Offered[] {
  const file = tree.fileAt(path);
  const plain = inner.replace(/\.(agent|prompt|instructions)(?=\.md$)/, "");
  if (!file || ABOUT_THE_FOLDER.test(inner)) return [];
  return [{ kind, name: kind === "rule" ? plain : plain.replace(/\.md$/, ""), files: [{ ...file, path: plain }] }];
}

function serverNamed(name: string, config: unknown): Offered {
  const { type, cwd } = isJsonObject(config) ? config : ({} as JsonObject);
  const [variable] = /\$\{CLAUDE_PLUGIN_\w+\}/.exec(JSON.stringify(config)) ?? [];
  const fault =
    (!SERVER_NAME.test(name) && "its name has more than letters, digits, _ and -") ||
    (variable && `it needs ${variable}, a folder that only Claude Code's own installer makes`) ||
    ((type === "sse" || type === "ws") && `wopal has no ${type} transport`) ||
    (cwd !== undefined && "it needs a working directory of its own");
  return { kind: "mcp", name, files: [], server: fault || serverFrom(config) };
}

/** The capabilities of one kind in a folder of the source, read as if that were `layout`, one of the kind's usual folders. */
async function offeredIn(source: SourceFiles, kind: Kind, folder: string, layout: string): Promise<Offered[]> {
  const files = new Map(filesBelow(source, folder).map((file) => [`${layout}/${file.path}`, file]));
  const found = findCapabilities(files.keys()).filter((capability) => capability.kind === kind && capability.entry);
  const names = new Set(found.map(({ name }) => name));
  const offered = found.map(async ({ name, entry = "", files: paths }): Promise<Offered[]> => {
    const inner = entry.slice(layout.length + 1);
    const path = posix.join(folder, inner);
    if (kind === "mcp") return [serverNamed(name, await readObject(source, path))];
    if (kind === "plugin")
      return [{ kind, name, files: paths.filter(isInstallable).flatMap((file) => files.get(file) ?? []) }];
    if (kind !== "skill") return markdownAt(source, kind, path, inner);
    // A skill inside another arrives with that one.
    return ancestorsOf(name).some((outer) => names.has(outer)) ? [] : [skillIn(source, posix.dirname(path), name)];
  });
  return (await Promise.all(offered)).flat();
}

/** What a path in a plugin's manifest names: one capability, or a folder of them. */
async function offeredAt(source: SourceFiles, kind: Kind, path: string): Promise<Offered[]> {
  if (kind === "skill" && path !== "" && source.tree.fileAt(`${path}/${SKILL_FILE}`)) return [skillIn(source, path)];
  if (kind !== "skill" && path.endsWith(".md")) return markdownAt(source, kind, path, posix.basename(path));
  return offeredIn(source, kind, path, KINDS[kind].folder);
}

/** The servers of `.mcp.json`, and those that a manifest holds or names the file of. */
async function serversOf(source: SourceFiles, folder: string, manifests: JsonObject[]): Promise<Offered[]> {
  const declared = new Set([...manifests.flatMap(({ mcpServers }) => mcpServers ?? []), "./.mcp.json"]);
  const maps = [...declared].map(async (item) => {
    const path = typeof item === "string" ? pathBelow(folder, item) : undefined;
    const content = path?.endsWith(".json") ? await readObject(source, path) : item;
    const servers = isJsonObject(content) ? (content.mcpServers ?? content) : undefined;
    return Object.entries(isJsonObject(servers) ? servers : {}).map(([name, config]) => serverNamed(name, config));
  });
  return (await Promise.all(maps)).flat();
}

/** A marketplace's `entry` that lists a kind replaces the usual folder, since its plugins may share one. A manifest adds to it. */
async function offeredBy(
  source: SourceFiles,
  folder: string,
  manifest: JsonObject,
  entry: JsonObject,
): Promise<Offered[]> {
  const inFolders = async (isWanted: (layout: string) => boolean): Promise<Offered[]> => {
    const kinds = KIND_NAMES.filter((kind) => entry[KINDS[kind].folder] === undefined);
    const found = kinds.flatMap((kind) =>
      foldersOf(kind)
        .filter(isWanted)
        .map((layout) => offeredIn(source, kind, posix.join(folder, layout), layout)),
    );
    return (await Promise.all(found)).flat();
  };
  const named = (["agent", "skill", "command"] as const).flatMap((kind) =>
    [entry, manifest]
      .flatMap((keys) => keys[KINDS[kind].folder] ?? [])
      .flatMap((path) => (typeof path === "string" ? (pathBelow(folder, path) ?? []) : []))
      .map((path) => offeredAt(source, kind, path)),
  );
  const published = (await Promise.all([inFolders((layout) => !layout.startsWith(".")), ...named])).flat();
  // Beside published folders, `.claude/` and `.github/` hold the tools of the repository's own authors.
  return published.length > 0 ? published : inFolders((layout) => layout.startsWith("."));
}

/** A folder with no usual layout: it is itself a kind's folder, or has skills anywhere below it. */
async function offeredWithoutLayout(source: SourceFiles, folder: string): Promise<Offered[]> {
  const layout = posix.basename(folder);
  const kind = KIND_NAMES.find((candidate) => foldersOf(candidate).some((usual) => posix.basename(usual) === layout));
  if (kind) return offeredIn(source, kind, folder, KINDS[kind].folder);
  return skillFolders(source.tree, folder).flatMap((path) => (path === "" ? [] : skillIn(source, path)));
}

function otherParts({ tree }: SourceFiles, folder: string, manifests: JsonObject[]): string[] {
  const root = tree.realPath(folder);
  const start = root ? `${root}/` : "";
  const paths = tree.files.flatMap(({ path }) => (path.startsWith(start) ? path.slice(start.length) : []));
  return Object.entries(OTHER_PARTS)
    .filter(([key, [, file]]) => manifests.some((keys) => keys[key]) || paths.some((path) => file.test(path)))
    .map(([, [part]]) => `its ${part} are not installed`);
}

async function collectionAt(
  source: SourceFiles,
  folder: string,
  name: string,
  entry: JsonObject = {},
): Promise<Collection> {
  const has = (file: string): boolean => source.tree.fileAt(posix.join(folder, file)) !== undefined;
  const manifest = await readObject(source, posix.join(folder, PLUGIN_MANIFEST));
  const itself = has(SKILL_FILE) ? [skillIn(source, folder, posix.basename(folder) || name)] : [];
  let found = itself.length > 0 && !has(PLUGIN_MANIFEST) ? itself : await offeredBy(source, folder, manifest, entry);
  if (found.length === 0 && (itself.length > 0 || !has(MARKETPLACE)))
    found = itself.length > 0 ? itself : await offeredWithoutLayout(source, folder);

  const notes = otherParts(source, folder, [entry, manifest]);
  const byName = new Map<string, Offered>();
  for (const offered of [...found, ...(await serversOf(source, folder, [entry, manifest]))]) {
    const [reference, first] = [referenceOf(offered), byName.get(folded(referenceOf(offered)))];
    if (isUnsafePath(offered.name) || /\p{Cc}/u.test(offered.name))
      notes.push(`${reference} is left out: no file can safely have its name`);
    else if (!first) byName.set(folded(reference), offered);
    else if (JSON.stringify(first) !== JSON.stringify(offered)) notes.push(`a second ${reference} is left out`);
  }
  return { folder, offered: [...byName.values()], notes };
}

/** Where an entry of `use` looks: in `folder`, else for the marketplace's plugin `name`, else at the root. */
interface CollectionAddress {
  folder?: string;
  name: string;
  /** The address has `@name`, so the root will not do. */
  isNamed: boolean;
}

export async function findCollection(
  source: SourceFiles,
  { folder, name, isNamed }: CollectionAddress,
): Promise<Collection> {
  const plugins = folder === undefined ? await listedPlugins(source) : [];
  const plugin =
    plugins.find((listed) => listed.name === name) ?? (plugins.length === 1 && !isNamed ? plugins[0] : undefined);
  if (plugin && plugin.folder === undefined) {
    const next = plugin.address
      ? `Take it from there: { ${plugin.address} }.`
      : "Give the address of its own git repository.";
    throw source.failure("SKILL_NOT_FOUND", `lists the plugin "${plugin.name}", whose files are elsewhere`, next);
  }
  const skill = isNamed ? skillFolders(source.tree).find((path) => posix.basename(path) === name) : undefined;
  const chosen = folder ?? plugin?.folder ?? (isNamed ? skill : "");
  const collection = chosen === undefined ? undefined : await collectionAt(source, chosen, name, plugin?.entry);
  if (collection && collection.offered.length > 0) return collection;

  if (!collection || (plugins.length > 0 && !plugin)) {
    const names = plugins.map((listed) => listed.name);
    const next =
      names.length > 0
        ? `Name one after @. ${didYouMean(name, names, "Its plugins are")}`
        : "Leave out the @name, or give a `path`.";
    throw source.failure("SKILL_NOT_FOUND", `has no plugin "${name}"`, next);
  }
  const notes = collection.notes.length > 0 ? ` (${listed(collection.notes)})` : "";
  throw source.failure(
    "SKILL_NOT_FOUND",
    `has no capability in "${chosen || "."}"${notes}`,
    "Check the entry's `source`, `path` and `ref`.",
  );
}

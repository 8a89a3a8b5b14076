import { join } from "node:path";
import { memoized, perObject } from "../common/memo.js";
import { coveredBy, EVERYTHING, type Patterns } from "../git/sparse.js";
import type { Store } from "../git/store.js";
import { EXECUTABLE_MODE, FILE_MODE, LINK_MODE, type Version } from "../git/trees.js";
import { readText, statOf } from "../host/files.js";
import { decoded } from "../host/large-files.js";
import { findFiles } from "../host/walk.js";
import { type Markdown, parseMarkdown } from "./front-matter.js";
import { type CapabilityFiles, findCapabilities, foldersOf, KIND_NAMES, kindAt, runsCode } from "./kinds.js";

/** A capability with its entry file parsed. An entry that is not Markdown has no front matter. */
export interface Capability extends CapabilityFiles, Markdown {
  runsCode: boolean;
}

function parseEntry(entry: string | undefined, text: string | undefined): Markdown {
  const plain = { text: text ?? "", frontMatter: {}, body: text ?? "" };
  if (entry === undefined) return plain;
  if (text === undefined) return { ...plain, error: `${entry} does not lead to a file` };
  return /\.mdc?$/.test(entry) ? parseMarkdown(text) : plain;
}

/** The capabilities in a folder that is laid out like an ontology. Links are followed. */
export function capabilitiesInFolder(root: string, kinds = KIND_NAMES): Capability[] {
  // A plugin of Claude Code's holds capabilities of other kinds.
  const paths = [...new Set([...kinds, "plugin" as const].flatMap(foldersOf))].flatMap((folder) =>
    findFiles(join(root, folder), "**", { dot: true }).map((file) => `${folder}/${file}`),
  );
  const isExecutable = (file: string): boolean => ((statOf(join(root, file))?.mode ?? 0) & 0o100) !== 0;
  return findCapabilities(paths)
    .filter(({ kind }) => kinds.includes(kind))
    .map((found) => ({
      ...found,
      ...parseEntry(found.entry, found.entry && readText(join(root, found.entry))),
      runsCode: runsCode(found.kind, found.files, isExecutable),
    }));
}

/** A tree's files as a checkout shows them: a link in a capability folder is replaced by its target in the tree. */
export async function filesThroughLinks(store: Store, tree: string): Promise<Map<string, Version>> {
  const files = new Map(await store.files(tree));

  const links = [...files].filter(([path, { mode }]) => mode === LINK_MODE && kindAt(path));
  const followed = links.map(async ([path]) => {
    const target = await store.read(`${tree}:${path}`);
    if (target.type === "blob") files.set(path, { mode: FILE_MODE, id: target.id });
    if (target.type !== "tree") return;
    files.delete(path);
    for (const [inner, version] of await store.files(target.id)) files.set(`${path}/${inner}`, version);
  });
  await Promise.all(followed);
  return files;
}

const treeLoader = perObject((store: Store) => {
  const parseBlob = memoized(async (entry: string, id: string) => {
    const blob = await store.read(id);
    return parseEntry(entry, blob.type === "blob" ? decoded(blob.content) : undefined);
  });
  return memoized(async (tree: string, ...patterns: string[]) => {
    const files = await filesThroughLinks(store, tree);
    const isExecutable = (file: string): boolean => files.get(file)?.mode === EXECUTABLE_MODE;
    const loading = findCapabilities([...files.keys()].filter(coveredBy(patterns))).map(async (found) => {
      const { entry } = found;
      const version = files.get(entry ?? "");
      const isFile = entry && version && version.mode !== LINK_MODE;
      const content = isFile ? await parseBlob(entry, version.id) : parseEntry(entry, undefined);
      return { ...found, ...content, runsCode: runsCode(found.kind, found.files, isExecutable) };
    });
    return Promise.all(loading);
  });
});

/** The capabilities in a git tree, or in what sparse `patterns` check out of it. Callers share the result. */
export function capabilitiesInTree(store: Store, tree: string, patterns: Patterns = null): Promise<Capability[]> {
  return treeLoader(store)(tree, ...(patterns ?? [EVERYTHING]));
}

import { isAtOrBelow } from "../../common/paths.js";
import { compareText } from "../../common/text.js";
import type { SkillPin } from "../../generated/lock.js";
import type { History } from "../../git/history.js";
import type { TreeEdits } from "../../git/store.js";
import { EMPTY_TREE, type Version } from "../../git/trees.js";
import { belongsTo, previousBaselines } from "../baseline.js";
import type { OntologyContext } from "../context.js";

/** A skill that passed the scan, and the rules that were waived for it. */
export interface VendoredSkill extends SkillPin {
  accept: string[];
}

/**
 * The external skills of a layer as they passed the scan: a commit that is a parent of the layer's baseline.
 * So the clone alone knows what needs no new scan, and has the version to keep when a newer one is blocked.
 */
interface VendoredSkills {
  commit: string;
  skills: Map<string, VendoredSkill>;
}

/** A skill to vendor. Without `versions`, it keeps the files that were vendored before. */
export interface VendorItem {
  name: string;
  record: VendoredSkill;
  versions?: Map<string, Version>;
}

export function skillFolder(name: string): string {
  return `skills/${name}`;
}

/** The vendored skills of a branch's baseline. */
export function readVendored(history: History, branch: string, tip: string | undefined): VendoredSkills | undefined {
  const commit = (tip ? previousBaselines(history, branch, tip) : []).find((baseline) =>
    belongsTo(baseline, branch),
  )?.vendored;
  const records = commit && history.has(commit) && history.get(commit).trailers.Skills;
  return records ? { commit, skills: new Map(Object.entries(JSON.parse(records))) } : undefined;
}

function recordsOf(items: VendorItem[]): string {
  const entries = items
    .toSorted((a, b) => compareText(a.name, b.name))
    .map(({ name, record }) => {
      const { source, ref, name: nameInSource, path, commit, accept } = record;
      return [name, { source, ref, name: nameInSource, path, commit, accept }];
    });
  return JSON.stringify(Object.fromEntries(entries));
}

/** The commit that contains these skills. When that is the former one, git is not run. */
export async function writeVendored(
  { store, history }: OntologyContext,
  branch: string,
  items: VendorItem[],
  former: VendoredSkills | undefined,
): Promise<string | undefined> {
  if (items.length === 0) return undefined;
  const records = recordsOf(items);
  const before = former && history.get(former.commit);
  if (before?.trailers.Skills === records) return before.id;

  const formerFiles = [...(await store.files(before?.tree ?? EMPTY_TREE))];
  const files = items.flatMap(({ name, versions }): [string, Version][] =>
    versions
      ? [...versions].map(([path, version]) => [`${skillFolder(name)}/${path}`, version])
      : formerFiles.filter(([path]) => isAtOrBelow(skillFolder(name), path)),
  );
  const tree = await store.editTree(EMPTY_TREE, new Map(files));
  return history.commit(tree, [], `External skills of ${branch}`, { Skills: records });
}

/** The edits that add the vendored skills to a tree. Each skill replaces the whole folder of its name. */
export async function vendoredEdits(
  { store, history }: OntologyContext,
  vendored: string,
  tree: string,
): Promise<TreeEdits> {
  const [present, vendoredFiles] = await Promise.all([store.files(tree), store.files(history.get(vendored).tree)]);
  const folderOf = (path: string): string => path.split("/", 2).join("/");
  const folders = new Set([...vendoredFiles.keys()].map(folderOf));
  const replaced = [...present.keys()].filter((path) => folders.has(folderOf(path)) && !vendoredFiles.has(path));
  return new Map([...replaced.map((path) => [path, undefined] as const), ...vendoredFiles]);
}

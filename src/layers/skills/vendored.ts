import { KINDS, type Kind } from "../../capabilities/kinds.js";
import { ancestorsOf, liesIn } from "../../common/paths.js";
import { compareText } from "../../common/text.js";
import type { SkillPin } from "../../generated/lock.js";
import type { History } from "../../git/history.js";
import type { TreeEdits } from "../../git/store.js";
import { EMPTY_TREE, type Version } from "../../git/trees.js";
import type { DeclaredSkill } from "../../manifest/model.js";
import { belongsTo, previousBaselines } from "../baseline.js";
import type { OntologyContext } from "../context.js";

/** A skill that passed the scan, and the rules that were waived for it. */
export interface VendoredSkill extends SkillPin {
  accept: string[];
  /** The other keys are those of an entry of `use`. */
  only?: string[];
  /** What the layer has of it, as `<kind>:<name>`. */
  capabilities?: string[];
  /** What is blocked at its commit. The layer may have an earlier version. */
  blocked?: string[];
}

/**
 * The external skills of a layer, and what it uses, as they passed the scan: a commit that is a parent of the layer's baseline.
 * So the clone alone knows what needs no new scan, and has the version to keep when a newer one is blocked.
 */
interface VendoredSkills {
  commit: string;
  skills: Map<string, VendoredSkill>;
  use: Map<string, VendoredSkill>;
}

/** A skill or an entry of `use` to vendor. A capability with no file in `versions` keeps those that were vendored before. */
export interface VendorItem extends Pick<DeclaredSkill, "name" | "section"> {
  record: VendoredSkill;
  /** By their path in the layer. */
  versions?: Map<string, Version>;
}

export function skillFolder(name: string): string {
  return `skills/${name}`;
}

/** The capabilities that an item gives its layer, as `<kind>:<name>`. */
export function referencesOf({ name, record }: VendorItem): string[] {
  return record.capabilities ?? [`skill:${name}`];
}

/** The files and folders of a layer that are a vendored capability's. */
function pathsOf(reference: string): string[] {
  const [kind, name] = reference.split(/:(.*)/s) as [Kind, string];
  const { folder, entries, isFolder } = KINDS[kind];
  const endings = [...(isFolder ? [""] : []), ...entries.filter((ending) => !ending.startsWith("/"))];
  return endings.map((ending) => `${folder}/${name}${ending}`);
}

export function vendoredPaths(item: VendorItem | undefined): string[] {
  return item ? referencesOf(item).flatMap(pathsOf) : [];
}

/** The vendored skills of a branch's baseline. */
export function readVendored(history: History, branch: string, tip: string | undefined): VendoredSkills | undefined {
  const commit = (tip ? previousBaselines(history, branch, tip) : []).find((baseline) =>
    belongsTo(baseline, branch),
  )?.vendored;
  if (!commit || !history.has(commit)) return undefined;
  const { Skills, Use = "{}" } = history.get(commit).trailers;
  const parsed = (records: string): Map<string, VendoredSkill> => new Map(Object.entries(JSON.parse(records)));
  return Skills ? { commit, skills: parsed(Skills), use: parsed(Use) } : undefined;
}

function recordsOf(items: VendorItem[], section: VendorItem["section"]): string {
  const entries = items
    .filter((item) => item.section === section)
    .sort((a, b) => compareText(a.name, b.name))
    .map(({ name, record }) => {
      const { source, ref, name: nameInSource, path, commit, accept, only, capabilities, blocked } = record;
      return [name, { source, ref, name: nameInSource, path, commit, accept, only, capabilities, blocked }];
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
  const hasUse = items.some(({ section }) => section === "use");
  const trailers = { Skills: recordsOf(items, "skills"), Use: hasUse ? recordsOf(items, "use") : undefined };
  const before = former && history.get(former.commit);
  if (before?.trailers.Skills === trailers.Skills && before.trailers.Use === trailers.Use) return before.id;

  const arriving = items.flatMap(({ versions = [] }) => [...versions]);
  const written = new Set(arriving.flatMap(([path]) => [path, ...ancestorsOf(path)]));
  const keptPaths = items
    .flatMap(referencesOf)
    .map(pathsOf)
    .filter((paths) => !paths.some((path) => written.has(path)));
  const isKept = liesIn(keptPaths.flat());
  const kept = [...(await store.files(before?.tree ?? EMPTY_TREE))].filter(([path]) => isKept(path));
  const tree = await store.editTree(EMPTY_TREE, new Map([...kept, ...arriving]));
  return history.commit(tree, [], `External skills of ${branch}`, trailers);
}

/** The edits that add the vendored files to a tree. Each of `paths`, such as a skill's folder, is replaced whole. */
export async function vendoredEdits(
  { store, history }: OntologyContext,
  vendored: string,
  paths: string[],
  tree: string,
): Promise<TreeEdits> {
  const [present, vendoredFiles] = await Promise.all([store.files(tree), store.files(history.get(vendored).tree)]);
  const isReplaced = liesIn(paths);
  const replaced = [...present.keys()].filter((path) => isReplaced(path) && !vendoredFiles.has(path));
  return new Map([...replaced.map((path) => [path, undefined] as const), ...vendoredFiles]);
}

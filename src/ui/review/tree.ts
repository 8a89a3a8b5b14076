// A plan as a tree: ontologies and spaces, their changes, the capabilities of each, and their files.

import { foldersOf, KIND_NAMES, KINDS, runsCode } from "../../capabilities/kinds.js";
import { memoized } from "../../common/memo.js";
import { ancestorsOf } from "../../common/paths.js";
import { groupBy, plural } from "../../common/text.js";
import { isShown } from "../../core/diff.js";
import type { CapabilityChange, FileDiff, Plan } from "../../generated/plan.js";
import { inOrderOfImportance, nounOf } from "../capabilities.js";
import { groupTitle, sectionsOf } from "../plan.js";
import type { Row } from "../rows.js";
import type { Mark } from "../style.js";

export interface TreeNode {
  label: string;
  mark?: Mark;
  /** Shown after the label. */
  note?: string;
  /** The change or notice that this is. */
  row?: Row;
  /** The file that this is. */
  diff?: FileDiff;
  runsCode?: boolean;
  /** An earlier change has the same diffs, as when 100 spaces take one update. Jumps and search skip it. */
  isRepeat?: boolean;
  children: TreeNode[];
  parent?: TreeNode;
}

/** A plugin of Claude Code's has capabilities of its own, named `<plugin>/<name>`. */
const IN_PLUGIN = /^plugins\/([^/]+)\/(agents|skills|commands)\//;

/** The keys that a capability could have if this file is part of it. */
const possibleOwners = memoized((path: string): string[] => {
  const spellings = new Set([path, path.replace(IN_PLUGIN, "$2/$1/")]);
  const keys = [...spellings].flatMap((file) =>
    KIND_NAMES.flatMap((kind) => {
      const folder = foldersOf(kind).find((known) => file.startsWith(`${known}/`));
      if (folder === undefined) return [];
      const inner = file.slice(folder.length + 1);
      const unmarked = inner.replace(/\.(agent|prompt|instructions)\.md$/, ".md");
      const names = [
        inner,
        unmarked,
        unmarked.replace(/\.\w+$/, ""),
        ...(KINDS[kind].isFolder ? ancestorsOf(inner) : []),
      ];
      return names.map((name) => `${kind} ${name}`);
    }),
  );
  return [...new Set([`file ${path}`, ...keys])];
});

function fileNode(diff: FileDiff, seen: Set<FileDiff>): TreeNode {
  return { label: diff.path, diff, isRepeat: seen.has(diff), children: [] };
}

function capabilityNode(capability: CapabilityChange, diffs: FileDiff[], seen: Set<FileDiff>): TreeNode {
  const { kind, name, action: mark } = capability;
  const label = kind === "file" ? name : `${nounOf(capability)} ${name}`;
  const isRepeat = diffs.length > 0 && diffs.every((diff) => seen.has(diff));
  const isOneFile = diffs.length === 1 && (kind === "file" || !KINDS[kind].isFolder);
  // Scripts come first, so that a jump to what runs code shows the code.
  const rank = ({ path }: FileDiff): number => (kind !== "file" && runsCode(kind, [path], () => false) ? 0 : 1);
  const children = isOneFile ? [] : [...diffs].sort((a, b) => rank(a) - rank(b)).map((diff) => fileNode(diff, seen));
  return { label, mark, runsCode: capability.runsCode, isRepeat, diff: isOneFile ? diffs[0] : undefined, children };
}

function contentsOf({ capabilities = [], diffs = [] }: Row, seen: Set<FileDiff>): TreeNode[] {
  const files = new Map(capabilities.map(({ kind, name }) => [`${kind} ${name}`, [] as FileDiff[]]));
  const unowned = diffs.filter((diff) => {
    const owners = possibleOwners(diff.path).filter((key) => files.has(key));
    for (const key of owners) files.get(key)?.push(diff);
    return owners.length === 0;
  });
  const nodeOf = (capability: CapabilityChange): TreeNode =>
    capabilityNode(capability, files.get(`${capability.kind} ${capability.name}`) ?? [], seen);
  const ordered = inOrderOfImportance(capabilities);
  const isCounted = (one: CapabilityChange): boolean => one.kind === "file" && !one.runsCode;
  const counted = groupBy(ordered.filter(isCounted), nounOf).map(
    (same): TreeNode =>
      same.length === 1 ? nodeOf(same[0]) : { label: plural(same.length, nounOf(same[0])), children: same.map(nodeOf) },
  );
  return [
    ...ordered.filter((capability) => !isCounted(capability)).map(nodeOf),
    ...counted,
    ...unowned.map((diff) => fileNode(diff, seen)),
  ];
}

function changeNode(row: Row, seen: Set<FileDiff>): TreeNode {
  const { mark, target, summary, capabilities = [], diffs = [] } = row;
  const node = { mark, row, label: target || summary, note: target && summary };
  const isOneFile = capabilities.length === 0 && diffs.length === 1;
  const children = isOneFile ? [] : contentsOf(row, seen);
  const isRepeat = isOneFile && diffs.every((diff) => seen.has(diff));
  for (const diff of diffs) seen.add(diff);
  return { ...node, isRepeat, diff: isOneFile ? diffs[0] : undefined, children };
}

/** Gives one object for equal diffs. Two that show no text may stand for different files. */
function firstOfEqualDiffs(): (diff: FileDiff) => FileDiff {
  const byPatch = new Map<string, FileDiff[]>();
  return (diff) => {
    const alike = byPatch.get(diff.patch) ?? [];
    const first = isShown(diff) ? alike.find(({ path }) => path === diff.path) : diff;
    if (!first) byPatch.set(diff.patch, [...alike, diff]);
    return first ?? diff;
  };
}

/** Every node, from top to bottom as if nothing were folded. */
export function planTree(plan: Plan): TreeNode[] {
  const seen = new Set<FileDiff>();
  const firstOf = firstOfEqualDiffs();
  const all: TreeNode[] = [];
  const add = (node: TreeNode, parent?: TreeNode): void => {
    node.parent = parent;
    all.push(node);
    for (const child of node.children) add(child, node);
  };
  for (const { groups, rows } of sectionsOf(plan, true)) {
    const children = rows.map((row) => changeNode({ ...row, diffs: row.diffs?.map(firstOf) }, seen));
    if (rows.length > 0) add({ label: groupTitle(groups[0]), note: groups[0].detail, children });
  }
  return all;
}

/** The nodes above a node, outermost first. */
export function parentsOf({ parent }: TreeNode): TreeNode[] {
  return parent ? [...parentsOf(parent), parent] : [];
}

/** The diffs of a node and of all below it, each once. */
export function diffsBelow({ diff, children }: TreeNode): FileDiff[] {
  return diff ? [diff] : [...new Set(children.flatMap(diffsBelow))];
}

export function isNewCode(node: TreeNode): boolean {
  return node.runsCode === true && !node.isRepeat;
}

export function isBlocked({ mark }: TreeNode): boolean {
  return mark === "blocked";
}

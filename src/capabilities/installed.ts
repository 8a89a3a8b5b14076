import { join, posix } from "node:path";
import { WORKTREE } from "../home/layout.js";
import { readSpaceMeta } from "../home/space-meta.js";
import { findFiles } from "../host/search.js";

type Kind = "agent" | "skill" | "command" | "rule" | "plugin";

/** For each kind, the file of every capability by its name: `fae`, `wopal/memo`, `dev-flow`. */
export type Capabilities = Record<Kind, Map<string, string>>;

type Exclusions = (kind: Kind, file: string) => boolean;

/** The files that stand for a capability. Of two with one name, a later pattern's wins. */
const PATTERNS: Record<Kind, string[]> = {
  agent: ["**/*.md"],
  skill: ["**/SKILL.md"],
  command: ["**/*.md"],
  rule: ["**/*.{md,mdc}"],
  // A folder often comes with a file of its name, which is there to load it.
  plugin: ["*/index.{ts,js}", "*.{ts,js}"],
};

function nameOf(kind: Kind, file: string): string {
  const isFolder = kind === "skill" || (kind === "plugin" && file.includes("/"));
  return isFolder ? posix.dirname(file) : file.replace(/\.\w+$/, "");
}

/** Whether a reference (`a`, `a.md`, `d/`, `d/*`, `d/*.md`) covers a capability. */
function covers(reference: string, name: string, file: string): boolean {
  if (posix.basename(reference) === `*${posix.extname(file)}`) return posix.dirname(reference) === posix.dirname(file);
  const path = reference.replace(/\/\*?$/, "");
  return path === name || path === file || file.startsWith(`${path}/`);
}

/** Tells whether the space does without a file of a capability folder. */
export function readExclusions(root: string): Exclusions {
  const items = readSpaceMeta(root)?.exclude ?? [];
  return (kind, file) =>
    items.some((item) => item.startsWith(`${kind}:`) && covers(item.slice(kind.length + 1), nameOf(kind, file), file));
}

function inLayer(layer: string, kind: Kind, isExcluded?: Exclusions): [string, string][] {
  const folder = join(layer, `${kind}s`);
  return PATTERNS[kind]
    .flatMap((pattern) => findFiles(folder, pattern))
    .filter((file) => !isExcluded?.(kind, file))
    .map((file) => [nameOf(kind, file), join(folder, file)]);
}

/** The base, less what the space excludes, with the space's own layer over it. */
export function readCapabilities(home: string, root: string): Capabilities {
  const isExcluded = readExclusions(root);
  const layered = (kind: Kind): Map<string, string> =>
    new Map([...inLayer(home, kind, isExcluded), ...inLayer(join(root, WORKTREE), kind)]);
  return {
    agent: layered("agent"),
    skill: layered("skill"),
    command: layered("command"),
    rule: layered("rule"),
    plugin: layered("plugin"),
  };
}

import { join, posix } from "node:path";
import { readText } from "../host/files.js";
import { RUNTIME, WORKTREE } from "../host/home.js";
import { parseSettings } from "../host/jsonc.js";
import { findFiles } from "../host/mirror.js";

type Kind = "agent" | "skill" | "command" | "rule" | "plugin";

/** For each kind, the file of every capability by its name: `fae`, `wopal/memo`, `dev-flow`. */
export type Capabilities = Record<Kind, Map<string, string>>;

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
  return isFolder ? posix.dirname(file) : file.slice(0, -posix.extname(file).length);
}

/** Whether a reference (`a`, `a.md`, `d/`, `d/*`, `d/*.md`) covers a capability. */
function covers(reference: string, name: string, file: string): boolean {
  if (posix.basename(reference) === `*${posix.extname(file)}`) return posix.dirname(reference) === posix.dirname(file);
  const path = reference.replace(/\/\*?$/, "");
  return path === name || path === file || file.startsWith(`${path}/`);
}

/** The `<kind>:<ref>` items that the space does without. */
function readExcluded(root: string): string[] {
  const path = join(root, RUNTIME, "space-meta.json");
  const { exclude } = parseSettings(path, readText(path) ?? "");
  return Array.isArray(exclude) ? exclude.map(String) : [];
}

function inLayer(layer: string, kind: Kind, excluded: string[]): [string, string][] {
  const folder = join(layer, `${kind}s`);
  const references = excluded.filter((item) => item.startsWith(`${kind}:`)).map((item) => item.slice(kind.length + 1));
  return PATTERNS[kind]
    .flatMap((pattern) => findFiles(folder, pattern))
    .filter((file) => !references.some((reference) => covers(reference, nameOf(kind, file), file)))
    .map((file) => [nameOf(kind, file), join(folder, file)]);
}

/** The base, less what the space excludes, with the space's own layer over it. */
export function readCapabilities(home: string, root: string): Capabilities {
  const excluded = readExcluded(root);
  const layered = (kind: Kind): Map<string, string> =>
    new Map([...inLayer(home, kind, excluded), ...inLayer(join(root, WORKTREE), kind, [])]);
  return {
    agent: layered("agent"),
    skill: layered("skill"),
    command: layered("command"),
    rule: layered("rule"),
    plugin: layered("plugin"),
  };
}

import { compareText } from "../common/text.js";
import type { CapabilityChange } from "../generated/plan.js";
import type { Store } from "../git/store.js";
import { EXECUTABLE_MODE, type TreeChange, type Version } from "../git/trees.js";

interface Capability {
  kind: CapabilityChange["kind"];
  name: string;
  /** The file or folder that is this capability. */
  path: string;
}

const SCRIPT = /\.(sh|bash|zsh|fish|py|rb|pl|php|[cm]?[jt]sx?|ps1|bat|cmd|exe|applescript|scpt|swift)$/i;

/** The capability that a path of an ontology belongs to. Anything else is a `file`. */
export function capabilityAt(path: string): Capability {
  const [folder, first, ...deeper] = path.split("/");
  const rest = [first, ...deeper].join("/");
  if (first === undefined) return { kind: "file", name: path, path };
  if (folder === "skills" && deeper.length > 0) return { kind: "skill", name: first, path: `${folder}/${first}` };
  if (folder === "plugins") return { kind: "plugin", name: first.replace(SCRIPT, ""), path: `${folder}/${first}` };
  if (folder === "agents") return { kind: "agent", name: rest.replace(/\.md$/, ""), path };
  if (folder === "commands") return { kind: "command", name: rest.replace(/\.md$/, ""), path };
  return folder === "rules" ? { kind: "rule", name: rest, path } : { kind: "file", name: path, path };
}

async function describe(
  store: Store,
  { kind, name, path }: Capability,
  change: TreeChange,
  from: string,
  to: string,
): Promise<CapabilityChange> {
  const isFolder = path !== change.path;
  // Git looks objects up by line, so a name with a line break in it can only be judged by its one change.
  const [before, after] =
    isFolder && !path.includes("\n")
      ? await Promise.all([store.read(`${from}:${path}`), store.read(`${to}:${path}`)])
      : [];
  const existed = before ? before.type !== "missing" : change.before !== undefined;
  const remains = after ? after.type !== "missing" : change.after !== undefined;
  const isCodeInside = ([file, { mode }]: [string, Version]): boolean =>
    file.startsWith(`${path}/`) && (mode === EXECUTABLE_MODE || SCRIPT.test(file));
  const hasCode = SCRIPT.test(change.path) || (isFolder && [...(await store.files(to))].some(isCodeInside));
  // The engine's settings can name plugins and servers to start.
  const runsCode = kind === "plugin" || kind === "skill" ? hasCode : /^config\/settings.*\.jsonc?$/.test(path);
  return { kind, name, action: existed ? (remains ? "update" : "remove") : "create", runsCode: runsCode && remains };
}

/** The difference between two trees, in agents, skills, commands, rules and plugins. */
export async function capabilityChanges(store: Store, fromTree: string, toTree: string): Promise<CapabilityChange[]> {
  const byCapability = new Map<string, [Capability, TreeChange]>();
  for (const change of await store.changes(fromTree, toTree)) {
    const capability = capabilityAt(change.path);
    byCapability.set(`${capability.kind} ${capability.name}`, [capability, change]);
  }
  const sorted = [...byCapability].sort(([a], [b]) => compareText(a, b));
  return Promise.all(sorted.map(([, [capability, change]]) => describe(store, capability, change, fromTree, toTree)));
}

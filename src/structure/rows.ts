import { RUNTIME, WORKTREE } from "../home/layout.js";
import type { Row } from "./table.js";

interface DeclaredPaths {
  /** The names of the capability folders that the space's layer has, such as `skills`. */
  capabilityFolders: readonly string[];
  dirs: readonly string[];
  repos: readonly { path: string; description?: string }[];
}

const DEFAULT_DESCRIPTIONS = new Map([
  [`${WORKTREE}/agents`, "who the agents are and what each may do"],
  [`${WORKTREE}/skills`, "skills that agents load when a task needs them"],
  [`${WORKTREE}/commands`, "slash commands"],
  [`${WORKTREE}/rules`, "rules that agents follow"],
  [`${WORKTREE}/plugins`, "code that extends the engine"],
  ["projects", "a repository for each project"],
  ["contents", "writing and other content"],
  ["docs", "documents about the whole space"],
  ["labs", "experiments"],
  ["scripts", "scripts for this space"],
]);

/** A row's `type`: the component of the space that holds the path, which is its top folder. */
export function componentOf(path: string): string {
  const [top = path] = path.split("/");
  if (top === WORKTREE) return "ontology-worktree";
  return top === RUNTIME ? "space-runtime" : top;
}

/** The front matter describes the runtime folder, so nothing in it gets a row. */
export function getsRow(path: string): boolean {
  return path.split("/")[0] !== RUNTIME;
}

function folderRow(path: string, level: string, description?: string): Row {
  return {
    path: `${path}/`,
    type: componentOf(path),
    level,
    description,
    defaultDescription: DEFAULT_DESCRIPTIONS.get(path),
  };
}

/** The MANAGED rows that wopal owns. */
export function declaredRows({ capabilityFolders, dirs, repos }: DeclaredPaths): Row[] {
  const plainDirs = dirs.filter((dir) => !repos.some(({ path }) => path === dir));
  return [
    {
      path: WORKTREE,
      type: componentOf(WORKTREE),
      level: "worktree",
      defaultDescription: "this space's layer of the ontology",
    },
    ...capabilityFolders.map((name) => folderRow(`${WORKTREE}/${name}`, "module")),
    ...plainDirs.map((dir) => folderRow(dir, "dir")),
    ...repos.map(({ path, description }) => folderRow(path, "repo", description)),
  ].filter(({ path }) => getsRow(path));
}

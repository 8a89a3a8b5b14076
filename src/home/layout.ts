import { join } from "node:path";

/** Where things lie in a home. */
export const homeLayout = {
  ontologies: (home: string): string => join(home, "ontologies"),
  ontology: (home: string, name: string): string => join(home, "ontologies", name),
  settings: (home: string): string => join(home, "config", "settings.jsonc"),
  /** Where a person resolves a conflict on main or a type. Not under `reconcile`, which may be deleted. */
  resolution: (home: string, ontology: string, branch: string): string =>
    join(home, "resolve", ontology, branch.replace("/", "-")),
  /** What `.wopal-space` links to in a repository where wopal is a guest, so that `git clean` cannot remove it. */
  runtime: (home: string, space: string): string => join(home, "spaces", space),
  reconcile: (home: string): string => join(home, "reconcile"),
  state: (home: string): string => join(home, "reconcile", "state.json"),
  runs: (home: string): string => join(home, "reconcile", "runs"),
  checks: (home: string): string => join(home, "reconcile", "checks"),
  cache: (home: string): string => join(home, "reconcile", "cache"),
};

/** Where things lie in a space, from its root. */
export const WORKTREE = ".wopal";
export const RUNTIME = ".wopal-space";
export const AGENTS_FILE = "AGENTS.md";
export const STRUCTURE_FILE = `${RUNTIME}/STRUCTURE.md`;
export const META_FILE = `${RUNTIME}/space-meta.json`;
export const MEMORY_FOLDER = `${RUNTIME}/memory`;

/** Files in a worktree that belong to one machine, whether or not the ontology ignores them. */
export const LOCAL_FILES = [".env", "config/settings.local.jsonc"];
/** The engine's settings that a layer has. */
export const SHARED_SETTINGS = "config/settings.jsonc";

/** The files that every agent of a space gets as instructions, besides the rules. */
export const CONTEXT_FILES = [AGENTS_FILE, STRUCTURE_FILE, `${RUNTIME}/REGULATIONS.md`, `${MEMORY_FOLDER}/USER.md`];

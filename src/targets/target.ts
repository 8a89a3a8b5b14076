import type { Kind } from "../capabilities/kinds.js";
import type { Capability } from "../capabilities/load.js";
import type { Server } from "../capabilities/server.js";
import type { JsonObject } from "../common/json.js";
import type { DesiredKey, KeysFile, Link, WholeFile } from "../core/files/desired.js";
import type { TargetName } from "../generated/manifest.js";

/** A file that every agent of a space should have in front of it. */
export interface ContextFile {
  /** From the space's root: AGENTS.md, REGULATIONS.md, STRUCTURE.md or USER.md. */
  path: string;
  text: string;
}

/** All that a target knows. Spaces that have the same layer share the objects in `capabilities`. */
export interface TargetInput {
  /** The space's root. Its layer is checked out in `.wopal`. */
  root: string;
  /** Where the agent starts, from the root: "" or the path of a repository. */
  folder: string;
  /** Every target that is on. Some agents read another's files, and must not get anything twice. */
  targets: TargetName[];
  context: ContextFile[];
  /** Without those that cannot be read. */
  capabilities: Capability[];
  servers: Map<string, Server>;
  /** The engine's settings in OpenCode's format, such as `permission` and `model`. */
  settings: JsonObject;
  /** Whether the repository tracks a path, from `folder`. wopal never changes such a file. */
  isTracked(path: string): boolean;
  /** The text of one of the user's files, from the root. A CLAUDE.md, for one, changes what Claude Code reads. */
  readText?(path: string): string | undefined;
}

/** What reaches an agent, or does not. */
export interface Item {
  kind: Kind | "context" | "permission" | "setting";
  name: string;
}

export interface Loss extends Item {
  /** What the agent lacks, and why: "Codex cannot keep a sub-agent from writing". */
  reason: string;
  /** It arrives, without what `reason` names. */
  isPartial?: boolean;
}

interface Carrier {
  /** What arrives through it. That is lost if the user has something of their own in its place. */
  items: Item[];
  /** It holds the context text, and no server or permission, so `wopal start` may refresh it unasked. */
  isContext?: boolean;
}

export type TargetKey = DesiredKey & Carrier;

/** Its path starts at `folder`. Targets that want the same path must want the same file. */
export type TargetFile = ((WholeFile | Link) & Carrier) | (Omit<KeysFile, "keys"> & { keys: TargetKey[] });

export interface TargetOutput {
  files: TargetFile[];
  /** What the agent finds by itself, such as the root's AGENTS.md. */
  native?: Item[];
  losses: Loss[];
  /** What the agent will ask before it uses these files: "whether you trust this folder". */
  prompts: string[];
}

/** An agent that is started plainly. It is a pure function, and runs once for the root and once for each repository. */
export type Target = (input: TargetInput) => TargetOutput;

export function itemsOf(file: TargetFile): Item[] {
  return "keys" in file ? file.keys.flatMap(({ items }) => items) : file.items;
}

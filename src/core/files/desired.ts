import type { Ownership } from "../../generated/state.js";
import type { Content } from "../../host/large-files.js";

interface AtPath {
  /** From the group's root, in the spelling `a/b`; or absolute, for a file of the user's outside any root. */
  path: string;
  /** A link at the path counts as itself. By default it is the user's, and what it leads to is read and written. */
  noFollow?: boolean;
  /** If something is in its way, the set does without it. */
  optional?: boolean;
}

interface Written extends AtPath {
  /** For a new file. An existing one keeps its mode. */
  mode?: number;
}

/**
 * `seed`: made when it is missing, then the user's. It follows its template until it is edited.
 * `managed`: wopal's. An edit is drift, and is backed up and replaced.
 */
export interface WholeFile extends Written {
  policy: "seed" | "managed";
  content: Content | string;
  /** Where the content comes from, and so what to edit instead of the file: "the template AGENTS.md". */
  origin?: string;
  /** No diff shows its values, whatever they look like. */
  secret?: boolean;
  /** A missing file stays missing. */
  noCreate?: boolean;
  /** For an edited seed whose template has changed: the template as it was, if that is known. */
  formerTemplate?: Buffer;
  /** The user wants no notice of that change. */
  dismissed?: boolean;
}

export interface Folder extends AtPath {
  policy: "seed" | "managed";
  folder: true;
}

export interface Link extends AtPath {
  policy: "managed";
  link: string;
}

/** A value for a key; or an item that a list holds, or with `absent` does not hold. */
export type DesiredKey = { path: string[] } & ({ value: unknown } | { item: unknown; absent?: boolean });

/** `keys`: these keys are wopal's, and the rest of the file, comments included, is the user's. */
export interface KeysFile extends Written {
  policy: "keys";
  format: NonNullable<Ownership["format"]>;
  keys: DesiredKey[];
  /** wopal is known to have written here. With no record, it takes back a file that is exactly what it would create. */
  wasWritten?: boolean;
}

/** `block`: the lines between two `#` comments that name `marker` are wopal's, and the rest is the user's. */
export interface BlockFile extends Written {
  policy: "block";
  marker: string;
  lines: string[];
}

/** A `block` in a format that has its own editor: `text` is the present text with wopal's lines brought up to date. */
export interface EditedFile extends Written {
  policy: "block";
  text: string;
}

export type DesiredFile = WholeFile | Folder | Link | KeysFile | BlockFile | EditedFile;

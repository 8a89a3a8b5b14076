// Generated from schemas/state.schema.json by `npm run generate`. Do not edit.

/**
 * <home>/reconcile/state.json: what each manifest declared at its last apply.
 */
export interface State {
  /**
   * Version 2 adds `ownership`.
   */
  version: 1 | 2;
  /**
   * By the manifest's real path.
   */
  manifests: {
    [k: string]: ManifestState;
  };
}
export interface ManifestState {
  profile?: string;
  /**
   * By `space:<name>`, `ontology:<name>`, `base` or `drift`.
   */
  holdings: {
    [k: string]: ResourceState;
  };
}
/**
 * Something that a manifest declared.
 */
export interface ResourceState {
  /**
   * A space's root.
   */
  path?: string;
  ontology?: string;
  branch?: string;
  source?: string;
  job?: JobRecord;
  /**
   * What wopal last left at each path below the space's root or the home, unless it shares that file with the user.
   */
  written: {
    /**
     * What is at a path.
     */
    [k: string]:
      | {
          kind: "absent";
        }
      | {
          kind: "folder";
        }
      | {
          kind: "special";
        }
      | {
          /**
           * In the state: it was copied from a file such as .env, so a diff hides every value.
           */
          secret?: boolean;
          kind: "file";
          digest: string;
        }
      | {
          kind: "link";
          target: string;
        };
  };
  /**
   * The paths of a space's declared repositories.
   */
  repos?: string[];
  /**
   * What wopal takes away at each path once it is no longer desired. A seed has no entry.
   */
  ownership?: {
    [k: string]: Ownership;
  };
}
/**
 * A scheduled check, as it was installed.
 */
export interface JobRecord {
  id: string;
  scheduler: "systemd" | "launchd" | "schtasks" | "cron";
  /**
   * The paths of Node and of wopal's script.
   */
  wopal: string[];
  /**
   * The job's PATH, where the scheduler's own is too bare.
   */
  searchPath?: string;
  /**
   * How often it really runs.
   */
  everyMinutes: number;
  /**
   * When it got its present definition.
   */
  since: string;
  /**
   * For a run that cannot load the manifest.
   */
  notify?: string[];
}
export interface Ownership {
  /**
   * The key of the set of files that it belongs to.
   */
  set: string;
  /**
   * For a file in which wopal owns keys.
   */
  format?: "json" | "toml" | "yaml";
  keys?: OwnedKey[];
  /**
   * For a file in which wopal owns a block: the text of its marker lines.
   */
  marker?: string;
  /**
   * A digest of the declaration from which the file was generated.
   */
  inputs?: string;
  /**
   * The digest of the block's lines.
   */
  lines?: string;
  /**
   * The text that the file had without any key: white space and braces.
   */
  blank?: string;
}
/**
 * A key, or an item of a list, that wopal wrote.
 */
export interface OwnedKey {
  path: string[];
  /**
   * The digest of the item, if the path leads to a list.
   */
  item?: string;
  /**
   * How many keys of the path were there before. The others go with it, once they are empty.
   */
  kept: number;
  /**
   * The digest of the value, if the path leads to no list.
   */
  value?: string;
}

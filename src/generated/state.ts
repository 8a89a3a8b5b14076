// Generated from schemas/state.schema.json by `npm run generate`. Do not edit.

/**
 * <home>/reconcile/state.json: what each manifest declared at its last apply.
 */
export interface State {
  version: 1;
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
   * By `space:<name>`, `ontology:<name>` or `base`.
   */
  holdings: {
    [k: string]: Holding;
  };
}
/**
 * Something that a manifest declared.
 */
export interface Holding {
  /**
   * A space's root.
   */
  path?: string;
  ontology?: string;
  branch?: string;
  source?: string;
  /**
   * What wopal last left at each path below the space's root or the home.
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
}

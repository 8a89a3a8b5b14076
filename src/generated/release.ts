// Generated from schemas/release.schema.json by `npm run generate`. Do not edit.

/**
 * The `Wopal-Release` trailer of the commit that `wopal ontology release` makes on main.
 */
export interface Release {
  version: 1;
  /**
   * The commit of each type's branch. A type that is not here is not part of the release.
   */
  types: {
    [k: string]: string;
  };
}

// Generated from schemas/lock.schema.json by `npm run generate`. Do not edit.

/**
 * wopal.lock: the commit of each ontology, type, external skill and entry of `use`.
 */
export interface Lock {
  /**
   * 2 only if it has `use`.
   */
  version: 1 | 2;
  ontologies: {
    [k: string]: OntologyPin;
  };
  /**
   * By `spaces/<space>/<skill>` or `types/<ontology>/<type>/<skill>`.
   */
  skills: {
    [k: string]: SkillPin;
  };
  /**
   * The entries of `use`, with keys like those of `skills`.
   */
  use?: {
    [k: string]: SkillPin;
  };
}
export interface OntologyPin {
  source: string;
  ref?: string;
  version?: string;
  /**
   * The tag that `version` chose.
   */
  tag?: string;
  commit: string;
  /**
   * Each type in use; null where the source has no branch for it.
   */
  types: {
    [k: string]: string | null;
  };
}
export interface SkillPin {
  source: string;
  ref?: string;
  /**
   * The name by which the folder was found, where the manifest gives no path.
   */
  name?: string;
  /**
   * The skill's folder in its source.
   */
  path: string;
  commit: string;
}

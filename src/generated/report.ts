// Generated from schemas/report.schema.json by `npm run generate`. Do not edit.

/**
 * A machine's last result: the message of the commit at refs/wopal/machines/<id> on the manifest's remote.
 */
export interface MachineReport {
  version: 1;
  time: string;
  host: string;
  /**
   * The version of wopal.
   */
  wopal: string;
  everyMinutes: number;
  result: "in-sync" | "drift" | "failed";
  /**
   * The code of a failure. Its message may hold a path, and is left out.
   */
  error?: string;
  /**
   * The commit of the manifest's repository.
   */
  commit: string;
  /**
   * Whether the manifest or the lock has uncommitted edits.
   */
  edited: boolean;
  /**
   * The tag or commit to which the lock pins each ontology.
   */
  ontologies: {
    [k: string]: string;
  };
  /**
   * How many changes are due, by the id of their group. A change's own id may hold a path, and is left out. The groups that only wopal.local declares count as `local`.
   */
  changes: {
    [k: string]: number;
  };
  /**
   * The machine has a wopal.local file, which may add to or replace what is not protected.
   */
  local?: true;
  /**
   * The own commits and uncommitted files of the spaces, the types and main, if the check could count them.
   */
  ownChanges?: {
    commits: number;
    uncommitted: number;
  };
}

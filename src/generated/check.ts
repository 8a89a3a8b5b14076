// Generated from schemas/check.schema.json by `npm run generate`. Do not edit.

/**
 * <home>/reconcile/checks/<id>/*.json: the result of the last check, or of the job's last run.
 */
export interface CheckRecord {
  version: 1;
  time: string;
  result: "in-sync" | "drift" | "failed";
  summary: string;
  /**
   * A digest of this result, once `notify` has been told of it.
   */
  notified?: string;
}

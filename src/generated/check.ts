// Generated from schemas/check.schema.json by `npm run generate`. Do not edit.

/**
 * <home>/reconcile/checks/<id>/*.json: the result of the last check, of the job's last run, or of its last attempt to report.
 */
export interface CheckRecord {
  version: 1;
  time: string;
  result: "in-sync" | "drift" | "failed";
  summary: string;
  /**
   * A digest of this result, once `notify` has been told of it or the remote has the report.
   */
  notified?: string;
}

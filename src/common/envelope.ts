export const API_VERSION = "wopal.capability/v1";

/** How a command ended, as `--json` prints it. */
export interface Envelope<Data> {
  ok: boolean;
  data?: Data;
  error?: { code: string; message: string; suggestion: string };
}

// The job runs each of its commands in a process of its own, with a deadline.

import { asWopalError, type Envelope } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import type { CheckRecord } from "../../generated/check.js";
import type { MachineReport } from "../../generated/report.js";
import { askWopal } from "../../host/programs.js";
import type { ManifestPlace } from "../../manifest/model.js";

const DEADLINE_SECONDS = { sync: 10 * 60, apply: 30 * 60, check: 10 * 60, notify: 60 };

/** What the job reads of the JSON of `sync`, `apply` and `check`. */
export type CommandResult = Envelope<{
  result?: CheckRecord["result"];
  summary?: string;
  changes?: { id: string; group: string; action: string; status?: string; refresh?: boolean; summary: string }[];
  notices?: { summary: string; next?: string }[];
  ownChanges?: MachineReport["ownChanges"];
  pulled?: { to: string };
}>;

export function deadline(phase: keyof typeof DEADLINE_SECONDS): number {
  return (Number(process.env.WOPAL_JOB_TIMEOUT) || DEADLINE_SECONDS[phase]) * 1000;
}

/** Runs wopal in a child process. A timeout or a crash is returned as an error result. */
export async function runCommand(
  { path, home }: ManifestPlace,
  command: "sync" | "apply" | "check",
  flags: string[] = [],
): Promise<CommandResult> {
  try {
    return await askWopal([command, ...flags, "--config", path, "--home", home], deadline(command));
  } catch (error) {
    const { code, problems } = asWopalError(error);
    const message = withoutCredentials(`wopal ${command}: ${problems[0]?.cause}`);
    return { ok: false, error: { code, message, suggestion: `Run \`wopal ${command}\` in a terminal to see why.` } };
  }
}

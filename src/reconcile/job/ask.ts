import type { Envelope } from "../../common/envelope.js";
import { asWopalError } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import type { CheckRecord } from "../../generated/check.js";
import { askWopal } from "../../host/self.js";
import type { ManifestPlace } from "../../manifest/id.js";

const DEADLINE_SECONDS = { apply: 30 * 60, check: 10 * 60, notify: 60 };

/** What the job reads of `apply --json` and `check --json`. */
export type Answer = Envelope<{
  result?: CheckRecord["result"];
  summary?: string;
  changes?: { id: string; action: string; status?: string }[];
  pulled?: { to: string };
}>;

export function deadline(phase: keyof typeof DEADLINE_SECONDS): number {
  return (Number(process.env.WOPAL_JOB_TIMEOUT) || DEADLINE_SECONDS[phase]) * 1000;
}

/** A command that hangs or dies gives an answer too. */
export async function ask(
  { path, home }: ManifestPlace,
  command: "apply" | "check",
  flags: string[] = [],
): Promise<Answer> {
  try {
    return await askWopal([command, ...flags, "--config", path, "--home", home], deadline(command));
  } catch (error) {
    const { code, problems } = asWopalError(error);
    const message = withoutCredentials(`wopal ${command}: ${problems[0]?.cause}`);
    return { ok: false, error: { code, message, suggestion: `Run \`wopal ${command}\` in a terminal to see why.` } };
  }
}

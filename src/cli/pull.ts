import { asWopalError, hasCode, WopalError } from "../common/errors.js";
import { allowGitPrompts } from "../git/run.js";
import { askWopal } from "../host/programs.js";
import { givenHome, presumedHome } from "../manifest/flags.js";
import { requireManifest } from "../manifest/load.js";
import { findPull, pullPlan } from "../operations/pull.js";
import type { Report } from "../ui/report.js";
import { isInteractive, whileWorking } from "../ui/terminal.js";
import { type ConsentFlags, converge } from "./converge.js";

const LOAD_MILLISECONDS = 60_000;

/**
 * Another process reads the old manifest: Node would keep what it imports, and serve that to the new one.
 * It may not load at all, and the pull may be what mends it.
 */
async function homeBeforePull(path: string, flags: ConsentFlags): Promise<string> {
  if (givenHome(flags)) return presumedHome(flags);
  const { data } = await askWopal<{ home: string }>(["validate", "--config", path], LOAD_MILLISECONDS);
  return data?.home ?? presumedHome(flags);
}

/** The pull is a plan of its own, with its own question: what the new manifest asks for is known only once it has run. */
export async function afterPull(flags: ConsentFlags, apply: (manifest: string) => Promise<Report>): Promise<Report> {
  const path = await requireManifest(flags);
  if (isInteractive()) allowGitPrompts();
  const pull = await whileWorking("Fetching", findPull(path));
  if (!pull) return apply(path);

  const home = await homeBeforePull(path, flags);
  const pulled = await converge({ command: "apply --pull", home, plan: () => pullPlan({ path, home }, pull) }, flags);
  if (pulled.error) return pulled;
  if (!flags.json) process.stdout.write(`${pulled.text}\n\n`);
  const applied = await apply(path).catch((error): Report => ({ data: {}, error: asWopalError(error) }));
  const error = hasCode(applied.error, "DECLINED")
    ? new WopalError("DECLINED", { cause: "The pull stays, and nothing else was changed." })
    : applied.error;
  const { before: from, after: to } = pull.step;
  return { ...applied, error, data: { ...(applied.data as object), pulled: { from, to } } };
}

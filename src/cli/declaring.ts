import { WopalError } from "../common/errors.js";
import { reviseManifest } from "../manifest/edit.js";
import type { Manifest } from "../manifest/model.js";
import { type Declared, type Draft, openDraft } from "../operations/declare/draft.js";
import type { PlanRequest } from "../resources/context.js";
import type { Report } from "../ui/report.js";
import { type ConsentFlags, converge, type Operation, reconciling } from "./converge.js";

/** A command that adds something to the manifest, and applies just that. */
interface Declaring {
  command: string;
  declare(draft: Draft): Promise<Declared>;
  cover(manifest: Manifest, name: string): PlanRequest;
  next(manifest: Manifest, name: string): Operation["next"];
}

/** A line that is not in the file yet is no place for a fault: the flag that asked for it is. */
function placedAtFlags(error: unknown, origins: Declared["origins"]): unknown {
  if (!(error instanceof WopalError)) return error;
  const problems = error.problems.map((problem) => {
    const [, origin] = Object.entries(origins).find(([key]) => problem.place?.endsWith(`  ${key}`)) ?? [];
    return { ...problem, place: origin ?? problem.place };
  });
  return new WopalError(error.code, problems, { cause: error });
}

export async function declareAndApply(
  { command, declare, cover, next }: Declaring,
  flags: ConsentFlags,
): Promise<Report> {
  const draft = await openDraft(flags);
  const { name, summary, origins } = await declare(draft);
  try {
    const { manifest, manifestEdit } = await reviseManifest(draft.path, summary, draft.edits, flags);
    const operation = reconciling(command, manifest, { ...cover(manifest, name), manifestEdit });
    return await converge({ ...operation, next: next(manifest, name) }, flags);
  } catch (error) {
    throw draft.edits.length > 0 ? placedAtFlags(error, origins) : error;
  }
}

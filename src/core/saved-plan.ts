import { WopalError } from "../common/errors.js";
import { parseStored, type StoredFormat, serializeStored } from "../common/stored.js";
import { listed } from "../common/text.js";
import type { Change, Plan } from "../generated/plan.js";
import validate from "../generated/validators/plan.cjs";
import { readText, statOf, writeOwnFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { withoutPayload } from "./steps/index.js";

const PLAN_AGAIN = "Make a new one with `wopal plan --out FILE`.";
const SAVED_PLAN: StoredFormat<Plan> = { code: "PLAN_INVALID", version: 1, validate, wayOut: PLAN_AGAIN };

function readPlanFile(path: string): string | undefined {
  if (!statOf(path)?.isDirectory()) return readText(path);
  throw new WopalError("USAGE", { place: path, cause: "this is a folder", next: "Name the file of a plan." });
}

/** A saved plan contains digests, never a file's content or a credential: applying it plans again. */
export function savePlan(path: string, plan: Plan): void {
  const present = readPlanFile(path);
  if (present && !/^\{\s*"version": \d+,\s*"manifest":/.test(present)) {
    throw new WopalError("FILE_EXISTS", {
      place: path,
      cause: "this file is not a saved plan, and stays",
      next: "Name another file.",
    });
  }
  const changes = plan.changes.map(({ diffs: _diffs, details: _details, scan: _scan, steps, ...change }) => ({
    ...change,
    steps: steps.map(withoutPayload),
  }));
  writeOwnFile(realPath(path), serializeStored({ ...plan, changes }));
}

export function readSavedPlan(path: string): Plan {
  const text = readPlanFile(path);
  if (text === undefined)
    throw new WopalError("PLAN_INVALID", { place: path, cause: "there is no such file", next: PLAN_AGAIN });
  return parseStored(SAVED_PLAN, path, text);
}

/** Refuses a saved plan when planning again gave another. */
export function requireSamePlan(path: string, saved: Plan, fresh: Plan): void {
  // Remote-tracking branches follow any fetch, and change no layer.
  const effect = ({ id, action, steps }: Change): [string, string] => [
    id,
    JSON.stringify([action, steps.filter(({ kind }) => kind !== "track").map(withoutPayload)]),
  ];
  const [then, now] = [new Map(saved.changes.map(effect)), new Map(fresh.changes.map(effect))];
  const differing = [...new Set([...then.keys(), ...now.keys()])].filter((id) => then.get(id) !== now.get(id));
  if (differing.length === 0) return;
  const cause = `the plan is out of date, and nothing was changed: it differs in ${listed(differing)}`;
  throw new WopalError("PLAN_STALE", { place: path, cause, next: PLAN_AGAIN });
}

// A group that cannot be planned becomes one blocked change, so that the other groups still apply.

import { asWopalError, type WopalError } from "../common/errors.js";
import { shellWord, withoutCredentials } from "../common/text.js";
import { blocked } from "../core/plan.js";
import type { Group } from "../generated/plan.js";
import type { PlanRequest } from "../resources/context.js";
import type { Section } from "./sections.js";

/** Something of the group on this machine is damaged or cannot be read. That is a block like any other. */
const MACHINE_ERRORS = ["SYSTEM_ERROR", "GIT_FAILED", "SETTINGS_INVALID", "UNEXPECTED"];

/** Something that the group is made from is missing or invalid. The command ends with this error, too. */
const INPUT_ERRORS = [
  "SOURCE_UNREACHABLE",
  "PIN_GONE",
  "OVERLAY_INVALID",
  "FILE_NOT_FOUND",
  "SKELETON_INVALID",
  "ARCHETYPE_INVALID",
  "BASELINE_INVALID",
];

function nextStep({ kind, name }: Group, { code, suggestion }: WopalError): string {
  if (code === "UNEXPECTED") return "Run `wopal check --debug` to see where it failed.";
  const advice =
    kind === "space"
      ? `Repair that repository. Or move the space's .wopal away, and \`wopal apply --space ${shellWord(name)}\` checks its branch out again.`
      : "Repair that repository; `git fsck` in it says what is damaged.";
  return suggestion || advice;
}

/** The section that `plan` gives, or a blocked one. That has no update, so the group keeps its state and its pins. */
export async function orBlocked(group: Group, plan: () => Section | Promise<Section>): Promise<Section> {
  try {
    return await plan();
  } catch (thrown) {
    const failure = asWopalError(thrown);
    // Any other error is in the manifest or the command, or concerns every group.
    if (![...MACHINE_ERRORS, ...INPUT_ERRORS].includes(failure.code)) throw thrown;
    const summary = `cannot be planned: ${withoutCredentials(failure.message)}`;
    return { group, failure, items: [blocked(group.kind, summary, nextStep(group, failure), "unplanned")] };
  }
}

/** The first missing or invalid input. It is thrown if no space is left to apply, or if an edit would go unchecked. */
export function inputErrorOf(sections: Section[], { manifestEdit, overlayEdits }: PlanRequest): WopalError | undefined {
  const error = sections.find(({ failure }) => failure && INPUT_ERRORS.includes(failure.code))?.failure;
  if (error && (manifestEdit || overlayEdits?.length || !sections.some(({ space }) => space))) throw error;
  return error;
}

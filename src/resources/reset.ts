// How a plan shows and makes a layer's reset.

import { listed, shortId } from "../common/text.js";
import type { DiscardStep } from "../generated/plan.js";
import type { OntologyContext } from "../layers/context.js";
import type { Layer } from "../layers/layer.js";
import { discardedPaths } from "../layers/reset.js";

/** Comes before anything else that changes the worktree's files. */
export function discardSteps(
  { clone }: OntologyContext,
  { branch, before, reset }: Layer,
  worktree = "",
): DiscardStep[] {
  if (!reset?.uncommitted || !before) return [];
  const { files, staged } = reset.uncommitted;
  return [{ kind: "discard", repo: clone.path, worktree, branch, commit: before, files, staged }];
}

/** What a layer loses or keeps of the user's changes: "restores the protected rules/git.md". */
export function resetSummaries({ reset, settled }: Layer): string[] {
  const { committed = [], protectedPaths = [] } = reset ?? {};
  const others = [...new Set([...committed, ...discardedPaths(reset)])].filter(
    (path) => !protectedPaths.includes(path),
  );
  return [
    protectedPaths.length > 0 && `restores the protected ${listed(protectedPaths, 10)}`,
    others.length > 0 && `drops your changes to ${listed(others, 10)}`,
    settled && `${settled.side === "ours" ? "keeps your" : "takes the incoming"} ${listed(settled.files, 10)}`,
  ].filter((part) => typeof part === "string");
}

/** Where the dropped changes can be found afterwards. */
export function resetDetails({ reset, settled, before }: Layer): { details?: string[] } {
  const discarded = discardedPaths(reset);
  const details = [
    before && (reset?.committed.length || settled?.side === "theirs")
      ? [`your version stays in the history, at ${shortId(before)}`]
      : [],
    discarded.length > 0 ? [`what you have not committed goes to the backup: ${listed(discarded, 10)}`] : [],
  ].flat();
  return details.length > 0 ? { details } : {};
}

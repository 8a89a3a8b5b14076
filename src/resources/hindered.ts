import { listed, shellWord } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import type { Hindrance } from "../ontology/hindrance.js";
import { chainOf, type Layer } from "../ontology/layer.js";
import { blocked, type Finding } from "./finding.js";

function explain(layer: Layer, hindrance: Hindrance, resolveCommand: string): [summary: string, next: string] {
  const folder = layer.checkout?.path ?? "";
  const gitThere = `git -C ${shellWord(folder)}`;
  switch (hindrance.kind) {
    case "conflict":
      return [`your commits and ${hindrance.rival} both change ${listed(hindrance.files, 10)}`, resolveCommand];
    case "marked":
      return [
        `your merge still has the <<<<<<< marks of a conflict in ${listed(hindrance.files, 10)}`,
        `Edit that in ${hindrance.place}, and commit again.`,
      ];
    case "below":
      return [`waits for ${hindrance.branch}, which is blocked`, `Clear the block on ${hindrance.branch} first.`];
    case "operation": {
      const { operation } = hindrance;
      return [
        `${displayPath(folder)} is in the middle of a ${operation}: continue or abort it`,
        `${gitThere} ${operation} --continue`,
      ];
    }
    case "other-branch":
      return [
        `is on ${hindrance.branch ?? "a detached commit"}, not ${layer.branch}`,
        `${gitThere} switch ${shellWord(layer.branch)}`,
      ];
    case "uncommitted":
      return [
        `the update touches your uncommitted ${listed(hindrance.files, 10)}`,
        `Commit or stash that in ${displayPath(folder)}.`,
      ];
    case "unclean":
      return [
        `the merge cannot start while you have uncommitted changes to ${listed(hindrance.files, 10)}`,
        `Commit or stash that in ${displayPath(folder)}.`,
      ];
    case "deselected":
      return [
        `the selection drops what holds your edited, untracked or ignored ${listed(hindrance.files, 10)}`,
        `Commit that or move it out of ${displayPath(folder)}; or keep it selected.`,
      ];
    case "in-the-way":
      return [
        `the update would overwrite your untracked or ignored ${listed(hindrance.files, 10)}`,
        `Move that out of ${displayPath(folder)}.`,
      ];
  }
}

export function hinderedChange(
  target: string,
  layer: Layer,
  hindrance: Hindrance,
  resolveCommand: string,
  key?: string,
): Finding {
  return blocked(target, ...explain(layer, hindrance, resolveCommand), key);
}

/** The block that has to be cleared first: the lowest among a layer and those below it. */
export function lowestBlock(layer: Layer, ontology: string, space?: string): Finding | undefined {
  const hindered = chainOf(layer).findLast(({ hindrance }) => hindrance);
  if (!hindered?.hindrance) return undefined;
  const resolve =
    hindered === layer && space !== undefined
      ? `wopal space resolve --space ${shellWord(space)}`
      : `wopal ontology resolve ${shellWord(ontology)}`;
  return hinderedChange(hindered.branch, hindered, hindered.hindrance, resolve);
}

// Linked worktrees share one info/exclude, so several spaces may each change their block of it in one plan.

import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { blocksIn, withBlock } from "../core/files/shared.js";
import { changeId, keyOf, type PlanItem } from "../core/plan.js";
import { putFile } from "../core/steps/files.js";
import type { Entry, PutStep } from "../generated/plan.js";
import { isInGitFolder } from "../git/repositories.js";
import { readText } from "../host/files.js";
import type { Section } from "./sections.js";

/** A file as the changes so far leave it, and the last of those. */
interface Written {
  entry: Entry;
  text: string;
  change: string;
}

function textOf({ payload = "" }: PutStep): string {
  return Buffer.from(payload, "base64").toString();
}

/** A step that was planned from the disk, as an edit of the same blocks in what an earlier change leaves. */
function after(earlier: Written, step: PutStep): PutStep {
  const [present, wanted] = [blocksIn(readText(step.path) ?? ""), blocksIn(textOf(step))];
  const text = [...new Set([...present.keys(), ...wanted.keys()])]
    .filter((marker) => !isDeepStrictEqual(present.get(marker), wanted.get(marker)))
    .reduce((sum, marker) => withBlock(step.path, sum, marker, wanted.get(marker) ?? []), earlier.text);
  return putFile(step.path, earlier.entry, text);
}

/** Puts the changes of several spaces to one such file in a row, each starting from the one before. */
export function chainSharedExcludes(sections: Section[]): Section[] {
  const written = new Map<string, Written>();
  const shared = new Set<string>();
  const chain = (group: string, item: PlanItem): PlanItem => {
    if (!("change" in item) || !keyOf(item.change).endsWith(":exclude")) return item;
    const dependsOn = [...(item.change.dependsOn ?? [])];
    const steps = item.change.steps?.map((planned) => {
      if (planned.kind !== "put" || !isInGitFolder(planned.path)) return planned;
      if (planned.before.kind === "folder" || planned.after.kind === "folder") return planned;
      const earlier = written.get(planned.path);
      const step = earlier ? after(earlier, planned) : planned;
      if (earlier) {
        dependsOn.push(earlier.change);
        shared.add(step.path);
      }
      written.set(step.path, { entry: step.after, text: textOf(step), change: changeId(group, keyOf(item.change)) });
      return step;
    });
    return { change: { ...item.change, dependsOn, steps } };
  };
  const chained = sections.map((section) => ({
    ...section,
    items: section.items.map((item) => chain(section.group.id, item)),
  }));
  if (shared.size === 0) return sections;

  // The state takes a claim only if the disk matches it when the run ends.
  const settle = (root: string, item: PlanItem): PlanItem => {
    const path = "claim" in item ? resolve(root, item.claim.path) : "";
    const last = shared.has(path) ? written.get(path) : undefined;
    return last && "claim" in item ? { claim: { ...item.claim, entry: last.entry, shared: true } } : item;
  };
  return chained.map((section) => ({
    ...section,
    items: section.items.map((item) => settle(section.update?.root ?? "", item)),
  }));
}

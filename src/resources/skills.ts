import { plural, shortId } from "../common/text.js";
import { type ChangeDraft, change, changeId, type PlanItem } from "../core/plan.js";
import type { Resource } from "../core/resource.js";
import type { Change } from "../generated/plan.js";
import { WORKTREE } from "../home/layout.js";
import type { Layer } from "../layers/layer.js";
import type { SkillResolution } from "../layers/skills/resolve.js";
import { blockingRules, type ScanResult, scanSummary } from "../skills/scan/scan.js";
import { groupIds, layerChangeId } from "./ids.js";
import type { OntologySubject } from "./ontology/layers.js";
import type { SpaceSubject } from "./space/subject.js";

const MOST_FINDINGS_SHOWN = 20;

/** A scan as part of a change: lines for people, and all of it for JSON. */
export function scanDetails(scan: ScanResult): Pick<Change, "details" | "scan"> {
  const { findings } = scan;
  const lines = findings.slice(0, MOST_FINDINGS_SHOWN).flatMap((finding, index) => {
    const { rule, severity, accepted, reason, file, line, excerpt } = finding;
    const heading =
      findings[index - 1]?.rule === rule ? [] : [`${accepted ? "accepted" : severity} ${rule}: ${reason}`];
    return [...heading, `  ${file}:${line}  ${excerpt}`];
  });
  const rest = findings.length - MOST_FINDINGS_SHOWN;
  const more = rest > 0 ? [`and ${plural(rest, "more finding")}, which --json lists`] : [];
  return { details: [`scan: ${scanSummary(scan)}`, ...lines, ...more], scan };
}

type Outcome = Omit<ChangeDraft, "target">;

function outcomeOf({ installed: held }: SkillResolution): string {
  return held ? `${shortId(held.commit)} stays installed` : "it is left out";
}

function refusal(resolution: SkillResolution, commit: string, scan: ScanResult): Outcome {
  const { skill } = resolution;
  const rules = [...skill.accept, ...blockingRules(scan)];
  return {
    action: "blocked",
    summary: `${skill.source.label} at ${shortId(commit)} fails the scan, so ${outcomeOf(resolution)}`,
    next: `Remove it, or choose another \`ref\`. If you have read it and trust it, give ${skill.keyPath.join(".")} \`accept: [${rules.join(", ")}]\`.`,
  };
}

function arrival(
  { skill, installed: held }: SkillResolution,
  commit: string,
  layer: Layer,
  layerChange: string,
): Outcome {
  const moves = held && held.commit !== commit;
  const summary = `${skill.source.label} ${moves ? `${shortId(held.commit)} →` : "at"} ${shortId(commit)}`;
  if (!layer.blocker) return { action: held ? "update" : "create", summary, dependsOn: [layerChange] };
  return { action: "blocked", summary: `${summary} waits for ${layer.branch}`, next: "Clear that block first." };
}

/** A skill's files come with its layer's move. Its own change has no steps, and reports the scan. */
function diffSkills(layer: Layer, layerChange: string, prefix = ""): PlanItem[] {
  return layer.additions.skills.flatMap((resolution) => {
    const { skill, scanned, unavailable } = resolution;
    const names = {
      key: `${prefix && `${prefix}:`}skill:${skill.name}`,
      target: `${prefix} skill ${skill.name}`.trim(),
    };
    if (unavailable) {
      const summary = `cannot be had, so ${outcomeOf(resolution)}`;
      return change({ ...names, action: "blocked", summary, details: [unavailable.cause], next: unavailable.next });
    }
    if (!scanned) return [];
    const { commit, result } = scanned;
    return change({
      ...names,
      ...(result.verdict === "blocked"
        ? refusal(resolution, commit, result)
        : arrival(resolution, commit, layer, layerChange)),
      ...scanDetails(result),
    });
  });
}

export const typeSkills: Resource<OntologySubject> = async ({ ontology, layers }) =>
  [...layers.values()].flatMap((layer) => diffSkills(layer, layerChangeId(ontology.name, layer.branch), layer.branch));

export const spaceSkills: Resource<SpaceSubject> = async ({ space, layer }) =>
  diffSkills(layer, changeId(groupIds.space(space.name), WORKTREE));

import { KIND_NAMES } from "../capabilities/kinds.js";
import { compareText, listed, plural, shortId } from "../common/text.js";
import { type ChangeDraft, change, changeId, notice, type PlanItem } from "../core/plan.js";
import type { Resource } from "../core/resource.js";
import type { Change } from "../generated/plan.js";
import { WORKTREE } from "../home/layout.js";
import type { Layer } from "../layers/layer.js";
import type { SkillResolution } from "../layers/skills/resolve.js";
import type { UsedCapability, UseReview } from "../layers/skills/use.js";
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

function outcomeOf({ installed }: SkillResolution): string {
  return installed ? `${shortId(installed.commit)} stays installed` : "it is left out";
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

function arrival({ skill, installed }: SkillResolution, commit: string, layer: Layer, layerChange: string): Outcome {
  const moves = installed && installed.commit !== commit;
  const summary = `${skill.source.label} ${moves ? `${shortId(installed.commit)} →` : "at"} ${shortId(commit)}`;
  if (!layer.blocker) return { action: installed ? "update" : "create", summary, dependsOn: [layerChange] };
  return { action: "blocked", summary: `${summary} waits for ${layer.branch}`, next: "Clear that block first." };
}

function blockOf(
  { skill, installed }: SkillResolution,
  commit: string,
  { reference, scan, refused }: UsedCapability,
): Outcome | undefined {
  const outcome = installed?.capabilities?.includes(reference) ? "the installed version stays" : "it is left out";
  const leaveOut = `Add "!${reference}" to the \`only\` of ${skill.keyPath.join(".")}.`;
  if (refused)
    return {
      action: "blocked",
      summary: `cannot be taken from its source, so ${outcome}`,
      details: [refused.cause],
      next: leaveOut,
    };
  if (scan?.verdict !== "blocked") return undefined;
  return {
    action: "blocked",
    summary: `${skill.source.label} at ${shortId(commit)} fails the scan, so ${outcome}`,
    next: `${leaveOut} If you have read it and trust it, add ${listed(blockingRules(scan))} to its \`accept\` instead.`,
    ...scanDetails(scan),
  };
}

/** What an entry of `use` brings, what of it runs code, what it loses, and the scan of all that arrives. */
function useDetails(name: string, { capabilities, notes }: UseReview): Pick<Change, "details" | "scan"> {
  const arriving = capabilities.filter(({ versions }) => versions);
  const counts = KIND_NAMES.flatMap((kind) => {
    const { length } = arriving.filter(({ reference }) => reference.startsWith(`${kind}:`));
    return length > 0 ? plural(length, kind === "mcp" ? "MCP server" : kind) : [];
  });
  const byNote = new Map<string, string[]>();
  for (const { reference, runsCode, notes: own } of capabilities)
    for (const note of [...(runsCode ? ["runs code"] : []), ...own])
      byNote.set(note, [...(byNote.get(note) ?? []), reference]);
  const scans = arriving.flatMap(({ scan }) => scan ?? []);
  const { details = [], scan } = scanDetails({
    name,
    verdict: "passed",
    files: scans.reduce((sum, { files }) => sum + files, 0),
    findings: scans.flatMap(({ findings }) => findings).sort((a, b) => compareText(a.rule, b.rule)),
    unscanned: scans.flatMap(({ unscanned }) => unscanned),
  });
  const lines = [...byNote].map(([note, references]) => `${references.join(", ")}: ${note}`);
  return { details: [`takes ${counts.join(", ") || "nothing"}`, ...lines, ...notes, ...details], scan };
}

/** A skill's files come with its layer's move. Its own change has no steps, and reports the scan. */
function diffSkill(
  resolution: SkillResolution,
  names: { key: string; target: string },
  layer: Layer,
  layerChange: string,
): PlanItem | PlanItem[] {
  const { skill, scanned, reviewed, unavailable } = resolution;
  if (unavailable) {
    const summary = `cannot be taken from its source, so ${outcomeOf(resolution)}`;
    return change({ ...names, action: "blocked", summary, details: [unavailable.cause], next: unavailable.next });
  }
  if (reviewed) {
    const blocks = reviewed.capabilities.flatMap((capability) => {
      const outcome = blockOf(resolution, reviewed.commit, capability);
      const { reference } = capability;
      return outcome
        ? change({ key: `${names.key}:${reference}`, target: `${names.target} ${reference}`, ...outcome })
        : [];
    });
    if (!reviewed.isNew) return blocks;
    return [
      change({
        ...names,
        ...arrival(resolution, reviewed.commit, layer, layerChange),
        ...useDetails(skill.name, reviewed),
      }),
      ...blocks,
    ];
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
}

function diffSkills(layer: Layer, layerChange: string, prefix = ""): PlanItem[] {
  return layer.additions.skills.flatMap((resolution) => {
    const { skill, replaced = [] } = resolution;
    const noun = skill.section === "use" ? "use" : "skill";
    const key = `${prefix && `${prefix}:`}${noun}:${skill.name}`;
    const target = `${prefix} ${noun} ${skill.name}`.trim();
    const items = [diffSkill(resolution, { key, target }, layer, layerChange)].flat();
    if (replaced.length === 0) return items;
    const summary = `wopal.local replaces the ${listed(replaced, 10)} of ${skill.keyPath.join(".")}`;
    return [...items, notice(`${key}:replaced`, summary, "To get the shared one, leave yours out.")];
  });
}

export const typeSkills: Resource<OntologySubject> = async ({ ontology, layers }) =>
  [...new Set(layers.values())].flatMap((layer) =>
    diffSkills(layer, layerChangeId(ontology.name, layer.branch), layer.branch),
  );

export const spaceSkills: Resource<SpaceSubject> = async ({ space, layer }) =>
  diffSkills(layer, changeId(groupIds.space(space.name), WORKTREE));

import { clipped, printable, shellWord, shortId } from "../common/text.js";
import type { FoundSkill } from "../operations/skills/find.js";
import type { PresentSkill } from "../operations/skills/list.js";
import type { Finding } from "../skills/scan/inspect.js";
import { blocks, type ScanResult, scanSummary } from "../skills/scan/scan.js";
import { paint } from "./style.js";
import { table } from "./table.js";

const LONGEST_DESCRIPTION = 72;

export function searchResultsText(found: FoundSkill[], column: "installs" | "description", ref?: string): string {
  if (found.length === 0) return "No skill matches.";
  const rows = found.map((skill) => [
    shellWord(skill.reference) + (skill.needsPath ? ` --path ${shellWord(skill.path || ".")}` : ""),
    clipped(String(skill[column] ?? "").replace(/\s+/g, " "), LONGEST_DESCRIPTION),
  ]);
  const download = `wopal skills download SKILL${ref === undefined ? "" : ` --ref ${printable(shellWord(ref))}`}`;
  return `${table(rows, ["SKILL", column.toUpperCase()])}\n\nTo review one: ${download}`;
}

export function skillsText(skills: PresentSkill[], space: string | undefined): string {
  const rows = skills.map(({ name, layer, source, commit, loaded, shadows }) => [
    name,
    loaded ? layer : `${layer} (not loaded)`,
    source && commit ? `${source} at ${shortId(commit)}` : "",
    shadows.join(", "),
  ]);
  const listing = rows.length > 0 ? table(rows, ["SKILL", "LAYER", "SOURCE", "SHADOWS"]) : "There are no skills.";
  return space === undefined ? `${listing}\n\nThis is the base. For a space's skills, add --space NAME.` : listing;
}

function label(finding: Finding): string {
  if (finding.accepted) return paint("dim", "accepted");
  return blocks(finding) ? paint("red", "block") : paint("yellow", "warn");
}

/** Findings by rule, each rule's reason once, then its places. */
function findingLines(findings: Finding[]): string[] {
  const byRule = new Map(findings.map((finding) => [finding.rule, finding]));
  return [...byRule].flatMap(([rule, sample]) => [
    `${label(sample)} ${paint("bold", rule)}: ${sample.reason}`,
    ...findings
      .filter((finding) => finding.rule === rule)
      .map(({ file, line, excerpt }) => `  ${printable(file)}:${line}  ${paint("dim", excerpt)}`),
  ]);
}

export function skillScanText(result: ScanResult, place: string): string {
  const summary =
    result.verdict === "blocked"
      ? `${paint("red", "Blocked")}: ${scanSummary(result)}.`
      : `${paint("green", "Passed")}: ${scanSummary(result)}. A pass does not prove a skill safe: read it before you install it.`;
  return [
    `skill ${paint("bold", printable(result.name))}  ${printable(place)}`,
    ...findingLines(result.findings).map((line) => `  ${line}`),
    "",
    summary,
  ].join("\n");
}

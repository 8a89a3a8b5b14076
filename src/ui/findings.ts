import { plural, printable } from "../common/text.js";
import { blocks, type Finding, type ScanResult } from "../skills/scan/scan.js";
import { paint } from "./style.js";

function label(finding: Finding): string {
  if (finding.accepted) return paint("dim", "accepted");
  return blocks(finding) ? paint("red", "block") : paint("yellow", "warn");
}

/** Findings by rule, each rule's reason once, then its places. */
export function findingLines(findings: Finding[]): string[] {
  const byRule = new Map(findings.map((finding) => [finding.rule, finding]));
  return [...byRule].flatMap(([rule, sample]) => [
    `${label(sample)} ${paint("bold", rule)}: ${sample.reason}`,
    ...findings
      .filter((finding) => finding.rule === rule)
      .map(({ file, line, excerpt }) => `  ${printable(file)}:${line}  ${paint("dim", excerpt)}`),
  ]);
}

/** "1 blocking finding, 2 warnings in 14 files" */
export function scanSummary({ findings, files, unscanned }: ScanResult): string {
  const accepted = findings.filter((finding) => finding.accepted).length;
  const blocking = findings.filter(blocks).length;
  const counts = [plural(blocking, "blocking finding"), plural(findings.length - blocking - accepted, "warning")];
  if (accepted > 0) counts.push(`${accepted} accepted`);
  return `${counts.join(", ")} in ${plural(files, "file")}${unscanned.length > 0 ? ` (${unscanned.length} unscanned)` : ""}`;
}

export function scanText(result: ScanResult, place: string): string {
  const verdict =
    result.verdict === "blocked"
      ? `${paint("red", "Blocked")}: ${scanSummary(result)}.`
      : `${paint("green", "Passed")}: ${scanSummary(result)}. A pass does not prove a skill safe: read it before you install it.`;
  return [
    `skill ${paint("bold", printable(result.name))}  ${printable(place)}`,
    ...findingLines(result.findings).map((line) => `  ${line}`),
    "",
    verdict,
  ].join("\n");
}

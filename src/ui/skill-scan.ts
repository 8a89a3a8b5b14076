import { printable } from "../common/text.js";
import type { Finding } from "../skills/scan/inspect.js";
import { blocks, type ScanResult, scanSummary } from "../skills/scan/scan.js";
import { paint } from "./style.js";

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

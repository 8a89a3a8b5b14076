import { WopalError } from "../../common/errors.js";
import { compareText, didYouMean } from "../../common/text.js";
import type { RuleId, Severity } from "./rules.js";

/** `path` starts at the skill's folder and has forward slashes. */
export type SkillFile = { path: string } & (
  | { kind: "file"; content: Buffer; executable: boolean }
  | { kind: "link"; target: string }
  | { kind: "unreadable"; reason: string }
);

export interface Finding {
  rule: RuleId;
  severity: Severity;
  file: string;
  /** 1 for a finding about a whole file. */
  line: number;
  /** One short line, with secrets masked and control characters escaped. */
  excerpt: string;
  reason: string;
  /** Whether `accept` waives the rule. */
  accepted: boolean;
}

export interface ScanResult {
  name: string;
  verdict: "passed" | "blocked";
  /** How many files and links the skill has. */
  files: number;
  /** The blocking ones first, then by file and line. */
  findings: Finding[];
  /** Each of these is also a finding of the blocking rule `unscanned`. */
  unscanned: { file: string; reason: string }[];
}

export function blocks({ severity, accepted }: Finding): boolean {
  return severity === "block" && !accepted;
}

/** Scans a skill's files. It reads no disk, uses no network and runs nothing. `accept` names the rules to waive. */
export async function scanSkill(name: string, files: SkillFile[], accept: string[] = []): Promise<ScanResult> {
  const [{ RULES }, { inspectSkill }] = await Promise.all([import("./rules.js"), import("./inspect.js")]);
  checkRuleNames(name, accept, Object.keys(RULES));

  const findings = (await inspectSkill(name, files)).map(({ rule, file, line, excerpt }): Finding => {
    const { severity, reason } = RULES[rule];
    return { rule, severity, file, line, excerpt, reason, accepted: accept.includes(rule) };
  });
  findings.sort((a, b) => Number(blocks(b)) - Number(blocks(a)) || compareText(a.file, b.file) || a.line - b.line);
  return {
    name,
    verdict: findings.some(blocks) ? "blocked" : "passed",
    files: files.length,
    findings,
    unscanned: findings.flatMap(({ rule, file, excerpt }) => (rule === "unscanned" ? { file, reason: excerpt } : [])),
  };
}

function checkRuleNames(skill: string, accept: string[], rules: string[]): void {
  const problems = accept
    .filter((rule) => !rules.includes(rule))
    .map((rule) => ({
      place: `skill ${skill}`,
      cause: `accept names "${rule}", which is not a scan rule`,
      next: didYouMean(rule, rules, "The rules are"),
    }));
  if (problems.length > 0) throw new WopalError("UNKNOWN_SCAN_RULE", problems);
}

import { type Problem, WopalError } from "../../common/errors.js";
import { compareText, didYouMean, plural } from "../../common/text.js";
import type { DeclaredSkill, Manifest } from "../../manifest/model.js";
import { isUnsafePath } from "../contents.js";
import type { SkillFile } from "./folder.js";
import type { Finding } from "./inspect.js";
import type { RuleId } from "./rules.js";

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

export function blockingRules({ findings }: ScanResult): RuleId[] {
  return [...new Set(findings.filter(blocks).map(({ rule }) => rule))];
}

/** Scans a skill's files. It reads no disk, uses no network and runs nothing. `accept` names the rules to waive. */
export async function scanSkill(name: string, files: SkillFile[], accept: string[] = []): Promise<ScanResult> {
  const [{ RULES }, { inspectSkill }] = await Promise.all([import("./rules.js"), import("./inspect.js")]);
  const unknown = await unknownRules(accept, () => `skill ${name}`);
  if (unknown.length > 0) throw new WopalError("UNKNOWN_SCAN_RULE", unknown);

  const findings = inspectSkill(name, files).map(({ rule, file, line, excerpt }): Finding => {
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

/** A problem for each entry of an `accept` list that names no rule. */
async function unknownRules(accept: string[], placeOf: (index: number) => string): Promise<Problem[]> {
  const rules = Object.keys((await import("./rules.js")).RULES);
  return accept.flatMap((rule, index) => {
    if (rules.includes(rule)) return [];
    const cause = `accept names "${rule}", which is not a scan rule`;
    return { place: placeOf(index), cause, next: didYouMean(rule, rules, "The rules are") };
  });
}

/** "1 blocking finding, 2 warnings in 14 files" */
export function scanSummary({ findings, files, unscanned }: ScanResult): string {
  const accepted = findings.filter((finding) => finding.accepted).length;
  const blocking = findings.filter(blocks).length;
  const counts = [plural(blocking, "blocking finding"), plural(findings.length - blocking - accepted, "warning")];
  if (accepted > 0) counts.push(`${accepted} accepted`);
  return `${counts.join(", ")} in ${plural(files, "file")}${unscanned.length > 0 ? ` (${unscanned.length} unscanned)` : ""}`;
}

/** Refuses to write a skill as plain files where one could lead out of its folder. No waiver applies. */
export function checkContained(place: string, files: { path: string }[], { findings }: ScanResult): void {
  const unsafe =
    findings.find(({ rule }) => rule === "escaping-link")?.file ?? files.find(({ path }) => isUnsafePath(path))?.path;
  if (unsafe === undefined) return;
  throw new WopalError("SKILL_UNSAFE_PATH", {
    place,
    cause: `"${unsafe}" could lead out of the skill's folder or into a .git, so nothing was written`,
    next: "Take it out of the skill, or ask its author to.",
  });
}

/** The scan rules in an `accept`. That of an entry of `use` may also name capabilities. */
export function waivedRules({ section, accept }: DeclaredSkill): string[] {
  return accept.filter((item) => section === "skills" || !item.includes(":"));
}

/** Refuses every `accept` entry of these skills that names no rule, each at its place in the manifest. */
export async function checkAccepted(manifest: Manifest, skills: DeclaredSkill[]): Promise<void> {
  const problems = skills
    .filter(({ accept }) => accept.length > 0)
    .map((skill) => {
      const rules = waivedRules(skill);
      return unknownRules(rules, (index) =>
        manifest.placeOf(...skill.keyPath, "accept", `${skill.accept.indexOf(rules[index] ?? "")}`),
      );
    });
  const all = (await Promise.all(problems)).flat();
  if (all.length > 0) throw new WopalError("UNKNOWN_SCAN_RULE", all);
}

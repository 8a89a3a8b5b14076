import { isAbsolute, join, normalize, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Log, ReportingDescriptor, Result } from "sarif";
import { version } from "../../../package.json";
import { RULES } from "./rules.js";
import type { ScanResult } from "./scan.js";

const LEVELS = { block: "error", warn: "warning" } as const;

/** A scan as SARIF 2.1.0. Code scanning wants `folder`, the skill's, relative to the repository's root. */
export function toSarif({ findings }: ScanResult, folder: string): Log {
  const rules = Object.entries(RULES).map(([id, { severity, reason }]) => ({
    id,
    shortDescription: { text: reason },
    // GitHub requires these two, which SARIF leaves optional.
    fullDescription: { text: reason },
    help: { text: `${reason} If you have read the skill and trust it, add ${id} to its \`accept\` list.` },
    defaultConfiguration: { level: LEVELS[severity] },
  }));
  const results = findings.map(({ rule, severity, file, line, excerpt, reason, accepted }) => {
    const text = `${reason} Found: ${excerpt}`;
    return sarifResult({ rule, level: LEVELS[severity], path: join(folder, file), line, text, accepted });
  });
  return sarifLog(rules, results);
}

export function sarifLog(rules: ReportingDescriptor[], results: Result[]): Log {
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "wopal", version, rules } }, results }],
  };
}

interface PlainResult {
  rule: string;
  level: Result.level;
  path: string;
  line: number;
  text: string;
  accepted: boolean;
}

export function sarifResult({ rule, level, path, line, text, accepted }: PlainResult): Result {
  const uri = isAbsolute(path)
    ? pathToFileURL(path).href
    : normalize(path).split(sep).map(encodeURIComponent).join("/");
  return {
    ruleId: rule,
    level,
    // In a SARIF message, brackets make a link and braces a placeholder.
    message: { text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line } } }],
    suppressions: accepted ? [{ kind: "external" }] : [],
  };
}

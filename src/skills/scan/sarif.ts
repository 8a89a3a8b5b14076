import { isAbsolute, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Log, Result } from "sarif";
import { version } from "../../../package.json";
import type { Finding } from "./inspect.js";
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
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "wopal", version, rules } },
        results: findings.map((found) => resultOf(found, folder)),
      },
    ],
  };
}

function resultOf({ rule, severity, file, line, excerpt, reason, accepted }: Finding, folder: string): Result {
  const path = join(folder, file);
  const uri = isAbsolute(path) ? pathToFileURL(path).href : path.split(sep).map(encodeURIComponent).join("/");
  // In a SARIF message, brackets make a link and braces a placeholder.
  const quoted = excerpt.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&");
  return {
    ruleId: rule,
    level: LEVELS[severity],
    message: { text: `${reason} Found: ${quoted}` },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line } } }],
    suppressions: accepted ? [{ kind: "external" }] : [],
  };
}

import type { Log } from "sarif";
import { sarifLog, sarifResult } from "../../skills/scan/sarif.js";
import { RULE_DESCRIPTIONS } from "./findings.js";
import type { Validation } from "./validate.js";

/** A validation as SARIF 2.1.0. A location has no branch, so the message starts with it. */
export function validationSarif({ findings }: Validation): Log {
  const rules = Object.entries(RULE_DESCRIPTIONS).map(([id, text]) => ({
    id,
    shortDescription: { text },
    fullDescription: { text },
    help: { text: `${text} If a finding is mistaken, pass --accept ${id}:PATH.` },
  }));
  const results = findings.map(({ rule, severity, file, line, message, branch, types, accepted }) => ({
    ...sarifResult({ rule, level: severity, path: file, line, text: `${branch}: ${message}`, accepted }),
    properties: { branch, types },
  }));
  return sarifLog(rules, results);
}

import { findNodeAtLocation, type JSONPath, type ParseError, parseTree } from "jsonc-parser";
import { isNode, parseDocument, type Scalar, visit } from "yaml";
import { RULES, type RuleId } from "../../skills/scan/rules.js";
import { lineNumberAt } from "../../structure/text.js";

/** What `ontology validate` checks besides the scan of each skill. */
const OWN_RULES = {
  settings: "The engine's settings must parse, and have the right shape.",
  "front-matter": "An agent must be able to read the front matter of each capability.",
  template: "A new space must be able to get its files from the skeleton and its templates.",
  archetype: "An archetype must parse, and each of its items must match something.",
  reference: "A file or agent that is named must exist.",
  name: "A name must be valid, and belong to one thing.",
  server: "An MCP server must have a valid name, and a command or an address.",
  "private-file": "A file that belongs to one machine must not be published.",
  "conflict-marker": "A merge must be finished before it is published.",
};

export type Rule = keyof typeof OWN_RULES | RuleId;

export const RULE_DESCRIPTIONS = {
  ...Object.fromEntries(Object.entries(RULES).map(([id, { reason }]) => [id, reason])),
  ...OWN_RULES,
} as Record<Rule, string>;

/** Something wrong in one file. */
export interface Fault {
  rule: Rule;
  severity: "error" | "warning";
  /** From the repository's root. */
  file: string;
  /** 1 for a fault of the whole file. */
  line: number;
  message: string;
}

export interface Finding extends Fault {
  /** The branch on which to correct the file. */
  branch: string;
  /** The types whose users get it. `common` is main. */
  types: string[];
  accepted: boolean;
}

export function error(rule: Rule, file: string, line: number, message: string): Fault {
  return { rule, severity: "error", file, line, message };
}

export function warning(rule: Rule, file: string, line: number, message: string): Fault {
  return { rule, severity: "warning", file, line, message };
}

/** Adds the "Did you mean" of an advice. Its list of names differs between types, and would split one finding into many. */
export function withSuggestion(cause: string, advice = ""): string {
  const suggestion = /^Did you mean .*?\?/.exec(advice)?.[0];
  return suggestion ? `${cause}. ${suggestion}` : cause;
}

/** The line of the first syntax error; else of the value at a path, or of the nearest value above it. */
export function jsonLine(text: string, path: JSONPath, { isStrict = false } = {}): number {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: !isStrict, disallowComments: isStrict });
  const nodes = path.map((_, index) => root && findNodeAtLocation(root, path.slice(0, index + 1)));
  return lineNumberAt(text, errors[0]?.offset ?? nodes.findLast(Boolean)?.offset ?? 0);
}

/**
 * The line of a YAML text that an error's cause is about: the key with which the cause starts, the first syntax
 * error, the value at the cause's JSON pointer, or the scalar that it quotes or that ends a path in it.
 */
export function yamlLine(text: string, cause: string): number {
  const document = parseDocument(text);
  const pointer = /^\/(\S+)/.exec(cause)?.[1];
  const pointed = pointer && document.getIn(pointer.split("/"), true);
  const scalars: Scalar[] = [];
  visit(document, { Scalar: (_, scalar) => void scalars.push(scalar) });
  const words = cause.split(" ");
  const key = scalars.find(({ value }) => words[0] === value);
  const named =
    scalars.find(({ value }) => cause.includes(`"${value}"`)) ??
    scalars.find(({ value }) => words.some((word) => word.endsWith(`/${value}`)));
  const node = isNode(pointed) ? pointed : named;
  return lineNumberAt(text, key?.range?.[0] ?? document.errors[0]?.pos[0] ?? node?.range?.[0] ?? 0);
}

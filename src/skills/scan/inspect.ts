import { readFrontMatter, SKILL_FILE } from "../../capabilities/front-matter.js";
import { messageOf } from "../../common/errors.js";
import { findCredentials } from "../../common/secrets.js";
import { isText } from "../../common/text.js";
import { decoded } from "../../host/large-files.js";
import { excerptAt, maskSecrets, safeExcerpt } from "./excerpt.js";
import type { SkillFile } from "./folder.js";
import { describeHidden, hiddenCharacters } from "./hidden.js";
import { linkResolver } from "./links.js";
import { matchesOf, occurrences } from "./match.js";
import { RULES, type Rule, type RuleId, type Severity } from "./rules.js";
import { lineCounter, statementsOf } from "./statements.js";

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

type Hit = Pick<Finding, "rule" | "file" | "line" | "excerpt">;

/** More hits of one rule in one file tell the reader nothing new. */
const MAX_HITS = 10;
const EVERY_RULE = Object.entries(RULES) as [RuleId, Rule][];

/** Names under which a file is read by an agent or run by an interpreter. */
const TEXT_NAME =
  /\.(?:mdx?|markdown|txt|rst|html?|jsonc?|ya?ml|toml|(?:ba|z|k|fi)?sh|command|pyw?|[cm]?[jt]sx?|ps[dm]?1|bat|cmd|vbs|rb|pl|php|lua)$/i;
/** Python obeys such a comment, and in UTF-7 or an escape codec harmless-looking ASCII is other code. */
const PYTHON_CODING = /^(?:.*\r?\n)?[ \t\f]*#.*?coding[:=][ \t]*(?!utf[-_]?8|(?:us-)?ascii|latin|iso-8859)([\w.-]+)/i;

/** Applies every rule to a skill. */
export function inspectSkill(name: string, files: SkillFile[]): Hit[] {
  const resolve = linkResolver(files);
  const skillFile = files.find(({ path }) => path === resolve(SKILL_FILE));
  const hits = inspectFrontMatter(name, skillFile);
  for (const file of files) {
    hits.push(...inspectName(file.path));
    if (file.kind === "unreadable") hits.push(hitFor("unscanned", file.path, file.reason));
    if (file.kind === "link" && resolve(file.path) === undefined) {
      hits.push(hitFor("escaping-link", file.path, `links to ${file.target}`));
    }
    if (file.kind === "file") {
      try {
        hits.push(...inspectContent(file, file === skillFile || TEXT_NAME.test(file.path)));
      } catch (error) {
        hits.push(hitFor("unscanned", file.path, messageOf(error)));
      }
    }
  }
  return hits;
}

function hitFor(rule: RuleId, file: string, message: string, line = 1): Hit {
  return { rule, file, line, excerpt: safeExcerpt(message) };
}

function inspectFrontMatter(name: string, skillFile: SkillFile | undefined): Hit[] {
  const problems =
    skillFile?.kind === "file"
      ? readFrontMatter(decoded(skillFile.content), name).problems
      : [`there is no readable ${SKILL_FILE}`];
  return problems.map((problem) => hitFor("front-matter", SKILL_FILE, problem));
}

function inspectName(path: string): Hit[] {
  const hits = inspectCharacters(path, path, "characters");
  const byPath = EVERY_RULE.filter(([, { paths }]) => paths?.test(path)).map(([rule]) =>
    hitFor(rule, path, "by its name"),
  );
  return [...hits.map((hit) => ({ ...hit, line: 1, excerpt: `in the file's name: ${hit.excerpt}` })), ...byPath];
}

/** A file that is not UTF-8 still goes through the rules, for whatever text is legible in it. */
function inspectContent(file: SkillFile & { kind: "file" }, namedAsText: boolean): Hit[] {
  const { path, content, executable } = file;
  const text = decoded(content);
  const isLegible = isText(content);
  const isScript = text.startsWith("#!");
  const coding = (isScript || /\.pyw?$/i.test(path)) && PYTHON_CODING.exec(text)?.[1];

  const hits = [
    ...inspectCharacters(path, text, isLegible ? "characters" : "charactersInBinaries"),
    ...inspectStatements(path, text),
  ];
  if (!isLegible && (namedAsText || isScript)) hits.push(hitFor("unscanned", path, "it is not UTF-8 text"));
  else if (!isLegible) hits.push(hitFor("binary", path, `${content.length} bytes${executable ? ", executable" : ""}`));
  else if (coding) hits.push(hitFor("unscanned", path, `it declares the encoding ${coding}`));
  return hits;
}

function inspectCharacters(file: string, text: string, key: "characters" | "charactersInBinaries"): Hit[] {
  const hidden = hiddenCharacters(text);
  return EVERY_RULE.flatMap(([rule, { [key]: pattern }]) => {
    const lineAt = lineCounter({ text: hidden, joins: [] });
    const found = pattern ? firstOf(occurrences(hidden, pattern)) : [];
    return found.map((match) => hitFor(rule, file, describeHidden(match[0]), lineAt(match.index)));
  });
}

function inspectStatements(file: string, source: string): Hit[] {
  const statements = statementsOf(source);
  const { text } = statements;
  const secrets = findCredentials(file, text);
  let masked: string | undefined;

  const hitsAt = (rule: RuleId, offsets: number[]): Hit[] => {
    const lineAt = lineCounter(statements);
    const byLine = new Map(offsets.sort((a, b) => a - b).map((offset) => [lineAt(offset), offset]));
    return firstOf(byLine).map(([line, offset]) => {
      masked ??= maskSecrets(text, secrets);
      return { rule, file, line, excerpt: excerptAt(masked, offset) };
    });
  };
  const credentials = secrets.flatMap(({ start, isPlaceholder }) => (isPlaceholder ? [] : start));
  return [
    ...hitsAt("credential", credentials),
    ...EVERY_RULE.flatMap(([rule, { patterns = [] }]) => {
      const offsets = patterns.flatMap((pattern) => firstOf(matchesOf(text, pattern)));
      return hitsAt(rule, offsets);
    }),
  ];
}

function firstOf<Item>(items: Iterable<Item>): Item[] {
  const first: Item[] = [];
  for (const item of items) if (first.push(item) === MAX_HITS) break;
  return first;
}

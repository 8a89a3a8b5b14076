import { isMap, parseDocument, type YAMLMap } from "yaml";
import { hasCode, messageOf } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import { lineBreakOf, withoutCredentials } from "../common/text.js";
import { isPlain, setYaml } from "../common/yaml.js";
import { WORKTREE } from "../home/layout.js";
import { findFrontMatter, invalid, lineNumberAt, replaceRange } from "./text.js";

export interface DeclaredKeys {
  space: string;
  ontologyName: string;
  /** `<ONTOLOGY_REPO>@<branch>` */
  worktreeRepo: string;
  repos: Record<string, { url: string }>;
  /** Once declared, and no longer: they leave the front matter. */
  formerRepos: string[];
}

interface FrontMatter {
  /** The file up to the closing `---`, so that the parser's offsets are the file's. */
  source: string;
  root: YAMLMap.Parsed;
  data: unknown;
}

/** A key path, and its value; with no value, the key must not be there. */
type Setting = [keys: string[], value?: string];

const FORMAT_VERSION = 1;
const PLACEHOLDER = "wopalPlaceholder";
const REPAIR = "Correct the front matter of STRUCTURE.md, or move the file away to have a new one written.";

function parse(source: string): FrontMatter | { fault: string } {
  const document = parseDocument(source, { prettyErrors: false, logLevel: "silent" });
  const at = (offset: number): string => `line ${lineNumberAt(source, Math.min(offset, source.length - 1))}`;
  const [error] = document.errors;
  if (error) return { fault: `${at(error.pos[0])}: the front matter is not valid YAML (${error.message})` };
  const root = document.contents;
  if (!isMap(root)) return { fault: `${at(root?.range[0] ?? 0)}: the front matter is not a map of keys to values` };
  try {
    return { source, root, data: document.toJS() };
  } catch (error) {
    return { fault: `${at(root.range[0])}: the front matter cannot be read (${messageOf(error)})` };
  }
}

function valueAt(data: unknown, keys: string[]): unknown {
  return keys.reduce((map, key) => (Object.hasOwn(Object(map), key) ? Object(map)[key] : undefined), data);
}

function settingsFor(
  { space, ontologyName, worktreeRepo, repos, formerRepos }: DeclaredKeys,
  data: unknown,
): Setting[] {
  const project = ["ontology-worktree", "project"];
  // The format makes `project` optional, so its absence is not drift.
  const namesProject = valueAt(data, project) !== undefined;
  return [
    [["space"], space],
    ...(namesProject ? [[project, ontologyName] satisfies Setting] : []),
    [["ontology-worktree", "path"], WORKTREE],
    [["ontology-worktree", "repo"], worktreeRepo],
    ...Object.entries(repos).map(([path, { url }]): Setting => [["repos", path, "url"], withoutCredentials(url)]),
    ...formerRepos.filter((path) => !Object.hasOwn(repos, path)).map((path): Setting => [["repos", path]]),
  ];
}

/** YAML that is too unusual to edit is refused, as is a list or map of the user's where a text belongs. */
function withSetting(current: FrontMatter, [keys, value]: Setting): FrontMatter {
  const old = valueAt(current.data, keys);
  if (old === value) return current;
  const { source, root } = current;
  const [top = ""] = keys;
  const losesItems = value !== undefined && old instanceof Object && Object.keys(old).length > 0;
  try {
    const edited = losesItems ? undefined : parse(setYaml(source, keys, value, { inline: true }));
    if (edited && "data" in edited) return edited;
  } catch (error) {
    if (!hasCode(error, "YAML_NOT_EDITABLE")) throw error;
  }
  const line = lineNumberAt(source, (root.items.find(({ key }) => String(key) === top)?.key ?? root).range[0]);
  throw invalid(
    `line ${line}: wopal cannot update ${keys.join(".")} in the way that "${top}" is written`,
    `Remove "${top}" from the front matter of STRUCTURE.md: wopal then writes it anew.`,
  );
}

/** Splits a file before the line that closes its front matter, and supplies one where it is missing or blank. */
function split(text: string): [head: string, rest: string] {
  const lineBreak = lineBreakOf(text);
  const version = `version: ${FORMAT_VERSION}${lineBreak}`;
  const found = findFrontMatter(text);
  if (!found) {
    const start = text.startsWith("\uFEFF") ? 1 : 0;
    return split(replaceRange(text, start, start, `---${lineBreak}${version}---${lineBreak}${lineBreak}`));
  }
  const { start, end } = found;
  if (end === undefined) {
    throw invalid(`line ${lineNumberAt(text, start - 1)}: the front matter has no closing "---" line`, REPAIR);
  }
  const blank = !/^[ \t]*[^\s#]/m.test(text.slice(start, end));
  return [text.slice(0, end) + (blank ? version : ""), text.slice(end)];
}

function isLaterFormat(data: unknown): boolean {
  return Number(valueAt(data, ["version"])) > FORMAT_VERSION;
}

const parseOnce = memoized(parse);

/** What a file says of its worktree. A front matter that does not parse says nothing. */
export function namedWorktree(text: string): { repo?: string; project?: string } {
  const frontMatter = parse(text.slice(0, findFrontMatter(text)?.end ?? 0));
  const [repo, project] = ["repo", "project"].map((key) => {
    const value = "data" in frontMatter && valueAt(frontMatter.data, ["ontology-worktree", key]);
    return typeof value === "string" ? value : undefined;
  });
  return { repo, project };
}

/**
 * Parsing is most of the cost of a plan over many spaces, whose front matters mostly differ in two values alone.
 * Plain scalars all parse alike, so with placeholders for those two values the spaces share one cached parse.
 */
function isKnownCurrent(head: string, declared: DeclaredKeys): boolean {
  const { space, worktreeRepo } = declared;
  if (!isPlain(space) || !isPlain(worktreeRepo) || head.includes(PLACEHOLDER)) return false;
  const shared = parseOnce(
    head.replace(worktreeRepo, `${PLACEHOLDER}Repo`).replace(`space: ${space}`, `space: ${PLACEHOLDER}`),
  );
  if ("fault" in shared || isLaterFormat(shared.data)) return false;
  const settings = settingsFor({ ...declared, space: PLACEHOLDER, worktreeRepo: `${PLACEHOLDER}Repo` }, shared.data);
  return settings.every(([keys, value]) => valueAt(shared.data, keys) === value);
}

export function reconcileFrontMatter(text: string, declared: DeclaredKeys): string {
  const [head, rest] = split(text);
  if (isKnownCurrent(head, declared)) return text;
  const frontMatter = parse(head);
  if ("fault" in frontMatter) throw invalid(frontMatter.fault, REPAIR);
  if (isLaterFormat(frontMatter.data)) {
    const line = lineNumberAt(head, head.search(/^[ "']*version/m));
    throw invalid(
      `line ${line}: the file's version is later than ${FORMAT_VERSION}, which this wopal writes`,
      "Upgrade wopal.",
    );
  }
  return settingsFor(declared, frontMatter.data).reduce(withSetting, frontMatter).source + rest;
}

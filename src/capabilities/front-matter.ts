import { parse } from "yaml";
import { messageOf } from "../common/errors.js";

export const SKILL_FILE = "SKILL.md";

/** Parsing YAML takes more than linear time, so only this much is parsed. */
const MAX_LENGTH = 16_384;
const MAX_DESCRIPTION = 1024;

const BEFORE_KEY = /(?<=\n)(?=[\w"'])/;

type Fields = Record<string, unknown>;

export interface Markdown {
  text: string;
  frontMatter: Fields;
  /** The text after the front matter. */
  body: string;
  /** Why the file or its front matter cannot be read. `frontMatter` then has only the keys that could. */
  error?: string;
  /** Why the front matter is not valid YAML. Without an `error`, it was read all the same. */
  yamlError?: string;
}

function parseFields(yaml: string): Fields | string {
  try {
    const fields: unknown = parse(yaml, { logLevel: "error", prettyErrors: false }) ?? {};
    return typeof fields === "object" && !Array.isArray(fields) ? (fields as Fields) : "it is not a map of keys";
  } catch (error) {
    return messageOf(error);
  }
}

/** One top-level key. Agents take a value that starts on the key's line as text when it is not valid YAML. */
function parseKey(yaml: string): Fields | undefined {
  const fields = parseFields(yaml);
  if (typeof fields !== "string") return fields;
  const [, key, value] = /^([\w-]+):[ \t]+([^\s#].*)$/s.exec(yaml) ?? [];
  const lines = value?.split("\n").map((line) => line.trim());
  return key && lines ? { [key]: lines.join(" ").trim() } : undefined;
}

/** Splits Markdown into its front matter and its body. */
export function parseMarkdown(text: string): Markdown {
  const plain = { text, frontMatter: {}, body: text };
  const start = /^---[ \t]*\r?(?=\n)/.exec(text)?.[0].length;
  if (start === undefined) return plain;
  const end = /\n---[ \t]*(?:\r?\n|$)/.exec(text);
  if (!end) return { ...plain, error: "the front matter is not closed by ---" };

  const [yaml, body] = [text.slice(start, end.index + 1), text.slice(end.index + end[0].length)];
  const keys = yaml.split(BEFORE_KEY);
  if (yaml.length > MAX_LENGTH) {
    // The name is still read, so that padding cannot hide a clash of names.
    const name = keys.find((key) => key.startsWith("name:"))?.slice(0, MAX_LENGTH) ?? "";
    return { text, frontMatter: parseKey(name) ?? {}, body, error: "the front matter is longer than 16 KB" };
  }
  const fields = parseFields(yaml);
  if (typeof fields !== "string") return { text, frontMatter: fields, body };
  const parsed = keys.map(parseKey);
  const yamlError = `the front matter is not valid YAML: ${fields}`;
  const frontMatter = Object.fromEntries(parsed.flatMap((key) => Object.entries(key ?? {})));
  return { text, frontMatter, body, yamlError, error: parsed.includes(undefined) ? yamlError : undefined };
}

/** Markdown without these keys of its front matter; every other byte stays. Undefined if an agent might still find one. */
export function withoutKeys(text: string, keys: string[]): string | undefined {
  const { body, error } = parseMarkdown(text);
  const [, head = "", fence = ""] = /^(.*\n)(---\s*)$/s.exec(text.slice(0, text.length - body.length)) ?? [];
  const hasKey = (fields: Fields = {}): boolean => keys.some((key) => key in fields);
  const isDropped = (part: string): boolean => keys.some((key) => new RegExp(`^["']?${key}["']?\\s*:`).test(part));
  const kept = head
    .split(BEFORE_KEY)
    .filter((part) => !isDropped(part))
    .join("");
  const result = kept + fence + body;
  const { frontMatter, yamlError } = parseMarkdown(result);
  const isUnclear = (error ?? yamlError) !== undefined || "<<" in frontMatter;
  return hasKey(frontMatter) || (isUnclear && keys.some((key) => new RegExp(`${key}["']?\\s*:`).test(kept || text)))
    ? undefined
    : result;
}

export function textField(frontMatter: Fields, key: string): string | undefined {
  const value = frontMatter[key];
  return (typeof value === "string" && value.trim()) || undefined;
}

interface SkillFrontMatter {
  name?: string;
  description?: string;
  /** How it departs from the skill format. Published skills often do, so these are only warnings. */
  problems: string[];
}

/** Reads and checks the front matter of the `SKILL.md` in the folder `folderName`. */
export function readFrontMatter(text: string, folderName: string): SkillFrontMatter {
  const { frontMatter, body, error, yamlError } = parseMarkdown(text);
  const [name, description] = [textField(frontMatter, "name"), textField(frontMatter, "description")];
  if (error || body === text) return { name, description, problems: [error ?? "there is no front matter"] };
  const problems = [yamlError, nameProblem(name, folderName), descriptionProblem(description)];
  return { name, description, problems: problems.filter((problem) => problem !== undefined) };
}

function nameProblem(name: string | undefined, folderName: string): string | undefined {
  if (name === undefined) return "name is missing, or is not text";
  if (!/^[a-z0-9-]{1,64}$/.test(name)) return `name "${name}" is not 1 to 64 of a-z, 0-9 and -`;
  return name === folderName ? undefined : `name "${name}" is not the folder's name, "${folderName}"`;
}

function descriptionProblem(description: string | undefined): string | undefined {
  if (description === undefined) return "description is missing, or is not text";
  const { length } = [...description];
  return length > MAX_DESCRIPTION ? `description has ${length} characters, more than ${MAX_DESCRIPTION}` : undefined;
}

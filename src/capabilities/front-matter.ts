import { parse } from "yaml";
import { messageOf } from "../common/errors.js";

export const SKILL_FILE = "SKILL.md";

/** Parsing YAML takes more than linear time, so only this much is parsed. */
const MAX_LENGTH = 16_384;
const MAX_DESCRIPTION = 1024;

interface FrontMatter {
  name?: string;
  description?: string;
  /** How it bends the format. Published skills often do, so none of this is an error. */
  problems: string[];
}

/** Reads the front matter of the `SKILL.md` in the folder `folderName`. */
export function readFrontMatter(text: string, folderName: string): FrontMatter {
  if (!/^---[ \t]*\r?\n/.test(text)) return { problems: ["there is no front matter"] };
  const end = text.slice(0, MAX_LENGTH).search(/\n---[ \t]*(?:\r?\n|$)/);
  if (end < 0) return { problems: ["the front matter is not closed by --- within 16 KB"] };

  let fields: Record<string, unknown> | null;
  try {
    fields = parse(text.slice(0, end + 1), { logLevel: "error", prettyErrors: false });
  } catch (error) {
    return { problems: [`the front matter is not valid YAML: ${messageOf(error)}`] };
  }
  const name = textOf(fields?.name);
  const description = textOf(fields?.description);
  const problems = [nameProblem(name, folderName), descriptionProblem(description)];
  return { name, description, problems: problems.filter((problem) => problem !== undefined) };
}

function textOf(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim()) || undefined;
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

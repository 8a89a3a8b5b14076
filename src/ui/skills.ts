import { clipped, printable, shellWord, shortId } from "../common/text.js";
import type { PresentSkill } from "../operations/skills/list.js";
import { table } from "./table.js";

const LONGEST_DESCRIPTION = 72;

interface FoundSkill {
  reference: string;
  installs?: number;
  description?: string;
}

export function foundText(found: FoundSkill[], column: "installs" | "description", ref?: string): string {
  if (found.length === 0) return "No skill matches.";
  const rows = found.map((skill) => [
    skill.reference,
    clipped(String(skill[column] ?? "").replace(/\s+/g, " "), LONGEST_DESCRIPTION),
  ]);
  const download = `wopal skills download SKILL${ref === undefined ? "" : ` --ref ${printable(shellWord(ref))}`}`;
  return `${table(rows, ["SKILL", column.toUpperCase()])}\n\nTo review one: ${download}`;
}

export function skillsText(skills: PresentSkill[], space: string | undefined): string {
  const rows = skills.map(({ name, layer, source, commit, loaded, shadows }) => [
    name,
    loaded ? layer : `${layer} (not loaded)`,
    source && commit ? `${source} at ${shortId(commit)}` : "",
    shadows.join(", "),
  ]);
  const listing = rows.length > 0 ? table(rows, ["SKILL", "LAYER", "SOURCE", "SHADOWS"]) : "There are no skills.";
  return space === undefined ? `${listing}\n\nThis is the base. For a space's skills, add --space NAME.` : listing;
}

import { posix } from "node:path";
import { textField } from "../capabilities/front-matter.js";
import { clashingSkills } from "../capabilities/installed.js";
import type { Capability } from "../capabilities/load.js";
import { WORKTREE } from "../home/layout.js";
import { wayToRoot } from "./context.js";
import { itemOf, lacking, lost, ofKind, type Part } from "./output.js";
import type { TargetInput } from "./target.js";
import { slug } from "./text.js";

export function skillName({ name, frontMatter }: Capability): string {
  return slug(textField(frontMatter, "name") ?? posix.basename(name));
}

/** A link for each skill, directly in `folder`, which is two levels deep. `reasonAgainst` can leave one out. */
export function skillLinks(
  input: TargetInput,
  folder: string,
  reasonAgainst: (skill: Capability) => Part | undefined = () => undefined,
): Part[] {
  const skills = ofKind(input, "skill");
  const clashes = clashingSkills({ skill: new Map(skills.map((skill) => [skill.name, skill])) });
  const layer = posix.join("../..", wayToRoot(input), WORKTREE);
  return skills.map((skill) => {
    const clash = clashes.get(skill.name);
    if (clash)
      return lost(skill, `the skills ${clash.duplicate} and ${clash.owner} are both named "${clash.name}": rename one`);
    const [path, link] = [`${folder}/${skillName(skill)}`, `${layer}/${skill.path}`];
    return reasonAgainst(skill) ?? { files: [{ path, policy: "managed", link, items: [itemOf(skill)] }] };
  });
}

/**
 * The links that all but Claude Code read. Copilot and OpenCode read Claude Code's too, and keep one skill of each name.
 * Only Gemini needs a link to a skill that lies inside another.
 */
export function sharedSkills(input: TargetInput, title: string): Part[] {
  const skills = ofKind(input, "skill");
  return skillLinks(input, ".agents/skills", (skill) => {
    if (!textField(skill.frontMatter, "name") || !textField(skill.frontMatter, "description"))
      return lost(skill, `${title} needs a name and a description in the front matter of a skill`);
    const isInner = skills.some(({ path }) => skill.path.startsWith(`${path}/`));
    return isInner && !input.targets.includes("gemini") ? { native: [itemOf(skill)] } : undefined;
  });
}

/** Codex and Gemini come with a `skill-creator`. */
export function builtInSkill(input: TargetInput, reason: string): Part {
  return {
    losses: ofKind(input, "skill").flatMap((skill) => lacking(skill, skillName(skill) === "skill-creator" && reason)),
  };
}

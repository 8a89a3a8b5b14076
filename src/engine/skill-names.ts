import { posix } from "node:path";
import { readFrontMatter } from "../capabilities/front-matter.js";
import type { Capabilities } from "../capabilities/installed.js";
import { ancestorsOf } from "../common/paths.js";
import { compareText } from "../common/text.js";
import { readText } from "../host/files.js";
import { declaredName } from "./prompts.js";

/** A `SKILL.md` in the folder `claimant` that has the `name` of the skill in the folder `owner`. */
interface NameClash {
  name: string;
  claimant: string;
  owner: string;
}

/**
 * The skills that must stay out, by folder. OpenCode knows a skill by its front matter, and of two with one name keeps
 * whichever it reads last. It also loads every `SKILL.md` below a skill, so those stand or fall together.
 */
export function clashingSkills({ skill }: Capabilities): Map<string, NameClash> {
  const outermost = (folder: string): string => ancestorsOf(folder).find((above) => skill.has(above)) ?? folder;
  const claims = [...skill].map(([folder, manual]) => {
    const text = readText(manual) ?? "";
    const name = readFrontMatter(text, folder).name ?? declaredName(text) ?? folder;
    return { folder, name, rank: [name, `${posix.dirname(folder)}/${name}`, folder].indexOf(folder) };
  });
  claims.sort((a, b) => a.rank - b.rank || compareText(a.folder, b.folder));

  const owners = new Map<string, string>();
  const clashes = new Map<string, NameClash>();
  for (const { folder, name } of claims) {
    const owner = owners.get(name) ?? folder;
    owners.set(name, owner);
    if (outermost(owner) !== outermost(folder)) clashes.set(outermost(folder), { name, claimant: folder, owner });
  }
  return new Map(
    [...skill.keys()].flatMap((folder) => {
      const clash = clashes.get(outermost(folder));
      return clash ? [[folder, clash] as const] : [];
    }),
  );
}

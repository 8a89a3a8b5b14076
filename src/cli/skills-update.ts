import { WopalError } from "../common/errors.js";
import { didYouMean } from "../common/text.js";
import { loadManifest } from "../manifest/load.js";
import type { Manifest, Space } from "../manifest/model.js";
import { chosenSpace } from "../manifest/select.js";
import { declaredSkills, skillsReaching } from "../manifest/skills.js";
import { commitAdvice } from "../reconcile/commit-advice.js";
import { LOCK_CHANGE } from "../resources/ids.js";
import { command, reporting, type SpaceFlag } from "./command.js";
import { type ConsentFlags, converge, reconciling } from "./converge.js";
import { askingOrForced } from "./skills-flags.js";

/** The lock's keys of the skills to update. */
function chosenSkills(manifest: Manifest, space: Space | undefined, name: string | undefined): string[] {
  const skills = space ? skillsReaching(manifest, space) : declaredSkills(manifest);
  const chosen = skills.filter((skill) => name === undefined || skill.name === name);
  if (name === undefined || chosen.length > 0) return chosen.map(({ lockKey }) => lockKey);
  throw new WopalError("SKILL_NOT_FOUND", {
    place: manifest.path,
    cause: `it declares no skill "${name}"${space ? ` for space ${space.name}` : ""}`,
    next: didYouMean(name, [...new Set(skills.map((skill) => skill.name))]),
  });
}

export const skillsUpdateCommand = askingOrForced(
  command(
    "update [name]",
    "Move the pins of external skills to the newest, scan them and show the diff.",
    "wopal skills update",
    "wopal skills update pdf --space work",
  ),
)
  .option("--space <name>", "only the skills of this space and of its type (default: all)")
  .action(
    reporting<ConsentFlags & SpaceFlag, [string | undefined]>(async (flags, name) => {
      const manifest = await loadManifest(flags);
      const space = flags.space === undefined ? undefined : chosenSpace(manifest, flags.space);
      const request = { scope: { spaces: space && [space.name] }, updateSkills: chosenSkills(manifest, space, name) };
      let advice: string | undefined;
      const operation = reconciling("skills update", manifest, request, async ({ plan }) => {
        if (plan.changes.some(({ id }) => id === LOCK_CHANGE))
          advice = await commitAdvice([manifest.lockPath], "Update skills");
        return plan;
      });
      return converge({ ...operation, next: () => advice, previews: true }, { ...flags, diff: true });
    }),
  );

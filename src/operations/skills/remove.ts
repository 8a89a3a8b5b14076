import { join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { didYouMean, shellWord } from "../../common/text.js";
import { assemble } from "../../core/plan.js";
import type { Plan } from "../../generated/plan.js";
import { WORKTREE } from "../../home/layout.js";
import { listFolder } from "../../host/files.js";
import { realPath } from "../../host/paths.js";
import type { ManifestFlags } from "../../manifest/flags.js";
import { type Manifest, type Space, skillsReaching } from "../../manifest/model.js";
import { spaceGroup } from "../../planner/sections.js";
import { INBOX } from "../../skills/inbox.js";
import { discardDownload } from "./install.js";
import { revise, type SkillRevision, withoutCopy, withoutEntry } from "./revision.js";

function copiesOf({ overlays }: Space): string[] {
  return overlays.flatMap(({ folder }) => listFolder(join(folder, "skills")));
}

/** Takes a skill out of a space's entries and its overlay, if either has it. */
export async function reviseForRemoval(
  manifest: Manifest,
  space: Space,
  name: string,
  flags: ManifestFlags,
): Promise<SkillRevision | undefined> {
  const uncopied = copiesOf(space).includes(name) ? withoutCopy(manifest, space, name) : { manifest: [] };
  const edits = { ...uncopied, manifest: [...withoutEntry(manifest, space, name), ...uncopied.manifest] };
  if (edits.manifest.length === 0 && !edits.overlay) return undefined;
  return revise(manifest, space, `removes skill ${name} from space ${space.name}`, edits, flags);
}

function notRemovable(manifest: Manifest, space: Space, name: string): WopalError {
  const ofType = skillsReaching(manifest, space).find((skill) => skill.section === "skills" && skill.name === name);
  if (ofType) {
    const cause = `skill ${name} is declared for a type, not for space ${space.name}`;
    const next = `Delete that entry, or add ${shellWord(`skill:${name}`)} to the space's \`exclude\`, and run \`wopal apply\`.`;
    return new WopalError("SKILL_NOT_REMOVABLE", { place: manifest.placeOf(...ofType.keyPath), cause, next });
  }
  const place = `space ${space.name}`;
  if (copiesOf(space).includes(name)) {
    const cause = `skill ${name} is in an overlay of ${manifest.editsLocal ? "the shared manifest" : "your local manifest"}`;
    const next = manifest.editsLocal ? "Leave out --local to remove it for everyone." : "Add --local.";
    return new WopalError("SKILL_NOT_REMOVABLE", { place, cause, next });
  }
  if (listFolder(join(space.path, WORKTREE, "skills")).includes(name)) {
    const cause = `skill ${name} comes with the ontology, an entry of \`use\`, a type's overlay or your own work in ${WORKTREE}`;
    const next = `If it is the ontology's, add ${shellWord(`skill:${name}`)} to the space's \`exclude\`. Else delete it where you wrote it.`;
    return new WopalError("SKILL_NOT_REMOVABLE", { place, cause, next });
  }
  const own = [...space.skills.map((skill) => skill.name), ...copiesOf(space), ...listFolder(join(space.path, INBOX))];
  return new WopalError("SKILL_NOT_FOUND", {
    place,
    cause: `it has no skill "${name}"`,
    next: didYouMean(name, own, "You can remove"),
  });
}

/** For a skill that was never installed: the plan that takes it out of the INBOX. */
export function planDiscard(manifest: Manifest, space: Space, name: string): Plan {
  const inbox = realPath(join(space.path, INBOX));
  if (!listFolder(inbox).includes(name)) throw notRemovable(manifest, space, name);
  const items = [discardDownload(join(inbox, name), name, "goes to the backup")];
  return assemble({ manifest: manifest.path, home: manifest.home, scope: {} }, [{ group: spaceGroup(space), items }])
    .plan;
}

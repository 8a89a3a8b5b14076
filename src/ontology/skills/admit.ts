import { hasCode, type Problem, type WopalError } from "../../common/errors.js";
import type { SkillPin } from "../../generated/lock.js";
import type { DeclaredSkill } from "../../manifest/skills.js";
import type { ScanResult } from "../../skills/scan/scan.js";
import type { Workshop } from "../workshop.js";
import { readShelf, type ShelfItem, type ShelvedSkill, writeShelf } from "./shelf.js";

/** What a plan decides about one declared skill. */
export interface Admission {
  skill: DeclaredSkill;
  /** For the lock. A blocked skill keeps the pin that it had, if any. */
  pin?: SkillPin;
  /** What the layer holds now. */
  held?: ShelvedSkill;
  /** Absent when the layer holds this very version, scanned with the same waivers. */
  scanned?: { commit: string; result: ScanResult };
  /** Why a skill that has a pin could not be had. */
  unavailable?: Problem;
  /** What the layer will hold. */
  item?: ShelfItem;
}

/** What can become of a skill after it was pinned, through no fault of the manifest. */
const LOSSES = [
  "PIN_GONE",
  "REF_NOT_FOUND",
  "SKILL_NOT_FOUND",
  "SKILL_AMBIGUOUS",
  "SKILL_TOO_LARGE",
  "SKILL_UNSAFE_PATH",
];

function follows(pin: SkillPin, { source, ref, path, nameInSource }: DeclaredSkill): boolean {
  const isSameSkill = path === undefined ? pin.name === nameInSource : pin.path === path;
  return pin.source === source.lockName && pin.ref === ref && isSameSkill;
}

/** The pin that fits the declaration, if there is one. With none in the lock, what is installed is adopted. */
function standingPin({ lock, wishes }: Workshop, skill: DeclaredSkill, held?: ShelvedSkill): SkillPin | undefined {
  const pin = wishes.skillPins?.[skill.lockKey] ?? lock.skills[skill.lockKey] ?? held;
  if (!pin || !follows(pin, skill)) return undefined;
  const { source, ref, name, path, commit } = pin;
  return { source, ref, name, path, commit };
}

function isUpdated({ wishes }: Workshop, { lockKey }: DeclaredSkill): boolean {
  return wishes.updateSkills?.includes(lockKey) ?? false;
}

function unchanged({ lock }: Workshop, skill: DeclaredSkill, held?: ShelvedSkill): Admission {
  return { skill, pin: lock.skills[skill.lockKey], held, item: held && { name: skill.name, record: held } };
}

async function examine(
  workshop: Workshop,
  skill: DeclaredSkill,
  held?: ShelvedSkill,
  standing?: SkillPin,
): Promise<Admission> {
  const { name } = skill;
  const accept = [...new Set(skill.accept)].sort();
  const pin =
    standing && !isUpdated(workshop, skill)
      ? standing
      : await (await import("./review.js")).resolvePin(workshop, skill, standing);
  if (held?.commit === pin.commit && held.path === pin.path && held.accept.join() === accept.join())
    return { skill, pin, held, item: { name, record: { ...pin, accept } } };

  const { result, versions } = await (await import("./review.js")).review(workshop, skill, pin);
  const scanned = { commit: pin.commit, result };
  return result.verdict === "blocked"
    ? { ...unchanged(workshop, skill, held), scanned }
    : { skill, pin, held, scanned, item: { name, record: { ...pin, accept }, versions } };
}

/** A stranger who deletes a repository must not keep the rest of a machine from being set up. */
async function admit(workshop: Workshop, skill: DeclaredSkill, held?: ShelvedSkill): Promise<Admission> {
  const standing = standingPin(workshop, skill, held);
  try {
    return await examine(workshop, skill, held, standing);
  } catch (error) {
    // Whether there is an update cannot be told without the source, and `check --remote` has to say so.
    const losses = isUpdated(workshop, skill) ? LOSSES : [...LOSSES, "SOURCE_UNREACHABLE"];
    if (!standing || !hasCode(error, ...losses)) throw error;
    return { ...unchanged(workshop, skill, held), unavailable: (error as WopalError).problems[0] };
  }
}

/** Pins a layer's skills, scans those that are new to it, and shelves all but the blocked ones. */
export async function admitSkills(
  workshop: Workshop,
  skills: DeclaredSkill[],
  branch: string,
  tip: string | undefined,
): Promise<{ admissions: Admission[]; shelf?: string }> {
  if (skills.length === 0) return { admissions: [] };
  const former = readShelf(workshop.history, branch, tip);
  const admissions = await Promise.all(skills.map((skill) => admit(workshop, skill, former?.skills.get(skill.name))));
  const items = admissions.flatMap(({ item }) => item ?? []);
  return { admissions, shelf: await writeShelf(workshop, branch, items, former) };
}

import { hasCode, type Problem, type WopalError } from "../../common/errors.js";
import type { SkillPin } from "../../generated/lock.js";
import type { DeclaredSkill } from "../../manifest/model.js";
import type { ScanResult } from "../../skills/scan/scan.js";
import type { OntologyContext } from "../context.js";
import { readVendored, type VendoredSkill, type VendorItem, writeVendored } from "./vendored.js";

/** What a plan decides about one declared skill. */
export interface SkillResolution {
  skill: DeclaredSkill;
  /** For the lock. A blocked skill keeps the pin that it had, if any. */
  pin?: SkillPin;
  /** What the layer holds now. */
  installed?: VendoredSkill;
  /** Absent when the layer holds this very version, scanned with the same waivers. */
  scanned?: { commit: string; result: ScanResult };
  /** Why a skill that has a pin could not be had. */
  unavailable?: Problem;
  /** What the layer will hold. */
  item?: VendorItem;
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
function standingPin(
  { lock, options }: OntologyContext,
  skill: DeclaredSkill,
  held?: VendoredSkill,
): SkillPin | undefined {
  const pin = options.skillPins?.[skill.lockKey] ?? lock.skills[skill.lockKey] ?? held;
  if (!pin || !follows(pin, skill)) return undefined;
  const { source, ref, name, path, commit } = pin;
  return { source, ref, name, path, commit };
}

function isUpdated({ options }: OntologyContext, { lockKey }: DeclaredSkill): boolean {
  return options.updateSkills?.includes(lockKey) ?? false;
}

function unchanged({ lock }: OntologyContext, skill: DeclaredSkill, held?: VendoredSkill): SkillResolution {
  return { skill, pin: lock.skills[skill.lockKey], installed: held, item: held && { name: skill.name, record: held } };
}

async function examine(
  context: OntologyContext,
  skill: DeclaredSkill,
  held?: VendoredSkill,
  standing?: SkillPin,
): Promise<SkillResolution> {
  const { name } = skill;
  const accept = [...new Set(skill.accept)].sort();
  const pin =
    standing && !isUpdated(context, skill)
      ? standing
      : await (await import("./review.js")).resolvePin(context, skill, standing);
  if (held?.commit === pin.commit && held.path === pin.path && held.accept.join() === accept.join())
    return { skill, pin, installed: held, item: { name, record: { ...pin, accept } } };

  const { result, versions } = await (await import("./review.js")).review(context, skill, pin);
  const scanned = { commit: pin.commit, result };
  return result.verdict === "blocked"
    ? { ...unchanged(context, skill, held), scanned }
    : { skill, pin, installed: held, scanned, item: { name, record: { ...pin, accept }, versions } };
}

/** A stranger who deletes a repository must not keep the rest of a machine from being set up. */
async function admit(context: OntologyContext, skill: DeclaredSkill, held?: VendoredSkill): Promise<SkillResolution> {
  const standing = standingPin(context, skill, held);
  try {
    return await examine(context, skill, held, standing);
  } catch (error) {
    // Whether there is an update cannot be told without the source, and `check --remote` has to say so.
    const losses = isUpdated(context, skill) ? LOSSES : [...LOSSES, "SOURCE_UNREACHABLE"];
    if (!standing || !hasCode(error, ...losses)) throw error;
    return { ...unchanged(context, skill, held), unavailable: (error as WopalError).problems[0] };
  }
}

/** Pins a layer's skills, scans those that are new to it, and shelves all but the blocked ones. */
export async function resolveSkills(
  context: OntologyContext,
  skills: DeclaredSkill[],
  branch: string,
  tip: string | undefined,
): Promise<{ resolutions: SkillResolution[]; vendored?: string }> {
  if (skills.length === 0) return { resolutions: [] };
  const former = readVendored(context.history, branch, tip);
  const resolutions = await Promise.all(skills.map((skill) => admit(context, skill, former?.skills.get(skill.name))));
  const items = resolutions.flatMap(({ item }) => item ?? []);
  return { resolutions, vendored: await writeVendored(context, branch, items, former) };
}

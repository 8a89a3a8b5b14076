import { hasCode, type Problem, WopalError } from "../../common/errors.js";
import { isAtOrBelow } from "../../common/paths.js";
import type { SkillPin } from "../../generated/lock.js";
import { splitLocation } from "../../manifest/address.js";
import type { DeclaredSkill } from "../../manifest/model.js";
import { folded } from "../../manifest/names.js";
import type { ScanResult } from "../../skills/scan/scan.js";
import type { OntologyContext } from "../context.js";
import type { UseReview } from "./use.js";
import { readVendored, referencesOf, type VendoredSkill, type VendorItem, writeVendored } from "./vendored.js";

/** What a plan decides about one declared skill, or one entry of `use`. */
export interface SkillResolution {
  skill: DeclaredSkill;
  /** For the lock. A blocked skill keeps the pin that it had, if any. */
  pin?: SkillPin;
  /** What the layer has now. */
  installed?: VendoredSkill;
  /** Absent when the layer has this very version, scanned with the same waivers. */
  scanned?: { commit: string; result: ScanResult };
  /** For an entry of `use`, in place of `scanned`. Unless `isNew`, the layer has this version, and only what is blocked was read. */
  reviewed?: UseReview & { commit: string; isNew: boolean };
  /** Why the skill could not be fetched. */
  unavailable?: Problem;
  /** What the layer will have. */
  item?: VendorItem;
  /** Its capabilities that the layer takes from an entry of `wopal.local` instead. */
  replaced?: string[];
}

/** Errors that a change at the source can cause for a pinned skill. */
const UNAVAILABLE_CODES = [
  "PIN_GONE",
  "REF_NOT_FOUND",
  "SKILL_NOT_FOUND",
  "SKILL_AMBIGUOUS",
  "SKILL_TOO_LARGE",
  "SKILL_UNSAFE_PATH",
  "USE_INVALID",
];

function fitsDeclaration(pin: SkillPin, skill: DeclaredSkill): boolean {
  const { ref, folder } = splitLocation(skill, pin.ref === undefined ? [] : [pin.ref]);
  if (pin.source !== skill.source.lockName || pin.ref !== ref) return false;
  if (skill.section === "use") {
    const given = skill.path ?? (folder || undefined);
    return given === undefined ? pin.name === skill.nameInSource : pin.name === undefined && pin.path === given;
  }
  if (skill.path !== undefined) return pin.path === skill.path;
  if (folder !== "" && pin.path === folder) return true;
  return pin.name === skill.nameInSource && (folder === "" || isAtOrBelow(folder, pin.path));
}

/** The pin that fits the declaration, if there is one. With none in the lock, what is installed is adopted. */
function currentPin(
  { lock, options }: OntologyContext,
  skill: DeclaredSkill,
  installed?: VendoredSkill,
): SkillPin | undefined {
  const given = skill.section === "skills" ? options.skillPins?.[skill.lockKey] : undefined;
  const pin = given ?? lock[skill.section]?.[skill.lockKey] ?? installed;
  if (!pin || !fitsDeclaration(pin, skill)) return undefined;
  const { source, ref, name, path, commit } = pin;
  return { source, ref, name, path, commit };
}

function isUpdated({ options }: OntologyContext, { lockKey }: DeclaredSkill): boolean {
  return options.updateSkills?.includes(lockKey) ?? false;
}

function unchanged({ lock }: OntologyContext, skill: DeclaredSkill, installed?: VendoredSkill): SkillResolution {
  return {
    skill,
    pin: lock[skill.section]?.[skill.lockKey],
    installed,
    item: installed && { name: skill.name, section: skill.section, record: installed },
  };
}

async function pinAndScan(
  context: OntologyContext,
  skill: DeclaredSkill,
  installed?: VendoredSkill,
  current?: SkillPin,
): Promise<SkillResolution> {
  const { name, section } = skill;
  const accept = [...new Set(skill.accept)].sort();
  const pin =
    current && !isUpdated(context, skill)
      ? current
      : await (await import("./review.js")).resolvePin(context, skill, current);
  if (installed?.commit === pin.commit && installed.path === pin.path && installed.accept.join() === accept.join())
    return { skill, pin, installed, item: { name, section, record: { ...pin, accept } } };

  const { result, versions } = await (await import("./review.js")).review(context, skill, pin);
  const scanned = { commit: pin.commit, result };
  return result.verdict === "blocked"
    ? { ...unchanged(context, skill, installed), scanned }
    : { skill, pin, installed, scanned, item: { name, section, record: { ...pin, accept }, versions } };
}

/** Like `pinAndScan`, capability by capability: a blocked one keeps the version that the layer has, and the others move. */
async function pinAndReview(
  context: OntologyContext,
  skill: DeclaredSkill,
  installed?: VendoredSkill,
  current?: SkillPin,
): Promise<SkillResolution> {
  const { name, section } = skill;
  const [accept = [], only] = [skill.accept, skill.only].map((items) => [...new Set(items)].sort());
  const pin =
    current && !isUpdated(context, skill)
      ? current
      : await (await import("./use.js")).resolveUsePin(context, skill, current);
  const versionOf = (record: VendoredSkill): string =>
    JSON.stringify([record.commit, record.path, record.name, record.accept, record.only]);
  const settled =
    installed && versionOf(installed) === versionOf({ ...pin, accept, only }) ? { ...installed, ...pin } : undefined;
  if (settled && !settled.blocked?.length) return { skill, pin, installed, item: { name, section, record: settled } };

  const review = await (await import("./use.js")).reviewUse(context, skill, pin, settled?.blocked);
  const arriving = review.capabilities.filter(({ versions }) => versions);
  const blocked = review.capabilities
    .filter(({ scan, refused }) => refused || scan?.verdict === "blocked")
    .map(({ reference }) => reference);
  const kept = installed?.capabilities?.filter((reference) => settled || blocked.includes(reference)) ?? [];
  const capabilities = [...new Set([...kept, ...arriving.map(({ reference }) => reference)])].sort();
  const versions = new Map(arriving.flatMap((capability) => [...(capability.versions ?? [])]));
  const record = { ...pin, accept, only, capabilities, blocked };
  const reviewed = { ...review, commit: pin.commit, isNew: !settled || arriving.length > 0 };
  return { skill, pin, installed, reviewed, item: { name, section, record, versions } };
}

/** Among the entries of one file for one layer, none wins over another. */
function refuseClashes({ manifest }: OntologyContext, resolutions: SkillResolution[]): void {
  const givers = new Map<string, DeclaredSkill>();
  const problems: Problem[] = [];
  const label = ({ section, name, source }: DeclaredSkill): string => `${section}.${name} (${source.label})`;
  for (const { skill, item } of resolutions) {
    for (const reference of item ? referencesOf(item) : []) {
      const other = givers.get(folded(reference));
      if (!other) givers.set(folded(reference), skill);
      else
        problems.push({
          place: manifest.placeOf(...skill.keyPath),
          cause: `${reference} comes from both ${label(other)} and ${label(skill)}`,
          next: `Leave one out: add "!${reference}" to the \`only\` of its entry.`,
        });
    }
  }
  if (problems.length > 0) throw new WopalError("CAPABILITY_CLASH", problems);
}

/** A pinned skill whose source is gone is reported as unavailable, and the rest of the plan goes on. */
async function resolveSkill(
  context: OntologyContext,
  skill: DeclaredSkill,
  installed?: VendoredSkill,
): Promise<SkillResolution> {
  const current = currentPin(context, skill, installed);
  try {
    return await (skill.section === "use" ? pinAndReview : pinAndScan)(context, skill, installed, current);
  } catch (error) {
    // Whether there is an update cannot be told without the source, and `check --remote` has to say so.
    const tolerated = isUpdated(context, skill) ? UNAVAILABLE_CODES : [...UNAVAILABLE_CODES, "SOURCE_UNREACHABLE"];
    // A file in Git LFS is no fault of the entry, so it blocks also a skill that has no pin yet.
    if (!hasCode(error, "LFS_UNAVAILABLE", ...(current ? tolerated : []))) throw error;
    return { ...unchanged(context, skill, installed), unavailable: (error as WopalError).problems[0] };
  }
}

/**
 * Resolves an entry of the shared manifest without the capabilities that `wopal.local` gives the same layer.
 * A clash between the two files must not be an error: whoever edits the manifest cannot see it coming.
 */
async function resolveShared(
  context: OntologyContext,
  skill: DeclaredSkill,
  installed: VendoredSkill | undefined,
  isTaken: (reference: string) => boolean,
): Promise<SkillResolution> {
  const { only = [] } = skill;
  const without = async (replaced: string[]): Promise<SkillResolution> => {
    const narrowed = { ...skill, only: [...only, ...replaced.map((reference) => `!${reference}`)] };
    return { ...(await resolveSkill(context, replaced.length > 0 ? narrowed : skill, installed)), skill, replaced };
  };
  // Starting with what was left out last time saves a scan in every plan.
  const leftOut = installed?.only?.filter((item) => item.startsWith("!") && !only.includes(item)) ?? [];
  const known = leftOut.map((item) => item.slice(1)).filter(isTaken);
  const resolution = await without(known);
  const clashing = resolution.item ? referencesOf(resolution.item).filter(isTaken) : [];
  if (clashing.length === 0) return resolution;
  return skill.section === "use"
    ? without([...known, ...clashing])
    : { skill, pin: resolution.pin, replaced: clashing };
}

/** Pins a layer's skills, scans those that are new to it, and vendors all but the blocked ones. */
export async function resolveSkills(
  context: OntologyContext,
  skills: DeclaredSkill[],
  branch: string,
  tip: string | undefined,
): Promise<{ resolutions: SkillResolution[]; vendored?: string }> {
  if (skills.length === 0) return { resolutions: [] };
  const former = readVendored(context.history, branch, tip);
  const installed = ({ section, name }: DeclaredSkill): VendoredSkill | undefined => former?.[section].get(name);
  const local = await Promise.all(
    skills
      .filter(({ keyPath }) => context.manifest.local?.declares(...keyPath))
      .map((skill) => resolveSkill(context, skill, installed(skill))),
  );
  const taken = new Set(local.flatMap(({ item }) => (item ? referencesOf(item).map(folded) : [])));
  const resolutions = await Promise.all(
    skills.map(
      (skill) =>
        local.find((resolution) => resolution.skill === skill) ??
        resolveShared(context, skill, installed(skill), (reference) => taken.has(folded(reference))),
    ),
  );
  refuseClashes(context, resolutions);
  const items = resolutions.flatMap(({ item }) => item ?? []);
  return { resolutions, vendored: await writeVendored(context, branch, items, former) };
}

import { shellWord } from "../../common/text.js";
import type { SkillPin } from "../../generated/lock.js";
import type { DeclaredSkill } from "../../manifest/skills.js";
import { checkAccepted } from "../../skills/accept.js";
import { type ScanResult, scanSkill } from "../../skills/scan/scan.js";
import type { Store, Version } from "../store.js";
import type { Workshop } from "../workshop.js";
import { SkillRepository } from "./repository.js";

interface Review {
  result: ScanResult;
  versions: Map<string, Version>;
}

/** Many spaces may declare the same skill, and one plan scans it once. */
const reviews = new WeakMap<Store, Map<string, Promise<Review>>>();

/** Pins what the source has now. */
export async function resolvePin({ store, manifest }: Workshop, skill: DeclaredSkill): Promise<SkillPin> {
  const { source, ref, path, nameInSource: name, keyPath } = skill;
  const repository = await SkillRepository.atRef(store, source, ref, manifest.placeOf(...keyPath));
  const found = path === undefined ? { name, path: (await repository.skillNamed(name)).path } : { path };
  return { source: source.lockName, ref, ...found, commit: repository.commit };
}

async function scanPinned({ store, manifest }: Workshop, skill: DeclaredSkill, pin: SkillPin): Promise<Review> {
  await checkAccepted(manifest, [skill]);
  const wayOut = `Run \`wopal skills update ${shellWord(skill.name)}\` to pin what the source has now.`;
  const place = manifest.placeOf(...skill.keyPath);
  const repository = await SkillRepository.atCommit(store, skill.source, pin.commit, place, wayOut);
  const { files, versions } = await repository.read(pin.path);
  return { result: await scanSkill(skill.name, files, skill.accept), versions };
}

export function review(workshop: Workshop, skill: DeclaredSkill, pin: SkillPin): Promise<Review> {
  const known = reviews.get(workshop.store) ?? new Map<string, Promise<Review>>();
  const key = JSON.stringify([skill.name, skill.accept, pin.commit, pin.path]);
  const outcome = known.get(key) ?? scanPinned(workshop, skill, pin);
  reviews.set(workshop.store, known.set(key, outcome));
  return outcome;
}

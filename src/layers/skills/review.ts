import { shellWord } from "../../common/text.js";
import type { SkillPin } from "../../generated/lock.js";
import type { Store } from "../../git/store.js";
import type { Version } from "../../git/trees.js";
import type { DeclaredSkill } from "../../manifest/model.js";
import { SkillRepository } from "../../skills/repository.js";
import { checkAccepted, type ScanResult, scanSkill } from "../../skills/scan/scan.js";
import type { OntologyContext } from "../context.js";

interface Review {
  result: ScanResult;
  versions: Map<string, Version>;
}

/** Many spaces may declare the same skill, and one plan scans it once. */
const reviews = new WeakMap<Store, Map<string, Promise<Review>>>();

/** Whether the source has moved on from a pin without a change to the skill's folder. */
async function isSkillUnchanged(store: Store, former: SkillPin, newest: SkillPin): Promise<boolean> {
  const treeOf = ({ commit, path }: SkillPin): Promise<string | undefined> => store.idOf(`${commit}:${path}`);
  const [before, after] = await Promise.all([treeOf(former), treeOf(newest)]);
  if (!before || before !== after || former.path !== newest.path) return false;
  // After a force-push, the next machine could not fetch the former commit.
  return (await store.mergeBase(former.commit, newest.commit)) === former.commit;
}

/** Pins what the source has now. A repository has many skills, so a commit to another one moves no pin. */
export async function resolvePin(
  { store, manifest }: OntologyContext,
  skill: DeclaredSkill,
  former?: SkillPin,
): Promise<SkillPin> {
  const { source, ref, path, nameInSource: name, keyPath } = skill;
  const repository = await SkillRepository.atRef(store, source, ref, manifest.placeOf(...keyPath));
  const found = path === undefined ? { name, path: (await repository.skillNamed(name)).path } : { path };
  const newest = { source: source.lockName, ref, ...found, commit: repository.commit };
  return former && (await isSkillUnchanged(store, former, newest)) ? former : newest;
}

async function scanPinned({ store, manifest }: OntologyContext, skill: DeclaredSkill, pin: SkillPin): Promise<Review> {
  await checkAccepted(manifest, [skill]);
  const wayOut = `Run \`wopal skills update ${shellWord(skill.name)}\` to pin what the source has now.`;
  const place = manifest.placeOf(...skill.keyPath);
  const repository = await SkillRepository.atCommit(store, skill.source, pin.commit, place, wayOut);
  const { files, versions } = await repository.read(pin.path);
  return { result: await scanSkill(skill.name, files, skill.accept), versions };
}

export function review(context: OntologyContext, skill: DeclaredSkill, pin: SkillPin): Promise<Review> {
  const known = reviews.get(context.store) ?? new Map<string, Promise<Review>>();
  const key = JSON.stringify([skill.name, skill.accept, pin.commit, pin.path]);
  const outcome = known.get(key) ?? scanPinned(context, skill, pin);
  reviews.set(context.store, known.set(key, outcome));
  return outcome;
}

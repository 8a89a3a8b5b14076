import { hasCode } from "../../common/errors.js";
import { perObject } from "../../common/memo.js";
import { shellWord } from "../../common/text.js";
import type { SkillPin } from "../../generated/lock.js";
import type { Store } from "../../git/store.js";
import { EXECUTABLE_MODE, FILE_MODE, LINK_MODE, type Version } from "../../git/trees.js";
import type { DeclaredSkill } from "../../manifest/model.js";
import { SkillRepository } from "../../skills/repository.js";
import type { SkillFile } from "../../skills/scan/folder.js";
import { checkAccepted, type ScanResult, scanSkill } from "../../skills/scan/scan.js";
import type { OntologyContext } from "../context.js";
import { skillFolder } from "./vendored.js";

interface ScannedSkill {
  result: ScanResult;
  versions: Map<string, Version>;
}

/** Many spaces may declare the same skill, and one plan scans it once. */
const reviews = perObject((_: Store) => new Map<string, Promise<ScannedSkill>>());

/** The folder to which a pinned skill has moved. Another skill of its name is not it: the description has to be the same. */
async function movedTo(
  now: SkillRepository,
  path: string,
  before: SkillRepository | undefined,
  former: SkillPin,
): Promise<string> {
  const [found, known] = await Promise.all([now.skillAt(path), before?.skillAt(former.path)]);
  if (known && known.description === found.description) return path;
  throw now.failure(
    "SKILL_NOT_FOUND",
    `no longer has the skill in "${former.path || "."}", and the one in "${path || "."}" may be another`,
    `If it is the one that you want, give its entry \`path: ${path || "."}\`.`,
  );
}

/** The source at a pin that is about to be scanned. */
export async function openPinned(
  { store, manifest }: OntologyContext,
  skill: DeclaredSkill,
  pin: SkillPin,
): Promise<SkillRepository> {
  await checkAccepted(manifest, [skill]);
  const wayOut = `Run \`wopal skills update ${shellWord(skill.name)}\` to pin what the source has now.`;
  const origin = { source: skill.source, place: manifest.placeOf(...skill.keyPath) };
  return SkillRepository.atCommit(store, origin, pin.commit, wayOut);
}

/** The source at the pin before an update, unless that commit is gone. */
export function openFormer(
  context: OntologyContext,
  skill: DeclaredSkill,
  pin: SkillPin,
): Promise<SkillRepository | undefined> {
  return openPinned(context, skill, pin).catch((error) => {
    if (!hasCode(error, "PIN_GONE")) throw error;
    return undefined;
  });
}

/** Pins what the source has now. A repository has many skills, so a commit to another one moves no pin. */
export async function resolvePin(context: OntologyContext, skill: DeclaredSkill, former?: SkillPin): Promise<SkillPin> {
  const { store, manifest } = context;
  const origin = { source: skill.source, place: manifest.placeOf(...skill.keyPath) };
  const { repository, ref, folder } = await SkillRepository.atLocation(store, origin, skill);
  const before = former && (await openFormer(context, skill, former));

  let path = skill.path ?? (former && repository.hasSkillAt(former.path) ? former.path : undefined);
  if (path === undefined) {
    path = await repository.find(skill.nameInSource, folder);
    if (former) path = await movedTo(repository, path, before, former);
  }
  const isFoundByName = skill.path === undefined && (folder === "" || path !== folder);
  const name = isFoundByName ? skill.nameInSource : undefined;
  const isUnchanged = former?.path === path && before?.digestAt(path) === repository.digestAt(path);
  // After a force-push, the next machine could not fetch the former commit.
  if (former && isUnchanged && (await repository.snapshot.descendsFrom(former.commit))) return former;
  return { source: skill.source.lockName, ref, name, path, commit: repository.commit };
}

/** Writes files to the cache, less the unreadable ones, and gives them by their path in a layer's `folder`. */
export async function storeSkill(store: Store, files: SkillFile[], folder: string): Promise<Map<string, Version>> {
  const versions = files.map(async (file): Promise<[string, Version][]> => {
    if (file.kind === "unreadable") return [];
    const mode = file.kind === "link" ? LINK_MODE : file.executable ? EXECUTABLE_MODE : FILE_MODE;
    const id = await store.writeBlob(file.kind === "link" ? Buffer.from(file.target) : file.content);
    return [[`${folder}/${file.path}`, { mode, id }]];
  });
  return new Map((await Promise.all(versions)).flat());
}

async function scanPinned(context: OntologyContext, skill: DeclaredSkill, pin: SkillPin): Promise<ScannedSkill> {
  const files = await (await openPinned(context, skill, pin)).read(pin.path);
  const [result, versions] = await Promise.all([
    scanSkill(skill.name, files, skill.accept),
    storeSkill(context.store, files, skillFolder(skill.name)),
  ]);
  return { result, versions };
}

export function review(context: OntologyContext, skill: DeclaredSkill, pin: SkillPin): Promise<ScannedSkill> {
  const known = reviews(context.store);
  const key = JSON.stringify([skill.name, skill.accept, pin.commit, pin.path]);
  const outcome = known.get(key) ?? scanPinned(context, skill, pin);
  known.set(key, outcome);
  return outcome;
}

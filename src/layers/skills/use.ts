import { KINDS, runsCode } from "../../capabilities/kinds.js";
import { referenceOf } from "../../capabilities/references.js";
import { describeServer } from "../../capabilities/server.js";
import { hasCode, type Problem, type WopalError } from "../../common/errors.js";
import { perObject } from "../../common/memo.js";
import { didYouMean } from "../../common/text.js";
import type { SkillPin } from "../../generated/lock.js";
import type { Store } from "../../git/store.js";
import type { Version } from "../../git/trees.js";
import type { DeclaredSkill } from "../../manifest/model.js";
import { type Collection, findCollection, type Offered } from "../../skills/collection.js";
import { covers, isChosen, isNamedIn, permitted } from "../../skills/consent.js";
import { SkillRepository } from "../../skills/repository.js";
import type { SkillFile } from "../../skills/scan/folder.js";
import { type ScanResult, scanSkill, waivedRules } from "../../skills/scan/scan.js";
import type { OntologyContext } from "../context.js";
import { openFormer, openPinned, storeSkill } from "./review.js";

/** What becomes of one capability of an entry of `use`. */
export interface UsedCapability {
  /** `agent:reviewer` */
  reference: string;
  /** Its files, by their path in the layer. Absent if it does not arrive. */
  versions?: Map<string, Version>;
  runsCode?: boolean;
  /** Findings name files by their path in the layer. */
  scan?: ScanResult;
  /** Why its files cannot be read. */
  refused?: Problem;
  /** What it loses, or what it starts. */
  notes: string[];
}

export interface UseReview {
  capabilities: UsedCapability[];
  /** What the source has and wopal does not install. */
  notes: string[];
}

function collectionIn(repository: SkillRepository, entry: DeclaredSkill, folder?: string): Promise<Collection> {
  return findCollection(repository, { folder, name: entry.nameInSource, isNamed: entry.isNamed ?? false });
}

function chosenIn({ offered }: Collection, { only = [] }: DeclaredSkill): Offered[] {
  return offered.filter((capability) => isChosen(only, capability));
}

/** Pins what the source has now, unless the commits since the former pin have left the chosen capabilities alone. */
export async function resolveUsePin(
  context: OntologyContext,
  entry: DeclaredSkill,
  former?: SkillPin,
): Promise<SkillPin> {
  const origin = { source: entry.source, place: context.manifest.placeOf(...entry.keyPath) };
  const { repository, ref, folder } = await SkillRepository.atLocation(context.store, origin, entry);
  if (former?.commit === repository.commit) return former;
  const given = entry.path ?? (folder || undefined);
  const now = await collectionIn(repository, entry, given);
  const before = former?.path === now.folder ? await openFormer(context, entry, former) : undefined;
  if (former && before) {
    const [known, current] = [await collectionIn(before, entry, given), now].map((collection) =>
      JSON.stringify(chosenIn(collection, entry)),
    );
    if (known === current && (await repository.snapshot.descendsFrom(former.commit))) return former;
  }
  const name = given === undefined ? entry.nameInSource : undefined;
  return { source: entry.source.lockName, ref, name, path: now.folder, commit: repository.commit };
}

async function reviewOne(
  store: Store,
  repository: SkillRepository,
  entry: DeclaredSkill,
  offered: Offered,
): Promise<UsedCapability> {
  const { kind, name, server } = offered;
  const reference = referenceOf(offered);
  const isNamed = isNamedIn([...(entry.only ?? []), ...entry.accept], offered);
  if (typeof server === "string") return { reference, notes: [`left out: ${server}`] };
  const starts = server ? [describeServer(name, server)] : [];
  if (!isNamed && (server || kind === "plugin"))
    return { reference, notes: [["off until `accept` names it", ...starts].join("; ")] };

  let read: SkillFile[];
  try {
    read = server
      ? [
          {
            path: `${name}.json`,
            kind: "file",
            executable: false,
            content: Buffer.from(`${JSON.stringify(server, null, 2)}\n`),
          },
        ]
      : await repository.readFiles(offered.files);
  } catch (error) {
    if (!hasCode(error, "SKILL_TOO_LARGE", "SKILL_UNSAFE_PATH", "LFS_UNAVAILABLE")) throw error;
    return { reference, refused: (error as WopalError).problems[0], notes: [] };
  }
  const { files, notes } = permitted(kind, read, isNamed);
  if (!files) return { reference, notes };

  const folder = kind === "skill" ? `${KINDS.skill.folder}/${name}` : KINDS[kind].folder;
  // What was read is scanned, so that the lines of findings are the source's.
  const result = await scanSkill(name.replace(/.*\//, ""), read, waivedRules(entry));
  const inLayer = <Item extends { file: string }>(item: Item): Item => ({ ...item, file: `${folder}/${item.file}` });
  const findings = result.findings.filter(({ rule }) => kind === "skill" || rule !== "front-matter").map(inLayer);
  const scan = { ...result, name: reference, findings, unscanned: result.unscanned.map(inLayer) };
  if (scan.verdict === "blocked") return { reference, scan, notes: [] };

  const contents = files.flatMap((file) => (file.kind === "file" ? file : []));
  if (contents.some(({ content }) => content.includes("{CLAUDE_PLUGIN_ROOT}")))
    notes.push("refers to CLAUDE_PLUGIN_ROOT, which nothing sets here");
  const isExecutable = (path: string): boolean => contents.some((file) => file.path === path && file.executable);
  const runsShell =
    kind !== "rule" &&
    contents.some(({ path, content }) => path.endsWith(".md") && /(^|\s)!`[^`\n]+`/.test(content.toString()));
  return {
    reference,
    versions: await storeSkill(store, files, folder),
    runsCode:
      runsShell ||
      runsCode(
        kind,
        files.map(({ path }) => path),
        isExecutable,
      ),
    scan,
    notes: [...starts, ...notes],
  };
}

/** An item that names nothing is a typing error, or a capability that the source has dropped. */
function requireNamed(
  repository: SkillRepository,
  { offered }: Collection,
  { only = [], accept }: DeclaredSkill,
): void {
  const items = [...only.filter((item) => !item.startsWith("!")), ...accept.filter((item) => item.includes(":"))];
  const unknown = items.find((item) => !offered.some((capability) => covers(item, capability)));
  if (unknown === undefined) return;
  throw repository.failure(
    "SKILL_NOT_FOUND",
    `has no ${unknown}`,
    didYouMean(unknown, offered.map(referenceOf), "It has"),
  );
}

/** Many spaces may declare the same entry, and one plan scans it once. */
const reviews = perObject((_: Store) => new Map<string, Promise<UseReview>>());

/** Reads and scans what an entry chooses at its pin; with `references`, only those. */
export function reviewUse(
  context: OntologyContext,
  entry: DeclaredSkill,
  pin: SkillPin,
  references?: string[],
): Promise<UseReview> {
  const review = async (): Promise<UseReview> => {
    const repository = await openPinned(context, entry, pin);
    const collection = await collectionIn(repository, entry, pin.name === undefined ? pin.path : undefined);
    requireNamed(repository, collection, entry);
    const chosen = chosenIn(collection, entry).filter((offered) => references?.includes(referenceOf(offered)) ?? true);
    const capabilities = await Promise.all(
      chosen.map((offered) => reviewOne(context.store, repository, entry, offered)),
    );
    return { capabilities, notes: collection.notes };
  };
  const known = reviews(context.store);
  const key = JSON.stringify([entry.nameInSource, entry.isNamed, entry.only, entry.accept, pin, references]);
  const outcome = known.get(key) ?? review();
  known.set(key, outcome);
  return outcome;
}

import { basename } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed, shortId } from "../../common/text.js";
import type { WholeFile } from "../../core/files/desired.js";
import { desire, type FileSet, type PlanItem } from "../../core/plan.js";
import type { Lock } from "../../generated/lock.js";
import { realPath } from "../../host/paths.js";
import { typeBranch } from "../../layers/branches.js";
import { type Pins, splitPins } from "../../manifest/local-lock.js";
import { readLock, serializeLock } from "../../manifest/lock.js";
import { type DeclaredSkill, declaredSkills } from "../../manifest/model.js";
import type { ManifestSubject } from "./files.js";

/** A skill or an entry of `use` that this plan leaves out keeps its pin. */
function skillPins(
  { context: { manifest, lock }, ontologies, spaces }: ManifestSubject,
  section: DeclaredSkill["section"],
): Lock["skills"] {
  const layers = [...ontologies.flatMap(({ layers }) => [...layers.values()]), ...spaces.map(({ layer }) => layer)];
  const planned = new Map(
    layers
      .flatMap(({ additions }) => additions.skills)
      .filter(({ skill }) => skill.section === section)
      .map(({ skill, pin }) => [skill.lockKey, pin]),
  );
  const pins = declaredSkills(manifest)
    .filter((skill) => skill.section === section)
    .flatMap(({ lockKey }) => {
      const pin = planned.get(lockKey) ?? lock[section]?.[lockKey];
      return pin ? [[lockKey, pin] as const] : [];
    });
  return Object.fromEntries(pins);
}

/** An ontology that this plan leaves out keeps its pins, so that every machine writes the same lock. */
function wantedLock(subject: ManifestSubject): Pins {
  const {
    context: { manifest, lock },
    ontologies,
  } = subject;
  const pinned = manifest.ontologies.filter(({ source }) => source.kind !== "builtin");
  const pins = pinned.flatMap(({ name }) => {
    const pin = ontologies.find(({ ontology }) => ontology.name === name)?.pin ?? lock.ontologies[name];
    return pin ? [[name, pin] as const] : [];
  });
  return { ontologies: Object.fromEntries(pins), skills: skillPins(subject, "skills"), use: skillPins(subject, "use") };
}

function pinsByLabel({ ontologies, skills, use = {} }: Pins): Map<string, string> {
  const ofOntologies = Object.entries(ontologies).flatMap(([name, { commit, tag, types }]) => [
    [name, tag ?? shortId(commit)] as const,
    ...Object.entries(types).flatMap(([type, pin]) =>
      pin ? [[`${name} ${typeBranch(type)}`, shortId(pin)] as const] : [],
    ),
  ]);
  const labelled = (noun: string, pins: Lock["skills"]): [string, string][] =>
    Object.entries(pins).map(([key, { commit }]) => [`${noun} ${key.split("/").slice(-2).join("/")}`, shortId(commit)]);
  return new Map([...ofOntologies, ...labelled("skill", skills), ...labelled("use", use)]);
}

function describe(before: Pins, after: Pins): string {
  const [old, wanted] = [pinsByLabel(before), pinsByLabel(after)];
  const pinned = [...wanted].filter(([label, at]) => old.get(label) !== at).map(([label, at]) => `${label} at ${at}`);
  const dropped = [...old.keys()].filter((label) => !wanted.has(label));
  const parts = [pinned.length > 0 && `pins ${listed(pinned)}`, dropped.length > 0 && `drops ${listed(dropped)}`];
  return (
    parts.filter(Boolean).join("; ") ||
    "records the manifest's changed `source`, `ref`, `version` or types; no pin moves"
  );
}

function lockChange(path: string, locked: Pins, wanted: Pins, change: Partial<FileSet>): PlanItem[] {
  const content = serializeLock(wanted);
  if (content === serializeLock(locked)) return [];
  const file: WholeFile = { path: realPath(path), policy: "managed", content };
  return [
    desire("the lock", file, { target: basename(path), summary: describe(locked, wanted), noDiffs: true, ...change }),
  ];
}

/** `wopal.lock` and `wopal.local.lock`. `--frozen` holds only the shared one: nobody else could commit the other. */
export function lockFile(subject: ManifestSubject): PlanItem[] {
  const { manifest, lock, request } = subject.context;
  const { local: own } = manifest;
  const locked = own ? readLock(manifest.lockPath) : lock;
  const wanted = wantedLock(subject);
  const { shared, local } = own ? splitPins(manifest, own, wanted, locked) : { shared: wanted, local: undefined };
  const changes = lockChange(manifest.lockPath, locked, shared, { key: "lock" });
  if (changes.length > 0 && request.scope.frozen) {
    throw new WopalError("LOCK_FROZEN", {
      place: manifest.lockPath,
      cause: `--frozen refuses this change to the lock: ${describe(locked, shared)}`,
      next: "Run `wopal apply` without --frozen, and commit the lock.",
    });
  }
  if (!own || !local) return changes;
  return [
    ...lockChange(own.lockPath, readLock(own.lockPath), local, { key: "local-lock", order: "first" }),
    ...changes,
  ];
}

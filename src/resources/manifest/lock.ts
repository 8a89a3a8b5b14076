import { basename } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed, shortId } from "../../common/text.js";
import type { WholeFile } from "../../core/files/desired.js";
import { desire, type PlanItem } from "../../core/plan.js";
import type { Lock } from "../../generated/lock.js";
import { realPath } from "../../host/paths.js";
import { typeBranch } from "../../layers/branches.js";
import { serializeLock } from "../../manifest/lock.js";
import { type DeclaredSkill, declaredSkills } from "../../manifest/model.js";
import type { ManifestSubject } from "./files.js";

type Pins = Omit<Lock, "version">;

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
  return parts.filter(Boolean).join("; ") || "follows the manifest";
}

/** `wopal.lock`. */
export function lockFile(subject: ManifestSubject): PlanItem[] {
  const { manifest, lock, request } = subject.context;
  const wanted = wantedLock(subject);
  const text = serializeLock(wanted);
  if (text === serializeLock(lock)) return [];
  const summary = describe(lock, wanted);
  if (request.scope.frozen) {
    throw new WopalError("LOCK_FROZEN", {
      place: manifest.lockPath,
      cause: `--frozen refuses this change to the lock: ${summary}`,
      next: "Run `wopal apply` without --frozen, and commit the lock.",
    });
  }
  const file: WholeFile = { path: realPath(manifest.lockPath), policy: "managed", content: text };
  return [desire("the lock", file, { key: "lock", target: basename(manifest.lockPath), summary, noDiffs: true })];
}

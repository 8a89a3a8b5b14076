import { basename } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed, shortId } from "../../common/text.js";
import type { WholeFile } from "../../core/files/desired.js";
import { desire, type PlanItem } from "../../core/plan.js";
import type { Lock } from "../../generated/lock.js";
import { realPath } from "../../host/paths.js";
import { typeBranch } from "../../layers/branches.js";
import { serializeLock } from "../../manifest/lock.js";
import { declaredSkills } from "../../manifest/model.js";
import type { ManifestSubject } from "./files.js";

/** A declared skill that this plan leaves out keeps its pin. */
function skillPins({ context: { manifest, lock }, ontologies, spaces }: ManifestSubject): Lock["skills"] {
  const layers = [...ontologies.flatMap(({ layers }) => [...layers.values()]), ...spaces.map(({ layer }) => layer)];
  const planned = new Map(
    layers.flatMap(({ additions }) => additions.skills).map(({ skill, pin }) => [skill.lockKey, pin]),
  );
  const pins = declaredSkills(manifest).flatMap(({ lockKey }) => {
    const pin = planned.get(lockKey) ?? lock.skills[lockKey];
    return pin ? [[lockKey, pin] as const] : [];
  });
  return Object.fromEntries(pins);
}

/** An ontology that this plan leaves out keeps its pins, so that every machine writes the same lock. */
function wantedLock(subject: ManifestSubject): Lock {
  const {
    context: { manifest, lock },
    ontologies,
  } = subject;
  const pinned = manifest.ontologies.filter(({ source }) => source.kind !== "builtin");
  const pins = pinned.flatMap(({ name }) => {
    const pin = ontologies.find(({ ontology }) => ontology.name === name)?.pin ?? lock.ontologies[name];
    return pin ? [[name, pin] as const] : [];
  });
  return { version: 1, ontologies: Object.fromEntries(pins), skills: skillPins(subject) };
}

function pinsByLabel({ ontologies, skills }: Lock): Map<string, string> {
  const ofOntologies = Object.entries(ontologies).flatMap(([name, { commit, tag, types }]) => [
    [name, tag ?? shortId(commit)] as const,
    ...Object.entries(types).flatMap(([type, pin]) =>
      pin ? [[`${name} ${typeBranch(type)}`, shortId(pin)] as const] : [],
    ),
  ]);
  const ofSkills = Object.entries(skills).map(
    ([key, { commit }]) => [`skill ${key.split("/").slice(-2).join("/")}`, shortId(commit)] as const,
  );
  return new Map([...ofOntologies, ...ofSkills]);
}

function describe(before: Lock, after: Lock): string {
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

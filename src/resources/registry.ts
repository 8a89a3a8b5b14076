import { sameRepository } from "../common/source.js";
import { withoutCredentials } from "../common/text.js";
import { type ChangeDraft, change, changeId, type PlanItem } from "../core/plan.js";
import { resource } from "../core/resource.js";
import type { SettingStep } from "../generated/plan.js";
import { MAIN } from "../git/run.js";
import { homeLayout, WORKTREE } from "../home/layout.js";
import { digestOfEntry, type RegistryEntry } from "../home/registry.js";
import { displayPath, realPath } from "../host/paths.js";
import type { PlanContext } from "./context.js";
import { groupIds, layerChangeId } from "./ids.js";
import { futureRemotes, type OntologySubject } from "./ontology/layers.js";
import { ROOT } from "./space/scope.js";
import type { SpaceSubject } from "./space/subject.js";

const TARGET = "registry";

type Wanted = Record<string, string | boolean | null>;

interface Actual {
  file: string;
  entry?: RegistryEntry;
  /** The entry's `path` with its links resolved. */
  path?: string;
}

function observeEntry({ manifest, registry }: PlanContext, section: SettingStep["section"], name: string): Actual {
  const entry = registry[section].get(name);
  return { file: realPath(homeLayout.settings(manifest.home)), entry, path: entry?.path && realPath(entry.path) };
}

function settingText([field, value]: [string, Wanted[string]]): string {
  return `${field} to ${field === "path" ? displayPath(String(value)) : withoutCredentials(String(value))}`;
}

function diffEntry(
  key: Pick<SettingStep, "section" | "name" | "formerName">,
  wanted: Wanted,
  actual: Actual,
  dependsOn: string[],
): PlanItem[] {
  const { file, entry } = actual;
  const isEqual = (field: string, value: Wanted[string]): boolean => {
    const present = field === "path" ? actual.path : entry?.[field];
    const isAddress =
      ["upstream", "origin", "fork"].includes(field) && typeof value === "string" && present !== undefined;
    return isAddress ? sameRepository(value, present) : (present ?? null) === value;
  };
  const differing = Object.entries(wanted).filter(([field, value]) => !entry || !isEqual(field, value));
  if (differing.length === 0 && key.formerName === undefined) return [];

  const step: SettingStep = {
    kind: "setting",
    file,
    ...key,
    before: digestOfEntry(entry),
    value: Object.fromEntries(differing),
  };
  const updated =
    key.formerName === undefined
      ? `sets ${differing.map(settingText).join(", ")} in settings.jsonc`
      : `renamed from ${key.formerName}`;
  const draft: Pick<ChangeDraft, "action" | "summary"> = entry
    ? { action: "update", summary: updated }
    : { action: "create", summary: "listed in settings.jsonc" };
  return [change({ key: "settings.jsonc", target: TARGET, ...draft, dependsOn, steps: [step] })];
}

/** An ontology's entry in `settings.jsonc`. */
export const ontologyRegistration = resource(
  ({ context, ontology }: OntologySubject) => observeEntry(context, "ontologies", ontology.name),
  (subject, actual) => {
    const { name, source, fork } = subject.ontology;
    const remotes = futureRemotes(subject);
    const origin = remotes.get("origin") ?? source.url;
    const wanted: Wanted = { path: subject.clone.path, upstream: source.url, origin };
    // Other programs write this field in forms of their own, which stay while they are true.
    const isForked = fork !== undefined || !sameRepository(origin, source.url);
    if (!actual.entry || actual.entry.origin === undefined || !sameRepository(actual.entry.origin, origin))
      wanted.fork = isForked;
    const needsClone = subject.clone.state === "absent";
    return diffEntry({ section: "ontologies", name }, wanted, actual, needsClone ? [layerChangeId(name, MAIN)] : []);
  },
);

/** The name under which a renamed space is still listed, if it is. */
function formerEntry({ context, location: { formerName } }: SpaceSubject): string | undefined {
  return formerName !== undefined && context.registry.spaces.has(formerName) ? formerName : undefined;
}

/** A space's entry in `settings.jsonc`. */
export const spaceRegistration = resource(
  (subject: SpaceSubject) => observeEntry(subject.context, "spaces", formerEntry(subject) ?? subject.space.name),
  (subject, actual) => {
    const { space, location } = subject;
    const { name, path, ontology, type } = space;
    const formerName = formerEntry(subject);
    const displayName = actual.entry?.name === undefined || actual.entry.name === formerName ? name : actual.entry.name;
    const dependsOn = [ROOT, WORKTREE].map((key) => changeId(groupIds.space(name), key));
    return diffEntry(
      { section: "spaces", name, formerName },
      { path, name: displayName, ontology, branch: location.branch, type },
      actual,
      dependsOn,
    );
  },
);

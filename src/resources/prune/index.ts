import { join } from "node:path";
import { listed } from "../../common/text.js";
import type { SettingStep } from "../../generated/plan.js";
import type { Holding } from "../../generated/state.js";
import { ABSENT, exists, FOLDER } from "../../host/files.js";
import { homeLayout } from "../../host/home.js";
import { displayPath, realPath } from "../../host/paths.js";
import { digestOfEntry } from "../../host/registry.js";
import { type ChangeDraft, change, type Finding, idsIn, notice } from "../finding.js";
import { groupIds } from "../ids.js";
import { put } from "../put.js";
import { ROOT } from "../spot.js";
import type { Survey } from "../survey.js";
import { type Contents, REPOSITORY, removableContents } from "./contents.js";
import { worktreeRemoval } from "./worktree.js";

function unregistration(
  { manifest, registry }: Survey,
  section: SettingStep["section"],
  name: string,
  dependsOn: string[],
): Finding[] {
  const entry = registry[section].get(name);
  if (!entry) return [];
  const file = realPath(homeLayout.settings(manifest.home));
  const steps: SettingStep[] = [{ kind: "setting", file, section, name, before: digestOfEntry(entry), value: null }];
  const summary = "no longer listed in settings.jsonc";
  return [change({ key: "settings.jsonc", target: "registry", action: "remove", summary, dependsOn, steps })];
}

function contentRemovals(root: string, { files, dropsRepository }: Contents): ChangeDraft[] {
  const removals = [...files].map(
    ([name, entry]): ChangeDraft => ({
      target: name,
      action: "remove",
      summary: entry.kind === "link" ? "only the link; what it leads to stays" : "unchanged since wopal wrote it",
      steps: [put(join(root, name), entry, ABSENT)],
    }),
  );
  if (!dropsRepository) return removals;
  const steps: ChangeDraft["steps"] = [{ kind: "retire", path: join(root, REPOSITORY), refs: {} }];
  return [...removals, { target: REPOSITORY, action: "remove", summary: "its git repository was never used", steps }];
}

function folderRemoval(root: string, { folders }: Contents): ChangeDraft {
  const isWhole = folders.includes(ROOT);
  return {
    key: ROOT,
    target: isWhole ? "folder" : "empty folders",
    action: "remove",
    summary: isWhole ? "nothing of yours is in it" : listed(folders.map((name) => `${name}/`)),
    steps: folders.map((name) => put(join(root, name), FOLDER, ABSENT)),
  };
}

/** Unregisters a space, and removes only what wopal made and nobody changed. */
export async function pruneSpace(survey: Survey, name: string, held: Holding, root: string): Promise<Finding[]> {
  const { manifest, registry, foreign } = survey;
  const worktree = await worktreeRemoval(manifest.home, root, held);
  if (worktree?.action === "blocked") return [change(worktree)];

  const declared = [...manifest.spaces, ...foreign.values()].flatMap(({ path }) => path ?? []);
  const contents = await removableContents(root, held, worktree !== undefined, declared);
  const idsOf = (drafts: ChangeDraft[]): string[] => idsIn(groupIds.space(name), drafts);
  // If the worktree turns out to hold new work, the whole space stays.
  const first = worktree ? [worktree] : [];
  const removals = [
    ...first,
    ...contentRemovals(root, contents).map((draft) => ({ ...draft, dependsOn: idsOf(first) })),
  ];
  if (contents.folders.length > 0) removals.push({ ...folderRemoval(root, contents), dependsOn: idsOf(removals) });

  // Another program may have given the name to another folder since.
  const isRegistered = realPath(registry.spaces.get(name)?.path ?? root) === root;
  const { staying } = contents;
  return [
    ...removals.map(change),
    ...(isRegistered ? unregistration(survey, "spaces", name, idsOf(removals)) : []),
    ...(staying.length > 0 ? [notice("stays", `its folder stays, with ${listed(staying, 10)}`)] : []),
  ];
}

/** Unregisters an ontology, once the changes in `after` have unregistered its spaces. The clone holds its branches. */
export function pruneOntology(survey: Survey, name: string, after: string[]): Finding[] {
  const clone = homeLayout.ontology(survey.manifest.home, name);
  const stays = notice("stays", `its clone stays, with every branch, in ${displayPath(clone)}`);
  return [...unregistration(survey, "ontologies", name, after), ...(exists(clone) ? [stays] : [])];
}

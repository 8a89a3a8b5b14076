import { describeServer } from "../../capabilities/server.js";
import { compareText, groupBy, listed, printable } from "../../common/text.js";
import type { BlockFile } from "../../core/files/desired.js";
import { changeId, fileSet, keep, notice, type PlanItem } from "../../core/plan.js";
import { blockingOnBadSettings } from "../../core/resource.js";
import { excludeFile } from "../../git/repositories.js";
import { MAIN } from "../../git/run.js";
import { patternFor } from "../../git/sparse.js";
import { displayPath, pathIn, repositoryOf } from "../../host/paths.js";
import { TARGET_NAMES } from "../../targets/index.js";
import { itemsOf } from "../../targets/target.js";
import { USER_FOLDERS } from "../../targets/user/folders.js";
import { layerChangeId } from "../ids.js";
import type { ManifestSubject } from "../manifest/files.js";
import { EXCLUDE_SET } from "../space/checkouts.js";
import { type TargetPlan, targetKey } from "../space/target-files.js";
import { lossLines, summaryOf } from "../space/targets.js";
import { baseOntology } from "./base.js";
import { type UserPlans, userPlans } from "./user-plans.js";

const WHOLE_MAIN = "the base is all of main, so every space gets the capabilities of every archetype";

/** An agent rewrites its settings as it runs. As a change of their own, they never hold up the other files or their undo. */
function settingsKey(name: string): string {
  return `${targetKey(name)}:settings`;
}

const SETS = [EXCLUDE_SET, ...TARGET_NAMES.flatMap((name) => [targetKey(name), settingsKey(name)])];

function recordedIn({ files }: ManifestSubject, key: string): string[] {
  return [...files.records].flatMap(([path, { ownership }]) => (ownership?.set === key ? path : []));
}

function targetItems(subject: ManifestSubject, { ontology, base }: UserPlans, plan: TargetPlan): PlanItem[] {
  const { name, files, clashes } = plan;
  const { root, settings } = USER_FOLDERS[name]();
  const [key, owner] = [targetKey(name), `the user folder of ${name}`];
  const dependsOn = [layerChangeId(ontology.ontology.name, MAIN), changeId(subject.files.group, EXCLUDE_SET)];
  const isNew = recordedIn(subject, key).length === 0;
  const keys = files.filter((file) => "keys" in file);
  const servers = keys.flatMap(itemsOf).flatMap((item) => {
    const server = item.kind === "mcp" && base.servers.get(item.name);
    return server ? describeServer(item.name, server) : [];
  });
  const own = [...new Set(clashes.map(({ place }) => place))];
  const summary = `${name} gets your own ${listed(own)}, and not the base's`;
  return [
    fileSet({
      ...{ key, owner, dependsOn },
      target: displayPath(root),
      files: files.filter((file) => !("keys" in file)),
      action: isNew ? "create" : "update",
      summary: `${name} gets the base: ${summaryOf(plan, "nothing")}`,
      details: [...(ontology.mainIsShared ? [] : [WHOLE_MAIN]), ...lossLines(plan)],
      noDiffs: isNew || !subject.context.request.diffs,
    }),
    // These files hold the user's tokens and account, so no diff shows them.
    fileSet({
      ...{ key: settingsKey(name), owner, dependsOn },
      target: displayPath(settings.path),
      files: keys,
      details: servers,
      noDiffs: true,
    }),
    ...(own.length > 0 ? [notice(key, summary, "To get the base's, rename or remove yours.")] : []),
  ];
}

/** A user folder may lie in the user's dotfiles, whose `git status` stays clean. */
async function excludeBlocks(home: string, paths: string[]): Promise<BlockFile[]> {
  const blocks = groupBy(paths, repositoryOf).map(async (inside): Promise<BlockFile[]> => {
    const repository = repositoryOf(inside[0]);
    if (!repository) return [];
    const lines = inside.map((path) => patternFor(pathIn(repository, path))).sort(compareText);
    const marker = printable(`wopal user folders (${home})`);
    return [{ path: await excludeFile(repository), policy: "block", marker, lines }];
  });
  return (await Promise.all(blocks)).flat();
}

/** `base.targets`: the base in each agent's user folder, beside the user's own files. */
export const userTargets = blockingOnBadSettings("targets", SETS, async (subject: ManifestSubject) => {
  const { context, files } = subject;
  const ontology = baseOntology(subject);
  if (ontology === undefined || ontology?.main.blocker) return SETS.map(keep);
  // Without a base the state keeps no record, so its files cannot wait for a prune.
  if (ontology === null) return SETS.map((key) => fileSet({ key, owner: key, files: [], noDiffs: true }));
  const planned = await userPlans(context);
  const off = TARGET_NAMES.filter((name) => !files.prune && !context.manifest.base?.targets.includes(name));
  const hidden = [
    ...(planned?.plans ?? []).flatMap((plan) => plan.files.flatMap((file) => ("keys" in file ? [] : file.path))),
    ...off.flatMap((name) => recordedIn(subject, targetKey(name))),
  ];
  return [
    fileSet({
      key: EXCLUDE_SET,
      owner: "the user folders",
      target: "info/exclude",
      files: await excludeBlocks(context.manifest.home, hidden),
      summary: hidden.length > 0 ? "keeps the base's files out of git status" : "there are no files to hide",
      noDiffs: true,
    }),
    ...(planned?.plans.flatMap((plan) => targetItems(subject, planned, plan)) ?? []),
  ];
});

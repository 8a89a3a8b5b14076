import { join, resolve } from "node:path";
import type { Server } from "../../capabilities/server.js";
import { groupBy, listed, plural } from "../../common/text.js";
import type { FileScope } from "../../core/files/inspect.js";
import { inspectPath } from "../../core/files/inspect.js";
import type { FileSet, PlanItem } from "../../core/plan.js";
import { blocked, changeId, fileSet, keep, notice } from "../../core/plan.js";
import { blockingOnBadSettings } from "../../core/resource.js";
import type { TargetName } from "../../generated/manifest.js";
import { CONTEXT_FILES, WORKTREE } from "../../home/layout.js";
import { decoded } from "../../host/large-files.js";
import { displayPath } from "../../host/paths.js";
import { readable, TARGET_NAMES } from "../../targets/index.js";
import { hasMemory, withWriteQuestion } from "../../targets/memory.js";
import type { ContextFile, Item } from "../../targets/target.js";
import { userSetup } from "../home/user-setup.js";
import { declaredInputs, spaceCapabilities, spaceServers, spaceSettings } from "./agent-setup.js";
import type { SpaceCheckout } from "./checkouts.js";
import { EXCLUDE_SET, excludeBlocks, observeCheckout } from "./checkouts.js";
import { checkoutFinder, ROOT, unhiddenPaths } from "./scope.js";
import type { SpaceSubject } from "./subject.js";
import type { TargetPlan } from "./target-files.js";
import { planTargets, targetKey, targetOf } from "./target-files.js";

const COUNTED: [kind: Item["kind"], noun: string][] = [
  ["rule", "rule"],
  ["skill", "skill"],
  ["agent", "agent"],
  ["command", "command"],
  ["mcp", "server"],
];

interface ObservedTargets {
  /** Those that the targets write into, and those that still hold their files. */
  checkouts: SpaceCheckout[];
  plans: TargetPlan[];
  servers: Map<string, Server>;
  unreadable: { file: string; reason: string }[];
}

/** The files and links on record of every target, on or off. */
function recordedFiles({ records }: FileScope): [path: string, target: TargetName][] {
  return [...records].flatMap(([path, { entry, ownership }]): [string, TargetName][] => {
    const target = targetOf(ownership?.set);
    return target && entry?.kind !== "folder" ? [[path, target]] : [];
  });
}

async function contextOf({ files }: SpaceSubject): Promise<ContextFile[]> {
  const found = CONTEXT_FILES.map(async (path) => {
    const { content } = await inspectPath(files, path);
    return content ? [{ path, text: decoded(content) }] : [];
  });
  return (await Promise.all(found)).flat();
}

export async function observeTargets(subject: SpaceSubject): Promise<ObservedTargets> {
  const { space, files } = subject;
  const targets = TARGET_NAMES.filter((name) => space.targets.includes(name));
  const wanted =
    targets.length > 0 ? ["", ...space.repos.filter((repo) => repo.hasTargets).map(({ path }) => path)] : [];
  const holding = recordedFiles(files)
    .map(([path]) => path)
    .map(checkoutFinder(files));
  const found = await Promise.all(
    [...new Set([...wanted, ...holding])].map((folder) => observeCheckout(subject, folder)),
  );
  const checkouts = found.filter((checkout) => checkout !== undefined);
  if (targets.length === 0) return { checkouts, plans: [], servers: new Map(), unreadable: [] };

  const [all, settings, context] = await Promise.all([
    spaceCapabilities(subject),
    spaceSettings(subject),
    contextOf(subject),
  ]);
  const { capabilities, unreadable } = readable(all, settings);
  const servers = spaceServers(subject, capabilities, settings);
  const open = checkouts.filter(({ folder, claimedBy }) => wanted.includes(folder) && claimedBy === undefined);
  const plans = planTargets(
    subject,
    open,
    {
      root: space.path,
      targets,
      context,
      capabilities,
      servers,
      settings: hasMemory({ servers }) ? withWriteQuestion(settings) : settings,
      readText: (path) => files.fs.text(join(space.path, path)),
    },
    await userSetup(subject, capabilities, servers),
  );
  return { checkouts, plans, servers, unreadable };
}

/** "12 skills, 3 agents, 2 servers, also in 1 repository" */
export function summaryOf({ arrived }: TargetPlan, otherwise = "the space's context"): string {
  const items = [...arrived.values()].flat();
  const counts = COUNTED.flatMap(([kind, noun]) => {
    const names = new Set(items.filter((item) => item.kind === kind).map(({ name }) => name));
    return names.size > 0 ? plural(names.size, noun) : [];
  });
  const repositories = arrived.size > 1 ? `, also in ${plural(arrived.size - 1, "repository", "repositories")}` : "";
  return (counts.join(", ") || otherwise) + repositories;
}

/** A line for each reason. It names the folders where it does not hold for all. */
export function lossLines({ losses, arrived }: Pick<TargetPlan, "losses" | "arrived">): string[] {
  return groupBy(losses, ({ reason, isPartial }) => `${isPartial} ${reason}`).map((alike) => {
    const [{ reason, isPartial }] = alike;
    const kinds = groupBy(alike, ({ kind }) => kind).map((ofKind) => {
      const [{ kind }] = ofKind;
      const names = [...new Set(ofKind.map(({ name }) => name))];
      return kind === "permission" && names.length > 10
        ? `${names.length} permission rules`
        : `${kind} ${listed(names, 5)}`;
    });
    const folders = [...new Set(alike.map(({ folder }) => folder || "the root"))];
    const where = folders.length < arrived.size ? ` in ${listed(folders)}` : "";
    return `${isPartial ? "only part of" : "without"} ${kinds.join("; ")}${where}: ${reason}`;
  });
}

function targetItems(
  { context, files, space }: SpaceSubject,
  plan: TargetPlan,
  change: Partial<FileSet>,
  isNew: boolean,
): PlanItem[] {
  const { name, prompts, clashes, displaced = [] } = plan;
  const key = targetKey(name);
  const set: FileSet = {
    ...change,
    key,
    owner: `the target ${name}`,
    target: name,
    files: plan.files,
    prepare: displaced.map((path) => ({ kind: "set-aside", path: join(files.root, path) })),
    action: isNew ? "create" : "update",
    summary: summaryOf(plan),
    details: [
      ...displaced.map((path) => `your own ${path} goes to the backup: that name is protected`),
      ...lossLines(plan),
      ...(isNew && prompts.length > 0 ? [`${name} will ask ${prompts.join(", and ")}`] : []),
    ],
    dependsOn: [
      WORKTREE,
      EXCLUDE_SET,
      ...space.repos.map(({ path }) => path).filter((path) => plan.arrived.has(path)),
    ].map((earlier) => changeId(files.group, earlier)),
    countsEdits: !isNew,
    noDiffs: isNew || !context.request.diffs,
  };
  const own = [...new Set(clashes.map(({ place }) => place))];
  const summary = `${name} gets your own ${listed(own)}, and not the space's`;
  return [
    fileSet(set),
    ...(own.length > 0 ? [notice(key, summary, "To get the space's, rename or remove yours.")] : []),
  ];
}

function diff(subject: SpaceSubject, { checkouts, plans, unreadable }: ObservedTargets): PlanItem[] {
  const { files, space } = subject;
  const recorded = recordedFiles(files);
  // The files of a target that is off stay hidden until a prune removes them.
  const left = recorded.filter(([, target]) => !files.prune && !space.targets.includes(target));
  const hidden = [...plans.flatMap((plan) => plan.files.map(({ path }) => path)), ...left.map(([path]) => path)];

  const inputs = declaredInputs(subject);
  const exclude = fileSet({
    key: EXCLUDE_SET,
    owner: "the targets",
    target: "info/exclude",
    files: excludeBlocks(
      files,
      checkouts.filter(({ claimedBy }) => claimedBy === undefined),
      hidden,
    ),
    summary: hidden.length > 0 ? "keeps the targets' files out of git status" : "there are no targets' files to hide",
    dependsOn: [WORKTREE, ...checkouts.map(({ folder }) => folder)].map((key) => changeId(files.group, key)),
    noDiffs: true,
    inputs: plans.length > 0 ? inputs : undefined,
  });
  const claimed = checkouts.flatMap(({ folder, claimedBy, excludeFile }) => {
    if (claimedBy === undefined || plans.length === 0) return [];
    const next = `Turn the targets off in one of the two. If the other is gone, delete its block from ${displayPath(resolve(space.path, excludeFile))}.`;
    return blocked(
      folder || "targets",
      `its files for agents are written by ${claimedBy}`,
      next,
      `targets:${folder || ROOT}`,
    );
  });
  return [
    exclude,
    ...claimed,
    ...plans.flatMap((plan) =>
      targetItems(subject, plan, { inputs }, !recorded.some(([, target]) => target === plan.name)),
    ),
    ...unreadable.map(({ file, reason }) =>
      notice(`unreadable:${file}`, `${WORKTREE}/${file} is left out: ${reason}`, "Correct that file, or `exclude` it."),
    ),
  ];
}

async function unhiddenNotice(scope: FileScope, plans: TargetPlan[]): Promise<PlanItem[]> {
  const paths = await unhiddenPaths(
    scope,
    plans.flatMap(({ files }) => files.map(({ path }) => path)),
  );
  if (paths.length === 0) return [];
  const summary = `git status shows ${listed(paths)}: a \`!\` line of a .gitignore wins over info/exclude`;
  return [notice("targets:unhidden", summary, "List them below that line, or give the repository `targets: false`.")];
}

const SETS = [EXCLUDE_SET, ...TARGET_NAMES.map(targetKey)];

/** `targets`: the space's capabilities in each agent's own formats, at the root and in each repository. */
export const spaceTargets = blockingOnBadSettings("targets", SETS, async (subject: SpaceSubject) => {
  const { space, files, layer } = subject;
  if (layer.blocker) return SETS.map(keep);
  const isUsed =
    space.targets.length > 0 ||
    [...files.records.values()].some(({ ownership }) => SETS.includes(ownership?.set ?? ""));
  if (!isUsed) return [];
  const observed = await observeTargets(subject);
  return [...diff(subject, observed), ...(await unhiddenNotice(files, observed.plans))];
});

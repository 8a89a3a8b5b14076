import { join, posix } from "node:path";
import { CAPABILITY_FOLDERS } from "../../capabilities/kinds.js";
import { hasCode, type WopalError } from "../../common/errors.js";
import { isAtOrBelow } from "../../common/paths.js";
import { hostedRepository } from "../../common/source.js";
import { isText, shellWord } from "../../common/text.js";
import { inspectPath } from "../../core/files/inspect.js";
import { blocked, desire, notice, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import { RUNTIME, STRUCTURE_FILE } from "../../home/layout.js";
import { exists, unlessUnreadable } from "../../host/files.js";
import { bytesOf } from "../../host/large-files.js";
import { type Declaration, listedPaths, reconcileStructure } from "../../structure/edit.js";
import { namedWorktree } from "../../structure/front-matter.js";
import { declaredRows } from "../../structure/rows.js";
import { recordedSpace } from "../context.js";
import { render, type SpaceSubject, templateValues } from "./subject.js";

const TARGET = "STRUCTURE.md";

interface Actual {
  content?: Buffer;
  /** The file's text, or the template's when there is no file. */
  text: string;
  capabilityFolders: string[];
  /** Each path that the text lists, and whether it exists after the plan. */
  listed: Map<string, boolean> | WopalError;
  /** Repositories directly under a declared folder. */
  repositories: string[];
}

/** Whether the space checks out a file or folder of its layer, or something in it. */
async function isCheckedOut({ ontology: { store }, layer, checkout }: SpaceSubject, path: string): Promise<boolean> {
  if (!checkout.files) return (await store.read(`${layer.tree}:${path}`)).type !== "missing";
  return checkout.files.some((file) => isAtOrBelow(path, file));
}

async function existsAfterPlan({ repository, files: { fs, root } }: SpaceSubject, path: string): Promise<boolean> {
  if (repository?.preview && repository.isTracked(path)) return true;
  const absolute = join(root, path);
  // A row stays while its path cannot be looked at.
  if (unlessUnreadable(() => exists(absolute)) === undefined) return true;
  await fs.load(absolute);
  return fs.has(absolute);
}

async function observeListed(subject: SpaceSubject, text: string): Promise<Actual["listed"]> {
  try {
    return new Map(
      await Promise.all(listedPaths(text).map(async (path) => [path, await existsAfterPlan(subject, path)] as const)),
    );
  } catch (error) {
    if (hasCode(error, "STRUCTURE_INVALID")) return error as WopalError;
    throw error;
  }
}

function observeRepositories({ space, skeleton, files: { fs } }: SpaceSubject): string[] {
  const folders = new Set([
    ...space.dirs,
    ...skeleton.folders.map(({ path }) => path).filter((path) => !path.startsWith(RUNTIME)),
  ]);
  const children = [...folders].flatMap((folder) =>
    (unlessUnreadable(() => fs.list(join(space.path, folder))) ?? []).map((name) => `${folder}/${name}`),
  );
  return children.filter((path) => unlessUnreadable(() => fs.has(join(space.path, path, ".git"))));
}

async function observe(subject: SpaceSubject): Promise<Actual> {
  const { skeleton } = subject;
  const { content } = await inspectPath(subject.files, STRUCTURE_FILE);
  const text = (content ?? render(subject, skeleton.structure)).toString();
  const [listed, ...folders] = await Promise.all([
    observeListed(subject, text),
    ...CAPABILITY_FOLDERS.map((folder) => isCheckedOut(subject, folder)),
  ]);
  const capabilityFolders = CAPABILITY_FOLDERS.filter((_, index) => folders[index]);
  return {
    content: content && bytesOf(content),
    text,
    capabilityFolders,
    listed,
    repositories: observeRepositories(subject),
  };
}

/** The repositories that the manifest declared for a space, and no longer does. */
export function formerRepos({ space, location, context }: SpaceSubject): string[] {
  const recorded = recordedSpace(context, space.name, location.formerName)?.repos ?? [];
  return recorded.filter((path) => !space.repos.some((repo) => repo.path === path));
}

/** The source's repository, unless the file names the fork, where a space's branch is pushed. */
function namedRepository(subject: SpaceSubject, text: string): { repo: string; project: string } {
  const { ontology, clone } = subject.ontology;
  const { ontologyRepo, ontologyName } = templateValues(subject);
  const forks = [ontology.fork?.url, ...clone.remotes.values()]
    .flatMap((url) => (url && hostedRepository(url)?.path) || [])
    .filter((path) => path !== ontologyRepo);
  const named = forks.length > 0 ? namedWorktree(text) : {};
  const fork = forks.find((path) => named.repo?.toLowerCase().startsWith(`${path.toLowerCase()}@`));
  if (!fork || !named.repo) return { repo: ontologyRepo, project: ontologyName };
  const project = named.project === posix.basename(fork) ? named.project : ontologyName;
  return { repo: named.repo.slice(0, fork.length), project };
}

function declarationOf(subject: SpaceSubject, text: string, capabilityFolders: string[]): Declaration {
  const { space, location } = subject;
  const { repo, project } = namedRepository(subject, text);
  return {
    space: space.name,
    ontologyName: project,
    worktreeRepo: `${repo}@${location.branch}`,
    // A local path belongs to one machine, so it is written as the manifest spells it.
    repos: Object.fromEntries(
      space.repos.map(({ path, source }) => [path, { url: source.kind === "path" ? source.label : source.url }]),
    ),
    formerRepos: formerRepos(subject),
    rows: declaredRows({ capabilityFolders, dirs: space.dirs, repos: space.repos }),
  };
}

/** The blocked change for a STRUCTURE.md that wopal will not edit. */
function unreadableStructure({ problems, suggestion }: WopalError): PlanItem {
  return blocked(TARGET, problems.map(({ cause }) => cause).join("; "), suggestion, STRUCTURE_FILE);
}

function diff(subject: SpaceSubject, { content, text, capabilityFolders, listed, repositories }: Actual): PlanItem[] {
  const { space } = subject;
  if (content && !isText(content))
    return [blocked(TARGET, "it is not UTF-8 text", "Save it as UTF-8.", STRUCTURE_FILE)];
  if (!(listed instanceof Map)) return [unreadableStructure(listed)];

  let wanted: string;
  try {
    wanted = reconcileStructure(
      text,
      declarationOf(subject, text, capabilityFolders),
      (path) => listed.get(path) ?? true,
    );
  } catch (error) {
    if (hasCode(error, "STRUCTURE_INVALID")) return [unreadableStructure(error as WopalError)];
    throw error;
  }

  const items = repositories
    .filter((path) => !listed.has(path) && !space.repos.some((repo) => repo.path === path))
    .map((path) =>
      notice(
        path,
        `${path} is a repository that neither the manifest nor STRUCTURE.md lists`,
        `wopal space scan --write --space ${shellWord(space.name)}`,
      ),
    );
  const summary = content ? "lists the space's folders and repositories as they are now" : "created from its template";
  return [
    desire("wopal", { path: STRUCTURE_FILE, policy: "block", text: wanted }, { target: TARGET, summary }),
    ...items,
  ];
}

/** STRUCTURE.md, which wopal shares with the user and their agents. */
export const spaceStructure = resource(observe, diff);

import { join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { perObject } from "../../common/memo.js";
import { holdsSecrets } from "../../common/secrets.js";
import type { WholeFile } from "../../core/files/desired.js";
import { desire, fileSet } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import { MEMORY_FOLDER, WORKTREE } from "../../home/layout.js";
import { contentAt, fileEntry, fileMode, sameEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import { wasMadeElsewhere } from "../../layers/baseline.js";
import type { ManagedFile, Space } from "../../manifest/model.js";
import { isInRepo } from "./repos.js";
import { BOOTSTRAP } from "./scope.js";
import { render, type SpaceSubject } from "./subject.js";

const ENV_FILE = `${WORKTREE}/.env`;
const ENV_TEMPLATE = ".env.example";
const SKELETON = "the ontology's skeleton";

/** Whether the manifest puts something of its own at a path of the skeleton. */
function isOverridden(space: Space, path: string): boolean {
  return space.files.some((file) => file.path === path) || isInRepo(space, path);
}

/** The skeleton's folders, and `dirs`. */
export const spaceFolders: Resource<SpaceSubject> = ({ context, space, skeleton, files }) => {
  const declared = space.dirs.filter((dir) => !space.repos.some(({ path }) => path === dir));
  const folders = new Map<string, string[] | undefined>([
    ...declared.map((path) => [path, undefined] as const),
    ...skeleton.folders.filter(({ path }) => !isInRepo(space, path)).map(({ path, keep }) => [path, keep] as const),
  ]);
  if (space.memory !== undefined) folders.delete(MEMORY_FOLDER);

  return [...folders].map(([path, keep]) => {
    const kept = (keep ?? []).filter(
      (file) => !isOverridden(space, file) && !skeleton.files.some((seed) => seed.path === file),
    );
    const isThere = kept.length > 0 && files.fs.has(join(space.path, path));
    return fileSet({
      key: path,
      target: `${path}/`,
      owner: keep ? SKELETON : context.manifest.placeOf("spaces", space.name, "dirs"),
      action: isThere ? "update" : "create",
      summary: isThere ? `gets its ${kept.map((file) => file.slice(path.length + 1)).join(", ")}` : "new folder",
      files: [
        { path, policy: "seed", folder: true },
        ...kept.map((file): WholeFile => ({ path: file, policy: "seed", content: "", optional: true })),
      ],
    });
  });
};

/** The skeleton's files, less those that the manifest declares itself. */
export const skeletonSeeds = perObject((subject: SpaceSubject): WholeFile[] => {
  const { space, skeleton, isNew } = subject;
  return skeleton.files
    .filter(({ path }) => !isOverridden(space, path))
    .map(({ path, template }) => ({
      path,
      policy: "seed",
      content: render(subject, template),
      noCreate: path === BOOTSTRAP && !isNew,
    }));
});

async function envSeed({ ontology: { store, history }, layer, location, files }: SpaceSubject): Promise<WholeFile[]> {
  // Adopting a worktree adds no file to it.
  const isAdopted = location.worktree.kind === "attached" && !files.records.has(ENV_FILE);
  if (isAdopted && wasMadeElsewhere(history, layer.tip)) return [];
  const [content, tracked] = await Promise.all([
    store.readFile(layer.tree, ENV_TEMPLATE),
    store.read(`${layer.tree}:.env`),
  ]);
  // A link in the worktree may be the ontology's.
  return content && tracked.type === "missing"
    ? [{ path: ENV_FILE, policy: "seed", content, mode: 0o600, noFollow: true }]
    : [];
}

/** The template that a seed was last made from, if it has changed since. The first parent of a baseline is the one before it. */
async function formerTemplate(subject: SpaceSubject, { path, content }: WholeFile): Promise<Buffer | undefined> {
  const { ontology, layer, skeleton, files } = subject;
  const written = files.records.get(path)?.entry;
  if (!written || sameEntry(written, fileEntry(content))) return undefined;
  const trees = new Set<string>();
  for (let id: string | undefined = layer.baseline.commit; id; id = ontology.history.get(id).parents[0])
    trees.add(ontology.history.get(id).tree);
  const source = skeleton.files.find((file) => file.path === path)?.source;
  const versions = await Promise.all([...trees].map((tree) => ontology.store.readFile(tree, source ?? ENV_TEMPLATE)));
  return [...new Set(versions)]
    .map((template) => template && (source ? render(subject, template) : template))
    .find((template) => template && sameEntry(written, fileEntry(template)));
}

export const seededFiles: Resource<SpaceSubject> = async (subject) => {
  const dismissed = subject.context.request.dismissTemplates;
  const seeds = [...skeletonSeeds(subject), ...(await envSeed(subject))];
  return Promise.all(
    seeds.map(async (seed) =>
      desire(SKELETON, { ...seed, dismissed, formerTemplate: await formerTemplate(subject, seed) }),
    ),
  );
};

async function declaredFile(subject: SpaceSubject, file: ManagedFile, place: string): Promise<WholeFile> {
  const { path } = file;
  if ("template" in file) {
    const content = render(subject, await subject.skeleton.template(file.template, place));
    const origin = `the template ${file.template}`;
    return { path, policy: "managed", content, origin, secret: holdsSecrets(origin) };
  }
  const mode = fileMode(realPath(file.from));
  const content = mode === undefined ? undefined : contentAt(file.from);
  if (mode === undefined || !content) {
    const cause = `there is no file ${file.from}`;
    throw new WopalError("FILE_NOT_FOUND", { place, cause, next: "Create it, or correct the path." });
  }
  const origin = displayPath(file.from);
  // A copy of a read-only file, as in a read-only dotfiles store, is still the owner's to write.
  return { path, policy: "managed", content, mode: mode | 0o600, origin, secret: holdsSecrets(origin) };
}

/** `files`. */
export const declaredFiles: Resource<SpaceSubject> = (subject) => {
  const { context, space } = subject;
  return Promise.all(
    space.files.map(async (file) => {
      const place = context.manifest.placeOf("spaces", space.name, "files", file.path);
      return desire(place, await declaredFile(subject, file, place));
    }),
  );
};

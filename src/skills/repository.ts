import { posix } from "node:path";
import { readFrontMatter, SKILL_FILE } from "../capabilities/front-matter.js";
import { WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import { ancestorsOf } from "../common/paths.js";
import { repositoryIdentity, type Source } from "../common/source.js";
import { didYouMean, listed, shortId } from "../common/text.js";
import { refNames } from "../git/fetch.js";
import type { FileTree } from "../git/file-tree.js";
import { parseLfsPointer } from "../git/lfs.js";
import { type NamedSource, Snapshot } from "../git/snapshot.js";
import type { Store } from "../git/store.js";
import { EXECUTABLE_MODE, LINK_MODE, SUBMODULE_MODE, type TreeFile } from "../git/trees.js";
import { decoded } from "../host/large-files.js";
import { type Location, splitLocation } from "../manifest/address.js";
import { folded } from "../manifest/names.js";
import { isUnsafePath } from "./contents.js";
import { skillDigest, skillFiles, skillFolders } from "./layout.js";
import { checkSkillSize, type SkillFile } from "./scan/folder.js";

/** A larger SKILL.md is listed without being read. */
const MOST_BYTES_DESCRIBED = 2 ** 20;
const MOST_BYTES_LISTED = 2 ** 24;

/** A skill that a repository offers. */
interface OfferedSkill {
  /** Its folder's name; for one at the root, the name in its front matter, else the repository's. */
  name: string;
  /** The name in its front matter, under which the directory lists it. */
  title?: string;
  description?: string;
  /** Its folder; "" is the root. */
  path: string;
}

/** A name as the addresses of the directory's pages spell it. */
function slugOf(name = ""): string {
  return folded(name)
    .replace(/[\s_]+/g, "-")
    .replace(/[^\p{L}\p{N}-]/gu, "");
}

/** The skills in one commit of a repository. `place` is where the user named the repository. */
export class SkillRepository {
  readonly source: Source;
  readonly commit: string;
  private readonly place: string;
  private readonly folders = memoized((within: string) => skillFolders(this.tree, within));

  private constructor(
    readonly snapshot: Snapshot,
    readonly tree: FileTree,
    { source, place }: NamedSource,
  ) {
    [this.source, this.commit, this.place] = [source, snapshot.commit, place];
  }

  /** Asks the source where a location's ref, or its default branch, is now. */
  static async atLocation(
    store: Store,
    origin: NamedSource,
    location: Location,
  ): Promise<{ repository: SkillRepository; ref?: string; folder: string }> {
    const { ref, folder } = splitLocation(location, refNames(await store.cache.list(origin.source, origin.place)));
    const snapshot = await Snapshot.atRef(store, origin, ref);
    return { repository: new SkillRepository(snapshot, await snapshot.tree(), origin), ref, folder };
  }

  /** Uses the network only if the commit is not on disk. `wayOut` is for when the source has lost it too. */
  static async atCommit(store: Store, origin: NamedSource, commit: string, wayOut?: string): Promise<SkillRepository> {
    const snapshot = await Snapshot.atCommit(store, origin, commit);
    if (snapshot) return new SkillRepository(snapshot, await snapshot.tree(), origin);
    const cause = `neither this machine nor ${origin.source.label} has commit ${shortId(commit)}`;
    throw new WopalError("PIN_GONE", { place: origin.place, cause, next: wayOut });
  }

  skills(within = ""): Promise<OfferedSkill[]> {
    return Promise.all(this.folders(within).map((folder) => this.describe(folder)));
  }

  hasSkillAt(folder: string): boolean {
    return this.tree.fileAt(`${folder}/${SKILL_FILE}`) !== undefined;
  }

  digestAt(folder: string): string {
    return skillDigest(this.tree, folder);
  }

  /** The folders that answer to a name: by their own, else by front matter. Of several, one in the usual place wins. */
  private async foldersNamed(name: string, within = ""): Promise<string[]> {
    const usual = [`skills/${name}`, name].map((path) => posix.join(within, path));
    const inUsualPlace = usual.find((folder) => posix.basename(folder) === name && this.hasSkillAt(folder));
    if (inUsualPlace) return [inUsualPlace];
    const byFolder = this.folders(within).filter((folder) => posix.basename(folder) === name);
    if (byFolder.length > 0) return byFolder;
    const skills = await this.skills(within);
    const tests: ((skill: OfferedSkill) => boolean)[] = [
      (skill) => skill.name === name,
      ({ title }) => title === name,
      (skill) => slugOf(name) !== "" && [skill.name, skill.title].map(slugOf).includes(slugOf(name)),
    ];
    const found = tests.map((test) => skills.filter(test)).find((some) => some.length > 0) ?? [];
    return found.map(({ path }) => path);
  }

  /** Whether a name is enough to find the skill in this folder. */
  async isOnlyOneNamed(name: string, folder: string): Promise<boolean> {
    const folders = await this.foldersNamed(name);
    return folders.length === 1 && folders[0] === folder;
  }

  /** The folder of the one skill of this name at or below `within`; with no name, of the only skill there. */
  async find(name: string | undefined, within = ""): Promise<string> {
    if ((within !== "" || name === undefined) && this.hasSkillAt(within)) return within;
    const all = this.folders(within);
    const found = name === undefined ? all : await this.foldersNamed(name, within);
    if (found.length === 1) return found[0] as string;
    if (found.length > 1 && name !== undefined) {
      const paths = found.map((path) => path || ".");
      throw this.failure(
        "SKILL_AMBIGUOUS",
        `has several skills "${name}"`,
        `Give the path of one: ${listed(paths, 10)}.`,
      );
    }
    const names = [...new Set((await this.skills(within)).map((offered) => offered.name))];
    if (found.length > 1)
      throw this.failure("SKILL_AMBIGUOUS", "has several skills", `Add @ and one of: ${listed(names, 20)}.`);
    if (within !== "" && all.length === 0) await this.requireSkillAt(within);

    const submodules = this.tree.files.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path);
    const namesake = submodules.find((path) => posix.basename(path) === name);
    if (namesake) throw await this.inSubmodule(namesake);
    const note = submodules.length > 0 ? ` Its submodules are not searched: ${listed(submodules, 5)}.` : "";
    if (name !== undefined)
      throw this.failure("SKILL_NOT_FOUND", `has no skill "${name}"`, didYouMean(name, names) + note);
    throw this.failure("SKILL_NOT_FOUND", `has no ${SKILL_FILE}`, `Check the repository and the ref.${note}`);
  }

  async skillAt(folder: string): Promise<OfferedSkill> {
    await this.requireSkillAt(folder);
    return this.describe(folder);
  }

  /** Reads the skill in a folder, once its size and its paths have been found acceptable. */
  async read(folder: string): Promise<SkillFile[]> {
    await this.requireSkillAt(folder);
    return this.readFiles(skillFiles(this.tree, folder));
  }

  /** The text of a file that describes others. One that is too large for that is read as empty. */
  async textAt(path: string): Promise<string | undefined> {
    const { id } = this.tree.fileAt(path) ?? {};
    if (id === undefined) return undefined;
    return decoded((await this.snapshot.sizeOf(id)) <= MOST_BYTES_LISTED ? await this.snapshot.read(id) : undefined);
  }

  /** Reads the files of one capability, within the limits for a skill. */
  async readFiles(entries: TreeFile[]): Promise<SkillFile[]> {
    const checkSize = (sizes: number[]): void =>
      checkSkillSize(this.place, { files: entries.length, bytes: sizes.reduce((sum, size) => sum + size, 0) });
    checkSize([]);
    this.checkPaths(entries.map(({ path }) => path));
    const sizes = await Promise.all(
      entries.map(({ mode, id }) => (mode === SUBMODULE_MODE ? 0 : this.snapshot.sizeOf(id))),
    );
    checkSize(sizes);

    const files = await Promise.all(entries.map((entry) => this.readFile(entry)));
    const pointers = files.map((file) => (file.kind === "file" ? parseLfsPointer(file.content) : undefined));
    checkSize(sizes.map((size, index) => pointers[index]?.size ?? size));
    return Promise.all(
      files.map(async (file, index) => {
        const pointer = pointers[index];
        return pointer ? { ...file, content: await this.snapshot.readLarge(pointer, file.path, this.place) } : file;
      }),
    );
  }

  failure(code: string, fact: string, next: string): WopalError {
    return new WopalError(code, {
      place: this.place,
      cause: `${this.source.label} at ${shortId(this.commit)} ${fact}`,
      next,
    });
  }

  private async requireSkillAt(folder: string): Promise<void> {
    if (this.hasSkillAt(folder)) return;
    const submodule = this.tree.submoduleAt(`${folder}/${SKILL_FILE}`);
    if (submodule) throw await this.inSubmodule(submodule);
    if (this.tree.files.some(({ path }) => path === posix.join(folder, SKILL_FILE))) {
      const fact = `has a link for the ${SKILL_FILE} in "${folder || "."}", which leads to no file of the repository`;
      throw this.failure("SKILL_NOT_FOUND", fact, "Tell its author.");
    }
    const folders = this.folders("").map((path) => path || ".");
    const next = didYouMean(folder, folders, "Its skills are in");
    throw this.failure("SKILL_NOT_FOUND", `has no ${SKILL_FILE} in "${folder || "."}"`, next);
  }

  private async inSubmodule(path: string): Promise<WopalError> {
    const url = await this.snapshot.submoduleUrl(path);
    const fact = `has "${path}" as a git submodule, whose files are in another repository`;
    return this.failure("SKILL_NOT_FOUND", fact, `Take the skill from that one${url ? `: ${url}` : "."}`);
  }

  /** Git stores any path that it is given, also one below a link. */
  private checkPaths(paths: string[]): void {
    const taken = new Set(paths.map(folded));
    const unsafe = paths.find(
      (path, index) =>
        isUnsafePath(path) || path === paths[index - 1] || ancestorsOf(folded(path)).some((above) => taken.has(above)),
    );
    if (unsafe === undefined) return;
    const cause = `has the path "${unsafe}" in this skill, which could lead out of its folder or into a .git`;
    throw this.failure("SKILL_UNSAFE_PATH", cause, "Do not use this version of the skill, and tell its author.");
  }

  private async readFile({ path, mode, id }: TreeFile): Promise<SkillFile> {
    if (mode === SUBMODULE_MODE) return { path, kind: "unreadable", reason: "it is a git submodule" };
    if (path.includes("\ufffd")) return { path, kind: "unreadable", reason: "its name is not UTF-8" };
    const content = await this.snapshot.read(id);
    if (!content) return { path, kind: "unreadable", reason: "git has no content for it" };
    if (mode === LINK_MODE) return { path, kind: "link", target: content.toString() };
    return { path, kind: "file", content, executable: mode === EXECUTABLE_MODE };
  }

  private async describe(path: string): Promise<OfferedSkill> {
    const { id = "" } = this.tree.fileAt(`${path}/${SKILL_FILE}`) ?? {};
    const content = (await this.snapshot.sizeOf(id)) <= MOST_BYTES_DESCRIBED ? await this.snapshot.read(id) : undefined;
    const { name: title, description } = readFrontMatter(decoded(content), posix.basename(path));
    const name = posix.basename(path) || title || posix.basename(repositoryIdentity(this.source.url));
    return { name, title, description, path };
  }
}

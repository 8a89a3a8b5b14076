import { posix } from "node:path";
import { readFrontMatter, SKILL_FILE } from "../capabilities/front-matter.js";
import { WopalError } from "../common/errors.js";
import { ancestorsOf } from "../common/paths.js";
import { repositoryIdentity, type Source } from "../common/source.js";
import { didYouMean, listed, shortId } from "../common/text.js";
import { resolveRef, type Store } from "../git/store.js";
import { EXECUTABLE_MODE, LINK_MODE, type TreeFile, type Version } from "../git/trees.js";
import { folded } from "../manifest/names.js";
import { isInstallable, isUnsafePath } from "./contents.js";
import { checkSkillSize, type SkillFile } from "./scan/folder.js";

const SUBMODULE_MODE = "160000";
/** A larger SKILL.md is listed without being read. */
const MOST_BYTES_DESCRIBED = 2 ** 20;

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

/** A skill's files, for the scanner and, less the unreadable ones, for git. */
interface SkillContents {
  files: SkillFile[];
  versions: Map<string, Version>;
}

/** One commit of a repository of skills, in the cache. `place` is where the user named the repository. */
export class SkillRepository {
  private constructor(
    private readonly store: Store,
    readonly source: Source,
    readonly commit: string,
    private readonly place: string,
    private readonly files: TreeFile[],
  ) {}

  /** Asks the source where a ref, or its default branch, is now. */
  static async atRef(store: Store, source: Source, ref: string | undefined, place: string): Promise<SkillRepository> {
    const commit = await resolveRef(store, source, await store.cache.fetch(source, place), ref, place);
    return new SkillRepository(store, source, commit, place, await store.listFiles(commit));
  }

  /** Uses the network only if the commit is not on disk. `wayOut` is for when the source has lost it too. */
  static async atCommit(
    store: Store,
    source: Source,
    commit: string,
    place: string,
    wayOut: string,
  ): Promise<SkillRepository> {
    const isMissing = async (): Promise<boolean> => !(await store.idOf(`${commit}^{commit}`));
    if (await isMissing()) {
      await store.cache.fetch(source, place);
      if (await isMissing()) await store.cache.fetchCommit(source, commit);
      const cause = `neither this machine nor ${source.label} has commit ${shortId(commit)}`;
      if (await isMissing()) throw new WopalError("PIN_GONE", { place, cause, next: wayOut });
    }
    return new SkillRepository(store, source, commit, place, await store.listFiles(commit));
  }

  skills(): Promise<OfferedSkill[]> {
    const manuals = this.files.filter(({ path }) => posix.basename(path) === SKILL_FILE);
    return Promise.all(manuals.map((manual) => this.describe(manual)));
  }

  /** The skills that answer to a name: by folder, else by front matter. Of several, one in the usual place wins. */
  async skillsNamed(name: string): Promise<OfferedSkill[]> {
    const skills = await this.skills();
    const tests: ((skill: OfferedSkill) => boolean)[] = [
      ({ path }) => path === `skills/${name}`,
      ({ path }) => path === name,
      (skill) => skill.name === name,
      ({ title }) => title === name,
    ];
    return tests.map((test) => skills.filter(test)).find((found) => found.length > 0) ?? [];
  }

  /** The one skill of this name; with no name, the repository's only one. */
  async skillNamed(name: string | undefined): Promise<OfferedSkill> {
    const [skill, ...others] = name === undefined ? await this.skills() : await this.skillsNamed(name);
    if (skill && others.length === 0) return skill;
    if (skill && name !== undefined) {
      const paths = listed(
        [skill, ...others].map(({ path }) => path || "."),
        10,
      );
      throw this.failure("SKILL_AMBIGUOUS", `has several skills "${name}"`, `Give the path of one: ${paths}.`);
    }
    const names = (await this.skills()).map((offered) => offered.name);
    if (skill) throw this.failure("SKILL_AMBIGUOUS", "has several skills", `Add @ and one of: ${listed(names, 20)}.`);
    if (name !== undefined) throw this.failure("SKILL_NOT_FOUND", `has no skill "${name}"`, didYouMean(name, names));
    throw this.failure("SKILL_NOT_FOUND", `has no ${SKILL_FILE}`, "Check the repository and the ref.");
  }

  async skillAt(folder: string): Promise<OfferedSkill> {
    const manual = this.files.find(({ path }) => path === (folder ? `${folder}/${SKILL_FILE}` : SKILL_FILE));
    if (manual) return this.describe(manual);
    const folders = (await this.skills()).map(({ path }) => path || ".");
    const next = didYouMean(folder, folders, "Its skills are in");
    throw this.failure("SKILL_NOT_FOUND", `has no ${SKILL_FILE} in "${folder || "."}"`, next);
  }

  /** Reads the skill in a folder, once its size and its paths have been found acceptable. */
  async read(folder: string): Promise<SkillContents> {
    await this.skillAt(folder);
    const prefix = folder && `${folder}/`;
    const entries = this.files
      .filter(({ path }) => path.startsWith(prefix))
      .map((file) => ({ ...file, path: file.path.slice(prefix.length) }))
      .filter(({ path }) => isInstallable(path));
    checkSkillSize(this.place, { files: entries.length, bytes: entries.reduce((sum, { size }) => sum + size, 0) });
    this.checkPaths(entries.map(({ path }) => path));

    const files = await Promise.all(entries.map((entry) => this.readFile(entry)));
    const readable = entries.filter((_, index) => files[index]?.kind !== "unreadable");
    return { files, versions: new Map(readable.map(({ path, mode, id }) => [path, { mode, id }])) };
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
    const found = await this.store.read(id);
    if (found.type !== "blob") return { path, kind: "unreadable", reason: "git has no content for it" };
    if (mode === LINK_MODE) return { path, kind: "link", target: found.content.toString() };
    return { path, kind: "file", content: found.content, executable: mode === EXECUTABLE_MODE };
  }

  private async describe(manual: TreeFile): Promise<OfferedSkill> {
    const path = manual.path.slice(0, -SKILL_FILE.length).replace(/\/$/, "");
    const file = manual.size <= MOST_BYTES_DESCRIBED ? await this.readFile(manual) : undefined;
    const text = file?.kind === "file" ? new TextDecoder().decode(file.content) : "";
    const { name: title, description } = readFrontMatter(text, posix.basename(path));
    const name = posix.basename(path) || title || posix.basename(repositoryIdentity(this.source.url));
    return { name, title, description, path };
  }

  private failure(code: string, fact: string, next: string): WopalError {
    return new WopalError(code, {
      place: this.place,
      cause: `${this.source.label} at ${shortId(this.commit)} ${fact}`,
      next,
    });
  }
}

import { type Problem, WopalError } from "../../common/errors.js";
import type { Source } from "../../common/source.js";
import { plural } from "../../common/text.js";
import { containedPath, fileLabel, realPath } from "../../host/paths.js";
import { parseRepositoryAddress } from "../address.js";
import { folded, isRefName, nameFault } from "../names.js";
import { expandPath } from "../paths.js";
import { lineOf, originOf, type Tree, treeAt } from "../read/tree.js";
import { confusableHint } from "../read/yaml.js";
import { parseSource, STARTER } from "../source.js";

export type KeyPath = readonly string[];

const MAX_SHOWN = 100;

/** Collects what is wrong with a manifest, so that all of it is reported at once. */
export class ProblemList {
  private readonly found: (Problem & { keyPath: KeyPath })[] = [];
  private readonly faulty = new Set<string>();

  constructor(
    private readonly path: string,
    private readonly tree: Tree,
  ) {}

  placeOf(keyPath: KeyPath): string {
    const line = lineOf(this.tree, keyPath);
    return `${fileLabel(originOf(this.tree, keyPath).file ?? this.path)}${line ? `:${line}` : ""}  ${keyPath.join(".")}`.trimEnd();
  }

  /** Keeps only the first problem of a value, since later ones inside it would follow from that one. */
  add(keyPath: KeyPath, cause: string, next?: string): void {
    if (this.isFaulty(keyPath)) return;
    this.faulty.add(JSON.stringify(keyPath));
    this.found.push({ keyPath, cause, next });
  }

  /** A fault in a key itself, which says nothing about the value under it. */
  addForKey(keyPath: KeyPath, cause: string, next?: string): void {
    if (!this.isFaulty(keyPath)) this.found.push({ keyPath, cause, next });
  }

  isFaulty(keyPath: KeyPath): boolean {
    if (this.faulty.size === 0) return false;
    return this.faulty.has(JSON.stringify(keyPath)) || (keyPath.length > 0 && this.isFaulty(keyPath.slice(0, -1)));
  }

  /** Returns the result of `read`, or records the WopalError that it throws as a problem at the key. */
  attempt<T>(keyPath: KeyPath, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof WopalError)) throw error;
      this.add(keyPath, error.message, error.suggestion);
      return undefined;
    }
  }

  /** To YAML, a key whose colon is followed by a no-break space is just text, so the value is searched too. */
  private withHint(keyPath: KeyPath, next: string | undefined): string | undefined {
    const value = treeAt(this.tree, keyPath);
    const suspect = `${keyPath.at(-1) ?? ""} ${(value?.kind === "scalar" && value.spelling) || ""}`;
    const { text } = originOf(this.tree, keyPath);
    const hint = text && confusableHint(text, suspect, lineOf(this.tree, keyPath));
    return hint ? `${hint} ${next ?? ""}`.trimEnd() : next;
  }

  throwIfAny(): void {
    if (this.found.length === 0) return;
    const problems: Problem[] = this.found
      .map((problem) => ({ ...problem, line: lineOf(this.tree, problem.keyPath) ?? 0 }))
      .sort((a, b) => a.line - b.line)
      .slice(0, MAX_SHOWN)
      .map(({ keyPath, cause, next }) => ({
        place: this.placeOf(keyPath),
        keyPath,
        cause,
        next: this.withHint(keyPath, next),
      }));
    const rest = this.found.length - problems.length;
    if (rest > 0) problems.push({ cause: `and ${plural(rest, "more error")}` });
    throw new WopalError("MANIFEST_INVALID", problems);
  }
}

/** A key path in the manifest, with parsers for common kinds of value. They record a problem instead of throwing. */
export class Key {
  constructor(
    private readonly problems: ProblemList,
    private readonly folder: string,
    private readonly keyPath: KeyPath = [],
  ) {}

  at(...keys: (string | number)[]): Key {
    return new Key(this.problems, this.folder, [...this.keyPath, ...keys.map(String)]);
  }

  toString(): string {
    return this.keyPath.join(".");
  }

  get isFaulty(): boolean {
    return this.problems.isFaulty(this.keyPath);
  }

  refuse(cause: string, next?: string): void {
    this.problems.add(this.keyPath, cause, next);
  }

  /** The entries of a map whose keys are names. */
  named<T>(map: Record<string, T> = {}): [name: string, value: T, key: Key][] {
    const seen = new Map<string, string>();
    return Object.entries(map).map(([name, value]) => {
      const sameName = seen.get(folded(name));
      const fault =
        nameFault(name) ?? (sameName && `it differs from "${sameName}" only by case, which some disks ignore`);
      if (fault) this.problems.addForKey([...this.keyPath, name], fault, "Choose another name.");
      seen.set(folded(name), name);
      return [name, value, this.at(name)];
    });
  }

  name(name: string): string {
    const fault = nameFault(name);
    if (fault) this.refuse(fault, "Check its spelling.");
    return name;
  }

  absolutePath(path: string): string {
    return this.attempt(() => expandPath(path, this.folder)) ?? this.folder;
  }

  /** A path with its links resolved. One that cannot be read on this machine is no error in the manifest. */
  path(path: string): string {
    return realPath(this.absolutePath(path));
  }

  /** A path that must stay below `root`, in the spelling `a/b`. */
  innerPath(path: string, root: string): string {
    const contained = /^~($|[/\\])|\$[{A-Za-z_]/.test(path) ? undefined : containedPath(path);
    if (!contained)
      this.refuse(`"${path}" is not a path inside ${root}`, "Write a relative path, with no `..`, `~` or variable.");
    else if (folded(contained).split("/").includes(".git"))
      this.refuse("a `.git` folder is git's own", "Choose another path.");
    return contained ?? path;
  }

  /** The result of `read`, or nothing if it throws: its error is then this key's problem. */
  attempt<T>(read: () => T): T | undefined {
    return this.problems.attempt(this.keyPath, read);
  }

  /** The address of a whole repository. `given` is the ref that the key `refKey` beside it has. */
  address(text: string, refKey: Key, given?: string): { repository: string; ref?: string } {
    const { repository = text, ref } = this.attempt(() => parseRepositoryAddress(text)) ?? {};
    if (ref !== undefined && given !== undefined && ref !== given)
      refKey.refuse(`the address names the ref "${ref}" already`, "Keep one of the two.");
    return { repository, ref: refKey.ref(given) ?? this.ref(ref) };
  }

  source(spec: string): Source {
    return this.attempt(() => parseSource(spec, this.folder)) ?? parseSource(STARTER, this.folder);
  }

  /** A source that git can clone. */
  repository(spec: string): Source {
    if (spec === STARTER) this.refuse(`${STARTER} is not a repository`, "Write owner/repo, a git URL or a path.");
    return this.source(spec);
  }

  ref(ref: string | undefined): string | undefined {
    if (ref !== undefined && !isRefName(ref)) {
      const next = /^[~^<>=]/.test(ref)
        ? "A range of versions goes under an ontology's `version`."
        : "Check its spelling.";
      this.refuse(`"${ref}" cannot be the name of a branch, tag or commit`, next);
    }
    return ref;
  }
}

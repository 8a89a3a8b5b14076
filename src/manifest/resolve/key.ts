import { messageOf } from "../../common/errors.js";
import type { Source } from "../../common/source.js";
import { containedPath, realPath } from "../../host/paths.js";
import { expandPath } from "../expand.js";
import type { Findings, KeyPath } from "../findings.js";
import { folded, isRefName, nameFault } from "../names.js";
import { parseSource, STARTER } from "../source.js";

/** A place in the manifest. It reads the kinds of value that many keys share, and notes a fault instead of throwing. */
export class Key {
  constructor(
    private readonly findings: Findings,
    private readonly folder: string,
    private readonly keyPath: KeyPath = [],
  ) {}

  at(...keys: (string | number)[]): Key {
    return new Key(this.findings, this.folder, [...this.keyPath, ...keys.map(String)]);
  }

  toString(): string {
    return this.keyPath.join(".");
  }

  get isFaulty(): boolean {
    return this.findings.isFaulty(this.keyPath);
  }

  refuse(cause: string, next?: string): void {
    this.findings.add(this.keyPath, cause, next);
  }

  /** The entries of a map whose keys are names. */
  named<T>(map: Record<string, T> = {}): [name: string, value: T, key: Key][] {
    const seen = new Map<string, string>();
    return Object.entries(map).map(([name, value]) => {
      const twin = seen.get(folded(name));
      const fault = nameFault(name) ?? (twin && `it differs from "${twin}" only by case, which some disks ignore`);
      if (fault) this.findings.addForKey([...this.keyPath, name], fault, "Choose another name.");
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
    return this.findings.attempt(this.keyPath, () => expandPath(path, this.folder)) ?? this.folder;
  }

  /** A path with its links resolved. What is skipped may lie where this machine's user cannot look. */
  path(path: string, skipped = false): string {
    const absolute = this.absolutePath(path);
    try {
      return realPath(absolute);
    } catch (error) {
      if (!skipped)
        this.refuse(`the path cannot be followed (${messageOf(error)})`, "Check its links and permissions.");
      return absolute;
    }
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

  source(spec: string): Source {
    return (
      this.findings.attempt(this.keyPath, () => parseSource(spec, this.folder)) ?? parseSource(STARTER, this.folder)
    );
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

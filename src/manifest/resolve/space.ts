import { hostname } from "node:os";
import picomatch from "picomatch";
import { KIND_NAMES, KINDS, REFERENCE_KINDS } from "../../capabilities/kinds.js";
import { isAtOrBelow } from "../../common/paths.js";
import { didYouMean, listed } from "../../common/text.js";
import type {
  FileConfig,
  RepoConfig,
  SkillConfig,
  SpaceConfig,
  TypeConfig,
  UseConfig,
  WhenConfig,
} from "../../generated/manifest.js";
import { MEMORY_FOLDER, RUNTIME, STRUCTURE_FILE, WORKTREE } from "../../home/layout.js";
import { parseAddress, withRef } from "../address.js";
import {
  type Additions,
  COMMON_TYPE,
  type ExternalSkill,
  type ManagedFile,
  type Repo,
  type Space,
  type UseEntry,
} from "../model.js";
import { folded } from "../names.js";
import type { Key } from "./key.js";

export function resolveSpace(
  name: string,
  config: SpaceConfig,
  key: Key,
  ontologies: Set<string>,
  profile: string | undefined,
): Omit<Space, "targets" | "mcp"> {
  const skipped = isSkipped(config.when, profile);
  const include = resolveSelection(config.include, key.at("include"));
  return {
    name,
    path: key.at("path").path(config.path),
    repo: resolveRoot(config.repo, key.at("repo")),
    ontology: chooseOntology(config.ontology, ontologies, key.at("ontology")),
    type: key.at("type").name(config.type ?? COMMON_TYPE),
    include,
    exclude: resolveSelection(config.exclude, key.at("exclude"), new Set(include)),
    settings: config.settings ?? {},
    ...resolveAdditions(config, key),
    ...resolveContents(config, key),
    memory: config.memory && key.at("memory").path(config.memory),
    skipped,
  };
}

/** The ontology that a key names, else the only one. */
export function chooseOntology(name: string | undefined, ontologies: Set<string>, key: Key): string {
  if (name !== undefined && ontologies.has(name)) return name;
  const names = [...ontologies];
  if (names.length === 0) {
    key.refuse("the manifest declares no ontology", "Add one under `ontologies`; its `source` can be builtin:starter.");
  } else if (name !== undefined) {
    key.refuse(`the manifest declares no ontology "${name}"`, didYouMean(name, names));
  } else if (names.length > 1) {
    key.refuse("a space must name its ontology when there are several", `Name one of: ${listed(names, 20)}.`);
  }
  return name ?? names[0] ?? "";
}

export function resolveSelection(items: string[] | undefined, key: Key, included = new Set<string>()): string[] {
  items?.forEach((item, index) => {
    const [, kind = "", reference = ""] = /^([^:]*):(\S.*)$/s.exec(item) ?? [];
    const at = key.at(index);
    if (!reference)
      at.refuse(`"${item}" is not <kind>:<name>`, "Write it like skill:pdf or rule:python.md, with no space.");
    if (!REFERENCE_KINDS.includes(kind))
      at.refuse(`"${kind}" is not a kind of capability`, didYouMean(kind, REFERENCE_KINDS, "The kinds are"));
    at.innerPath(reference, "the ontology");
    if (included.has(item)) at.refuse(`"${item}" is also in \`include\``, "Keep one of the two.");
  });
  return [...new Set(items)];
}

/** Whether `when` leaves something out on this machine. */
export function isSkipped(when: WhenConfig | undefined, profile: string | undefined): boolean {
  const matches = [
    when?.os?.some((os) => os === process.platform),
    when?.host?.some(matchesHost),
    when?.profile?.some((name) => name === profile),
  ];
  return matches.includes(false);
}

/** macOS adds `.local` or the network's domain to the name, so the short name counts too. */
function matchesHost(pattern: string): boolean {
  const host = hostname();
  return (
    pattern !== "" &&
    [host, host.replace(/\..*/, "")].some((name) => picomatch.isMatch(name, pattern, { nocase: true }))
  );
}

export function resolveAdditions({ skills, use, overlay }: TypeConfig, key: Key): Additions {
  return {
    skills: key
      .at("skills")
      .named(skills)
      .map((entry) => resolveSkill(...entry)),
    use: key
      .at("use")
      .named(use)
      .map((entry) => resolveUse(...entry)),
    overlays: [overlay ?? []].flat().flatMap((written, index) => {
      const at = Array.isArray(overlay) ? ["overlay", `${index}`] : ["overlay"];
      return written ? { folder: key.at(...at).path(written), written, key: at } : [];
    }),
  };
}

function resolveSkill(name: string, config: SkillConfig, key: Key): ExternalSkill & { isNamed: boolean } {
  const { source, path, ref, accept = [] } = typeof config === "string" ? { source: config } : config;
  const sourceKey = typeof config === "string" ? key : key.at("source");
  const address = sourceKey.attempt(() => parseAddress(source)) ?? { repository: source };
  const repository = sourceKey.repository(address.repository);
  sourceKey.ref(address.ref);
  return {
    name,
    source: repository,
    path: path && (/^\.\/?$/.test(path) ? "" : key.at("path").innerPath(path, "the skill's repository")),
    nameInSource: address.name ?? name,
    isNamed: address.name !== undefined,
    ...key.at("ref").attempt(() => withRef(address, key.at("ref").ref(ref))),
    accept,
  };
}

function resolveUse(name: string, config: UseConfig, key: Key): UseEntry {
  const entry = resolveSkill(name, config, key);
  const only = (typeof config === "string" ? undefined : config.only) ?? [];
  const checkReference = (item: string, at: Key): void => {
    const [, kind] = /^([^:]*):\S/.exec(item) ?? [];
    if (kind === undefined) at.refuse(`"${item}" is not <kind>:<name>`, "Write it like agent:reviewer, with no space.");
    else if (!Object.hasOwn(KINDS, kind))
      at.refuse(`"${kind}" is not a kind of capability`, didYouMean(kind, KIND_NAMES, "The kinds are"));
  };
  for (const [index, item] of only.entries()) checkReference(item.replace(/^!/, ""), key.at("only", index));
  for (const [index, item] of entry.accept.entries()) {
    if (item.includes("*"))
      key.at("accept", index).refuse("a pattern would accept what a later version adds", "Name each one.");
    if (item.includes(":")) checkReference(item, key.at("accept", index));
  }
  if (typeof config !== "string" && config.only?.length === 0)
    key.at("only").refuse("it would take nothing", "Name a capability, or remove this key.");
  if (entry.isNamed && (entry.path ?? entry.folder) !== undefined)
    key.refuse("it has both a folder and an @name", "Keep one of the two.");
  return { ...entry, only };
}

/** Something that the manifest puts at a path in a space. */
interface DeclaredPath {
  kind: "folder" | "repository" | "file";
  path: string;
  key: Key;
}

/** A space's `dirs`, `repos` and `files`. */
function resolveContents(config: SpaceConfig, key: Key): Pick<Space, "dirs" | "repos" | "files"> {
  const declared: DeclaredPath[] = [];
  const declare = (kind: DeclaredPath["kind"], written: string, at: Key): string => {
    const path = at.innerPath(written, "the space");
    const fault = reservedFault(kind, folded(path), config.memory !== undefined);
    if (fault) at.refuse(fault, "Choose another path. To change a space's capabilities, use `overlay`.");
    if (!at.isFaulty) declared.push({ kind, path, key: at });
    return path;
  };
  const dirs = (config.dirs ?? []).map((dir, index) => declare("folder", dir, key.at("dirs", index)));
  const repos = Object.entries(config.repos ?? {}).map(([path, repo]) => {
    const at = key.at("repos", path);
    return resolveRepo(declare("repository", path, at), repo, at);
  });
  const files = Object.entries(config.files ?? {}).map(([path, file]) => {
    const at = key.at("files", path);
    return resolveFile(declare("file", path, at), file, at);
  });
  refuseCollisions(declared);
  return { dirs: [...new Set(dirs)], repos, files };
}

function resolveRoot(config: SpaceConfig["repo"], key: Key): Space["repo"] {
  if (typeof config !== "string") return config ? {} : undefined;
  const { repository, ref } = key.address(config, key);
  return { source: key.repository(repository), branch: ref };
}

function resolveRepo(path: string, config: RepoConfig, key: Key): Repo {
  const { url, branch, description, targets } = typeof config === "string" ? { url: config } : config;
  const urlKey = typeof config === "string" ? key : key.at("url");
  const { repository, ref } = urlKey.address(url, key.at("branch"), branch);
  return { path, source: urlKey.repository(repository), branch: ref, description, hasTargets: targets !== false };
}

function resolveFile(path: string, config: FileConfig, key: Key): ManagedFile {
  if (config === "") key.refuse("must not be empty", "Name a local file, or a template.");
  if (typeof config === "string") return { path, from: key.path(config) };
  return { path, template: key.at("template").innerPath(config.template, "the templates folder") };
}

function reservedFault(kind: DeclaredPath["kind"], path: string, linksMemory: boolean): string | undefined {
  const isIn = (root: string): boolean => isAtOrBelow(folded(root), path);
  if (isIn(WORKTREE)) return `${WORKTREE} is the worktree of the space's layer`;
  if (isIn(STRUCTURE_FILE)) return "wopal writes STRUCTURE.md itself";
  if (linksMemory && isIn(MEMORY_FOLDER)) return `${MEMORY_FOLDER} is a link to the space's \`memory\` folder`;
  if (kind === "repository" && isIn(RUNTIME)) return `a repository cannot lie in ${RUNTIME}`;
  if (kind === "file" && (path === RUNTIME || path === MEMORY_FOLDER)) return `${path} is a folder of every space`;
  return undefined;
}

/** Only a plain folder may contain another declared path, and no two may share a path. */
function refuseCollisions(declared: DeclaredPath[]): void {
  const byPath = new Map<string, DeclaredPath>();
  for (const entry of declared) {
    const other = byPath.get(folded(entry.path));
    const repeatsFolder = entry.kind === "folder" && other?.path === entry.path;
    if (!other) byPath.set(folded(entry.path), entry);
    else if (!repeatsFolder)
      entry.key.refuse(`the ${other.kind} "${other.path}" has the same path`, "Keep one of the two.");
  }
  for (const [path, entry] of byPath) {
    for (const { index } of path.matchAll(/\//g)) {
      const outer = byPath.get(path.slice(0, index));
      if (outer && outer.kind !== "folder")
        entry.key.refuse(`it lies inside the ${outer.kind} "${outer.path}"`, "Choose a path outside it.");
    }
  }
}

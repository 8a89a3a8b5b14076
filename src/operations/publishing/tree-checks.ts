import { posix } from "node:path";
import { findCopies } from "../../capabilities/kinds.js";
import { capabilitiesInTree, filesThroughLinks } from "../../capabilities/load.js";
import { Inventory, referenceOf } from "../../capabilities/references.js";
import { WopalError } from "../../common/errors.js";
import { memoized, perObject } from "../../common/memo.js";
import { liesIn } from "../../common/paths.js";
import { findCredentials } from "../../common/secrets.js";
import { groupBy } from "../../common/text.js";
import type { Store } from "../../git/store.js";
import { EXECUTABLE_MODE, LINK_MODE, SUBMODULE_MODE, type TreeFile } from "../../git/trees.js";
import { LOCAL_FILES, SHARED_SETTINGS } from "../../home/layout.js";
import { decoded } from "../../host/large-files.js";
import { archetypeFile, resolveArchetype } from "../../layers/archetypes.js";
import { privateFiles } from "../../layers/private-files.js";
import { loadSkeleton, type SkeletonLocation } from "../../layers/skeleton.js";
import { folded } from "../../manifest/names.js";
import type { SkillFile } from "../../skills/scan/folder.js";
import { scanSkill } from "../../skills/scan/scan.js";
import { reconcileStructure } from "../../structure/edit.js";
import { renderTemplate } from "../../structure/template.js";
import { lineNumberAt } from "../../structure/text.js";
import { agentNames, capabilityFaults, combinationFaults, type Loadable } from "./capability-checks.js";
import { error, type Fault, type Rule, warning, withSuggestion, yamlLine } from "./findings.js";
import { configuredAgents, parseShared, settingsFaults, settingsReferences } from "./settings-checks.js";

async function textOf(store: Store, tree: string, path: string): Promise<string> {
  return decoded(await store.readFile(tree, path));
}

async function loadables(store: Store, tree: string): Promise<Loadable[]> {
  return (await capabilitiesInTree(store, tree)).filter((found): found is Loadable => found.entry !== undefined);
}

async function skillFile(store: Store, { path, mode, id }: TreeFile): Promise<SkillFile> {
  const found = mode === SUBMODULE_MODE ? undefined : await store.read(id);
  if (found?.type !== "blob") return { path, kind: "unreadable", reason: "it is a git submodule" };
  if (mode === LINK_MODE) return { path, kind: "link", target: found.content.toString() };
  return { path, kind: "file", content: found.content, executable: mode === EXECUTABLE_MODE };
}

/** Types share most of their skills, and each is scanned once. `listing` is its files as JSON. */
const scannerOf = perObject((store: Store) =>
  memoized(async (folder: string, listing: string): Promise<Fault[]> => {
    const files = await Promise.all((JSON.parse(listing) as TreeFile[]).map((file) => skillFile(store, file)));
    const { findings } = await scanSkill(posix.basename(folder), files);
    // The front matter is checked with that of the other capabilities.
    return findings
      .filter(({ rule }) => rule !== "front-matter")
      .map(({ rule, severity, file, line, reason, excerpt }) =>
        (severity === "block" ? error : warning)(rule, `${folder}/${file}`, line, `${reason} Found: ${excerpt}`),
      );
  }),
);

const CONFLICT = /^<{7} .*\n[\s\S]*?^={7}\r?\n[\s\S]*?^>{7} /m;

/** The faults that any text file can have. `isScanned` tells that the scan of a skill looks for its credentials. */
function textFaults(path: string, text: string, isScanned: boolean): Fault[] {
  const conflict = text.search(CONFLICT);
  // After an odd number of fences, the markers are an example in a code block.
  const isExample = (text.slice(0, conflict).match(/^\s*```/gm)?.length ?? 0) % 2 === 1;
  const credentials = isScanned ? [] : findCredentials(path, text).filter(({ isPlaceholder }) => !isPlaceholder);
  return [
    ...(conflict < 0 || isExample
      ? []
      : [error("conflict-marker", path, lineNumberAt(text, conflict), "this is the marker of a merge conflict")]),
    ...credentials.map(({ start }) =>
      error("credential", path, lineNumberAt(text, start), "this looks like a real key or token"),
    ),
  ];
}

/** Names that clash, from the paths alone. */
function nameFaults(paths: string[]): Fault[] {
  const byCase = groupBy(paths, folded).flatMap(([first, ...others]) =>
    others.map((path) => error("name", path, 1, `macOS and Windows take this and ${first} for one file`)),
  );
  const copies = groupBy(findCopies(paths), referenceOf).flatMap(([first, ...others]) =>
    others.map(({ kind, name, entry, path }) =>
      warning("name", entry ?? path, 1, `${first.path} is the ${kind} "${name}" too, and is used instead`),
    ),
  );
  return [...byCase, ...copies];
}

/** The faults that the files of a tree have, whichever of them a space selects. */
export async function fileFaults(store: Store, tree: string): Promise<Fault[]> {
  const [files, capabilities] = await Promise.all([filesThroughLinks(store, tree), loadables(store, tree)]);
  const contents = await Promise.all([...files].map(([path, version]) => skillFile(store, { path, ...version })));
  const texts = new Map(
    contents.flatMap((file) =>
      file.kind === "file" && !file.content.includes(0) ? [[file.path, file.content.toString()]] : [],
    ),
  );
  const paths = [...files.keys()];
  const skills = capabilities.filter(({ kind }) => kind === "skill");
  const scans = skills.map(({ path: folder, files: own }) => {
    const listing = own.map((path) => ({ ...files.get(path), path: path.slice(folder.length + 1) }));
    return scannerOf(store)(folder, JSON.stringify(listing));
  });
  const isInSkill = liesIn(skills.map(({ path }) => path));
  const links = contents.map(async (file): Promise<Fault[]> => {
    if (file.kind !== "link" || file.path.includes("\n")) return [];
    const { type } = await store.read(`${tree}:${file.path}`);
    if (type !== "missing" && type !== "outside") return [];
    return [error("reference", file.path, 1, `it is a link to ${file.target}, which is no file of the ontology`)];
  });
  const secret = privateFiles("", paths, (path) => texts.get(path) ?? "");
  const settingsText = await textOf(store, tree, SHARED_SETTINGS);
  const settings = parseShared(settingsText);
  const inventory = new Inventory(paths);
  return [
    ...("rule" in settings ? [settings] : settingsFaults(settingsText, settings)),
    ...capabilities
      .filter(({ entry }) => files.get(entry)?.mode !== LINK_MODE)
      .flatMap((capability) => capabilityFaults(capability, inventory)),
    ...nameFaults(paths),
    ...paths
      .filter((path) => LOCAL_FILES.includes(path) || secret.has(path))
      .map((path) => error("private-file", path, 1, "it belongs to one machine, and may hold secrets")),
    ...[...texts].flatMap(([path, text]) => textFaults(path, text, isInSkill(path))),
    ...(await Promise.all([...scans, ...links])).flat(),
  ];
}

/** Turns the error that a user's plan would show into faults of the YAML file that caused it. */
async function faultsOf(failure: unknown, rule: Rule, file: string, text: Promise<string>): Promise<Fault[]> {
  if (!(failure instanceof WopalError && /^(ARCHETYPE|SKELETON)_INVALID$/.test(failure.code))) throw failure;
  const yaml = await text;
  return failure.problems.map(({ cause, next }) =>
    error(rule, file, yamlLine(yaml, cause), withSuggestion(cause, next)),
  );
}

const SAMPLE = { spaceName: "work", spaceRoot: "/work", ontologyRepo: "acme/team", ontologyName: "team" };

/** Loads the skeleton and fills in STRUCTURE.md, as the first apply of a space does. */
async function skeletonFaults(store: Store, tree: string, location: SkeletonLocation): Promise<Fault[]> {
  let source = location.schema;
  try {
    const skeleton = await loadSkeleton({ ontology: { name: "" }, store }, { tree }, location);
    source = skeleton.structureSource;
    const declared = { space: "work", ontologyName: "team", worktreeRepo: "acme/team@main", repos: {} };
    const text = renderTemplate(skeleton.structure.toString(), SAMPLE);
    reconcileStructure(text, { ...declared, formerRepos: [], rows: [] }, () => true);
    return [];
  } catch (failure) {
    if (!(failure instanceof WopalError && failure.code === "STRUCTURE_INVALID"))
      return faultsOf(failure, "template", source, textOf(store, tree, source));
    return failure.problems.map(({ cause }) => {
      const line = Number(/\bline (\d+)/.exec(cause)?.[1] ?? 1);
      return error("template", source, line, cause.replace(/^line \d+: /, ""));
    });
  }
}

/** What a space of one type is made from. */
interface TypeFiles {
  tree: string;
  archetype?: string;
  /** Main's tree, whose capabilities reach the space through the base. */
  base?: string;
}

/** The faults that a new space of this type would meet. */
export async function spaceFaults(store: Store, { tree, archetype: name, base }: TypeFiles): Promise<Fault[]> {
  const file = archetypeFile(name ?? "");
  const archetype = await resolveArchetype({ ontology: { name: "" }, store }, tree, name).catch((failure) =>
    faultsOf(failure, "archetype", file, textOf(store, tree, file)),
  );
  if (Array.isArray(archetype)) return archetype;

  const isSelected = archetype.paths ? liesIn(archetype.paths) : () => true;
  const all = [...(base ? await loadables(store, base) : []), ...(await loadables(store, tree))];
  const selected = all.filter(({ entry }) => isSelected(entry));
  const capabilities = [...new Map(selected.map((found) => [referenceOf(found), found])).values()];
  const inventory = new Inventory([...(await filesThroughLinks(store, tree)).keys()].filter(isSelected));
  const text = await textOf(store, tree, SHARED_SETTINGS);
  const settings = parseShared(text);
  const agents = agentNames(capabilities, "rule" in settings ? [] : configuredAgents(settings));
  return [
    ...(await skeletonFaults(store, tree, archetype.skeleton)),
    ...combinationFaults(capabilities, agents),
    ...("rule" in settings ? [] : settingsReferences(text, settings, { agents, has: (path) => inventory.has(path) })),
  ];
}

import { join } from "node:path";
import { type Inventory, inventoryOf, type Reference } from "../capabilities/references.js";
import { WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import { didYouMean } from "../common/text.js";
import type { Archetype, References } from "../generated/archetype.js";
import validate from "../generated/validators/archetype.cjs";
import type { Store } from "../git/store.js";
import { exists, listFolder } from "../host/files.js";
import {
  FIX_ONTOLOGY_ADVICE,
  type OntologyFiles,
  parseYamlFile,
  type SkeletonLocation,
  STARTER_SKELETON,
} from "./skeleton.js";

export const ARCHETYPES = "assembly/archetypes";
const SCHEMAS = "assembly/schemas";
const TEMPLATES = "assembly/templates";

/** Checked out for every archetype, if the ontology has them. */
const SHARED_PATHS = [
  ...[".gitignore", "AGENTS.md", "AGENTS.zh-CN.md", "README.md", "README.en.md", "LICENSE"],
  ...["docs", "config", TEMPLATES],
];

/** An archetype with its references resolved against one tree. */
export interface ResolvedArchetype {
  skeleton: SkeletonLocation;
  /** The files and folders to check out. Absent for all of them. */
  paths?: string[];
  /** Each plugin, with the settings section to list it in. Absent for an ontology without archetypes, whose own settings list them. */
  plugins?: [section: string, name: string][];
}

function typesNamedBy(files: Iterable<string>): string[] {
  return [...files].flatMap((file) => /^([^/\n]+)\.yaml$/.exec(file)?.[1] ?? []);
}

/** Like {@link archetypesIn}, but reads the clone's working tree, so it starts no git process. */
export function installedArchetypes(clone: string): string[] | undefined {
  const folder = join(clone, ARCHETYPES);
  return exists(folder) ? typesNamedBy(listFolder(folder)) : undefined;
}

/** The types that a tree publishes as archetype files. Undefined if it publishes them as branches. */
export async function archetypesIn(store: Store, tree: string): Promise<string[] | undefined> {
  const folder = await store.read(`${tree}:${ARCHETYPES}`);
  if (folder.type !== "tree") return undefined;
  return typesNamedBy((await store.files(folder.id)).keys());
}

// An empty file may be truncated. Treating it as valid would remove every capability from its spaces.
const parseArchetype = memoized((text: string) => parseYamlFile<Archetype>(text, validate, "the file is empty"));

export function archetypeFile(archetype: string): string {
  return `${ARCHETYPES}/${archetype}.yaml`;
}

function namesIn(references: References | undefined): string[] {
  return (references ?? []).map(String);
}

function pluginsOf({ plugins }: Archetype): [section: string, name: string][] {
  return Object.entries(plugins ?? {}).flatMap(([section, names]) =>
    namesIn(names).map((name): [string, string] => [section, name]),
  );
}

function referencesOf(archetype: Archetype): Reference[] {
  const kinds = ["agent", "skill", "rule", "command", "path"] as const;
  return [
    ...kinds.flatMap((kind) => namesIn(archetype[`${kind}s`]).map((name) => ({ kind, name }))),
    ...namesIn(archetype.mcp).map((name) => ({ kind: "mcp", name })),
    ...pluginsOf(archetype).map(([, name]) => ({ kind: "plugin", name })),
    ...(archetype.schema ? [{ kind: "path", name: `${SCHEMAS}/${archetype.schema}` }] : []),
  ];
}

function requireAll(references: Reference[], inventory: Inventory, place: string): void {
  const problems = references
    .filter((reference) => inventory.resolve(reference).length === 0)
    .map(({ kind, name }) => ({
      place,
      cause: `the ${kind} "${name}" matches nothing`,
      next: `${didYouMean(name, inventory.names(kind), "The ontology has")} ${FIX_ONTOLOGY_ADVICE}`,
    }));
  if (problems.length > 0) throw new WopalError("ARCHETYPE_INVALID", problems);
}

/** `tree` is the space's baseline, so an overlay can change an archetype, and a space that is behind keeps the older one. */
export async function resolveArchetype(
  { ontology, store }: OntologyFiles,
  tree: string,
  name?: string,
): Promise<ResolvedArchetype> {
  const inventory = name === undefined ? undefined : await inventoryOf(store, tree);
  if (name === undefined || !inventory?.has(ARCHETYPES)) return { skeleton: STARTER_SKELETON };

  const place = `ontology ${ontology.name}, ${archetypeFile(name)}`;
  const text = await store.readFile(tree, archetypeFile(name));
  const archetype = parseArchetype(String(text ?? "{}"));
  if (typeof archetype === "string")
    throw new WopalError("ARCHETYPE_INVALID", { place, cause: archetype, next: FIX_ONTOLOGY_ADVICE });
  const references = referencesOf(archetype);
  requireAll(references, inventory, place);

  const schema = `${SCHEMAS}/${archetype.schema ?? `${name}-space-schema.yaml`}`;
  const paths = [
    ...SHARED_PATHS,
    archetypeFile(name),
    schema,
    ...references.flatMap((item) => inventory.resolve(item)),
  ];
  return { skeleton: { schema, templates: TEMPLATES }, paths: text && paths, plugins: pluginsOf(archetype) };
}

/** Skips invalid archetypes, which are an error only for spaces of that type. */
async function readableArchetypes(store: Store, tree: string): Promise<Archetype[]> {
  const names = (await archetypesIn(store, tree)) ?? [];
  const texts = await Promise.all(names.map((name) => store.readFile(tree, archetypeFile(name))));
  return texts.map((text) => parseArchetype(String(text ?? ""))).filter((parsed) => typeof parsed !== "string");
}

/** The settings section in which some archetype lists a plugin, else `ellamaka`. */
export async function pluginSection(store: Store, tree: string, plugin: string): Promise<string> {
  const listed = (await readableArchetypes(store, tree)).flatMap(pluginsOf);
  return listed.find(([, name]) => name === plugin)?.[0] ?? "ellamaka";
}

/** Every path that some archetype of a tree refers to. */
export async function referredPaths(store: Store, tree: string): Promise<string[]> {
  const [archetypes, inventory] = await Promise.all([readableArchetypes(store, tree), inventoryOf(store, tree)]);
  return archetypes.flatMap(referencesOf).flatMap((reference) => inventory.resolve(reference));
}

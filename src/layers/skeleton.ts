import { posix } from "node:path";
import type { ValidateFunction } from "ajv";
import { parse } from "yaml";
import { messageOf, WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import type { SkeletonPart, SkeletonSchema } from "../generated/skeleton.js";
import validate from "../generated/validators/skeleton.cjs";
import { MAIN } from "../git/run.js";
import type { Store } from "../git/store.js";
import { RUNTIME, STRUCTURE_FILE, WORKTREE } from "../home/layout.js";
import { bytesOf } from "../host/large-files.js";
import { containedPath } from "../host/paths.js";
import { starterFiles } from "./starter.js";

/** Where an ontology's trees are read, and its name for errors. */
export interface OntologyFiles {
  ontology: { name: string };
  store: Store;
}

/** Where in an ontology a type's skeleton is. */
export interface SkeletonLocation {
  schema: string;
  templates: string;
}

export const STARTER_SKELETON: SkeletonLocation = {
  schema: "templates/wopalspace-schema.yaml",
  templates: "templates",
};

/** The files and folders of a new space. Paths start at its root; templates are not rendered yet. */
export interface Skeleton {
  /** The name of the file that describes it. */
  schema: string;
  /** `source` is the template's path in the layer. */
  files: { path: string; template: Buffer; source: string }[];
  folders: { path: string; keep: string[] }[];
  structure: Buffer;
  /** The path of that template in the layer. */
  structureSource: string;
  /** Reads another template of the layer. `place` is used in errors. */
  template(name: string, place: string): Promise<Buffer>;
}

export const FIX_ONTOLOGY_ADVICE =
  "Correct that, override the file with an `overlay`, or pin another version of the ontology.";

function invalidSkeleton(place: string, cause: string): WopalError {
  return new WopalError("SKELETON_INVALID", { place, cause, next: FIX_ONTOLOGY_ADVICE });
}

/** Parses and validates an ontology's YAML file. A string is the reason why it is invalid. */
export function parseYamlFile<T>(text: string, isValid: ValidateFunction<T>, ifEmpty: T | string): T | string {
  try {
    const data: unknown = parse(text, { logLevel: "error" });
    if (data === null) return ifEmpty;
    return isValid(data) ? data : `${isValid.errors?.[0]?.instancePath || "the file"} ${isValid.errors?.[0]?.message}`;
  } catch (error) {
    return messageOf(error).split("\n")[0] as string;
  }
}

const parseSchema = memoized((text: string) => parseYamlFile<SkeletonSchema>(text, validate, {}));

/** An ontology is not trusted: it may write neither outside the space, nor where git or the engine would run the result. */
function safeTarget(place: string, prefix: string, written: string): string {
  const path = containedPath(written);
  if (path === undefined) throw invalidSkeleton(place, `"${written}" leaves the space`);
  // Some file systems ignore case, final dots and spaces, and zero-width characters.
  const segments = `${prefix}${path}`
    .toLowerCase()
    .replace(/\p{Cf}|[. ]+(?=\/|$)/gu, "")
    .split("/");
  if (segments[0] === WORKTREE || segments.some((segment) => /^(\.git|git~1)(:|$)/.test(segment))) {
    throw invalidSkeleton(place, `"${written}" lies in .git or ${WORKTREE}`);
  }
  return `${prefix}${path}`;
}

async function starterFile(path: string): Promise<Buffer | undefined> {
  const found = (await starterFiles(MAIN)).find((file) => file.path === path);
  return found && bytesOf(found.content);
}

/** Reads a layer's skeleton from git, never from disk, so that no link can lead out of the ontology. */
export async function loadSkeleton(
  { ontology, store }: OntologyFiles,
  layer: { tree: string; parent?: { branch: string } },
  location: SkeletonLocation,
): Promise<Skeleton> {
  const schemaPlace = `ontology ${ontology.name}, ${layer.parent?.branch}, ${location.schema}`;
  const read = async (path: string, place: string): Promise<Buffer | undefined> => {
    const found = await store.read(`${layer.tree}:${path}`);
    if (found.type === "outside") throw invalidSkeleton(place, `${path} is a link that leaves the ontology`);
    return found.type === "blob" ? found.content : undefined;
  };

  const ownSchema = await read(location.schema, schemaPlace);
  const schema = parseSchema(String(ownSchema ?? (await starterFile(STARTER_SKELETON.schema))));
  if (typeof schema === "string") throw invalidSkeleton(schemaPlace, schema);

  const template = async (name: string, place: string, orStarter = !ownSchema): Promise<Buffer> => {
    const path = containedPath(name);
    if (path === undefined) throw invalidSkeleton(place, `the template "${name}" leaves ${location.templates}/`);
    const own = await read(`${location.templates}/${path}`, place);
    const content = own ?? (orStarter ? await starterFile(`${STARTER_SKELETON.templates}/${path}`) : undefined);
    if (!content) throw invalidSkeleton(place, `the template ${location.templates}/${path} does not exist`);
    return content;
  };

  const parts: [string, SkeletonPart | undefined][] = [
    [`${RUNTIME}/`, schema.runtime],
    ["", schema.space],
  ];
  const folders = parts.flatMap(([prefix, part]) =>
    (part?.dirs ?? []).map((dir) => {
      const path = safeTarget(schemaPlace, prefix, dir.path);
      return { path, keep: (dir.keep ?? []).map((name) => safeTarget(schemaPlace, `${path}/`, name)) };
    }),
  );
  const targets = parts.flatMap(([prefix, part]) =>
    (part?.files ?? []).map((file) => [safeTarget(schemaPlace, prefix, file.target), file.template] as const),
  );
  const files = await Promise.all(
    [...new Map(targets)].map(async ([path, name]) => ({
      path,
      template: await template(name, schemaPlace),
      source: `${location.templates}/${containedPath(name)}`,
    })),
  );
  const structure = files.find(({ path }) => path === STRUCTURE_FILE);
  return {
    schema: posix.basename(location.schema),
    files: files.filter(({ path }) => path !== STRUCTURE_FILE),
    folders,
    structure: structure?.template ?? (await template("STRUCTURE.md", schemaPlace, true)),
    structureSource: structure?.source ?? `${location.templates}/STRUCTURE.md`,
    template,
  };
}

import { basename } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed } from "../../common/text.js";
import type { SpaceConfig } from "../../generated/manifest.js";
import { fileLabel, realPath } from "../../host/paths.js";
import { spaceBranch } from "../../layers/branches.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { nameLike } from "../../manifest/names.js";
import { expandPath, isPlainPath, typedPath } from "../../manifest/paths.js";
import { defaultOntologyName, STARTER } from "../../manifest/source.js";
import { declaredRepo, describeSpaces } from "../import/spaces.js";
import { findWorktrees } from "../import/worktrees.js";
import type { Declaration, Draft } from "./draft.js";
import type { ChosenFolder } from "./folder.js";
import { addOntology } from "./ontology.js";

export interface SpaceChoices {
  path?: string;
  type?: string;
  ontology?: string;
}

function requireSame({ path, folder, config }: Draft, name: string, present: SpaceConfig, choices: SpaceChoices): void {
  const written = { type: COMMON_TYPE, ontology: Object.keys(config.ontologies ?? {})[0], ...present };
  const meaning = (key: string, value = ""): string => (key === "path" ? realPath(expandPath(value, folder)) : value);
  const other = (["path", "type", "ontology"] as const).find(
    (key) => choices[key] !== undefined && meaning(key, choices[key]) !== meaning(key, written[key]),
  );
  if (!other) return;
  throw new WopalError("SPACE_EXISTS", {
    place: fileLabel(path),
    cause: `it declares space "${name}" already, with the ${other} ${written[other]}`,
    next: `Choose another name. To change this space, edit its \`${other}\` and run \`wopal apply\`.`,
  });
}

/** The declaration of a space that another program made in this home, under this name or at this path. */
async function existingSpace(draft: Draft, name: string, path?: string): Promise<SpaceConfig | undefined> {
  const { registry, installed, folder } = draft;
  const wanted = path && !path.includes("$") ? realPath(expandPath(path, folder)) : undefined;
  const { checkouts } = await findWorktrees(registry, installed, (root, names) =>
    wanted ? root === wanted : names.includes(name) || names.length === 0,
  );
  // One that the registry lacks is identified by its branch.
  const found = wanted
    ? checkouts[0]
    : (checkouts.find(({ registered }) => registered) ?? checkouts.find(({ branch }) => branch === spaceBranch(name)));
  return found && (await describeSpaces([found], registry, folder))[0]?.config;
}

/** The ontology of a new space. One that only the home has is declared too; with none anywhere, the starter is. */
async function chooseOntology(draft: Draft, wanted?: string): Promise<{ name?: string; isNew: boolean }> {
  const declared = Object.keys(draft.config.ontologies ?? {});
  const names = draft.installed.map((ontology) => ontology.name);
  if (wanted === undefined ? declared.length > 0 : declared.includes(wanted)) return { name: wanted, isNew: false };
  if (wanted === undefined && names.length > 1) {
    const next = `Name one of: ${listed(names, 20)}.`;
    throw new WopalError("USAGE", { place: "--ontology", cause: "the home has several ontologies", next });
  }
  const starter = defaultOntologyName(STARTER);
  const name = wanted ?? names[0] ?? starter;
  const installed = draft.installed.find((ontology) => ontology.name === name)?.config;
  const declaration = installed ?? (name === starter ? { source: STARTER } : undefined);
  if (declaration) await addOntology(draft, name, declaration);
  return { name: wanted, isNew: declaration !== undefined };
}

/** A space that is adopted may use types that only its clone has. */
function addLocalTypes({ config, installed, edits }: Draft, name: string): void {
  const declared = config.ontologies?.[name];
  const local = declared && installed.find((ontology) => ontology.name === name)?.config.types;
  for (const [type, value] of Object.entries(local ?? {}))
    if (!declared?.types?.[type]) edits.push({ keyPath: ["ontologies", name, "types", type], value });
}

/** The name under which the manifest or the home has a folder already, else a free one like the folder's. */
function nameOfFolder({ config, folder, registry }: Draft, path: string): string {
  const declared = Object.entries(config.spaces ?? {});
  const meaning = (written: string): string => (isPlainPath(written) ? realPath(expandPath(written, folder)) : written);
  const known = [...declared, ...registry.spaces];
  const root = meaning(path);
  const names = known.map(([name]) => name);
  return (
    known.find(([, space]) => space.path && meaning(space.path) === root)?.[0] ??
    nameLike(basename(root), "space", names)
  );
}

/** `space init`. */
export async function declareSpace(
  draft: Draft,
  given: string | undefined,
  typed: SpaceChoices,
  { path: chosen, repository }: ChosenFolder,
): Promise<Declaration> {
  const path = chosen === undefined ? undefined : typedPath(chosen, draft.folder);
  const name = given ?? nameOfFolder(draft, path ?? "");
  const present = new Map(Object.entries(draft.config.spaces ?? {})).get(name);
  if (present) {
    requireSame(draft, name, present, { ...typed, path });
    return { name, summary: "", origins: {} };
  }
  const existing = await existingSpace(draft, name, path);
  const ontology = await chooseOntology(draft, typed.ontology ?? existing?.ontology);
  if (existing?.ontology && !ontology.isNew) addLocalTypes(draft, existing.ontology);
  const { ontology: _, ...adopted } = existing ?? { path: `~/spaces/${name}` };
  const declaration: SpaceConfig = {
    ...adopted,
    ...(path !== undefined && { path }),
    ...(repository && { repo: await declaredRepo(repository, draft.folder) }),
    ...(ontology.name !== undefined && { ontology: ontology.name }),
    type: typed.type ?? existing?.type ?? COMMON_TYPE,
  };
  draft.edits.push({ keyPath: ["spaces", name], value: declaration });
  const key = `spaces.${name}`;
  return {
    name,
    summary: `declares space ${name}${ontology.isNew ? " and its ontology" : ""}`,
    origins: { [key]: "NAME", [`${key}.path`]: "--path", [`${key}.type`]: "--type", [`${key}.ontology`]: "--ontology" },
  };
}

import { WopalError } from "../../common/errors.js";
import { sameRepository } from "../../common/source.js";
import { listed, withoutCredentials } from "../../common/text.js";
import type { OntologyConfig } from "../../generated/manifest.js";
import { isAddressOf, remoteFor } from "../../git/clone.js";
import { parseRepositoryAddress } from "../../manifest/address.js";
import { defaultOntologyName, parseSource, typedOntology } from "../../manifest/source.js";
import { baseFolders, findBase } from "../import/base.js";
import type { Declaration, Draft } from "./draft.js";

/** A first ontology becomes the base by default, which must not take the place of one that the home has. */
async function keepBase({ home, installed, edits }: Draft, name: string): Promise<void> {
  if (baseFolders(home).length === 0) return;
  const own = installed.filter((ontology) => ontology.name === name);
  edits.push({ keyPath: ["base"], value: await findBase(home, own) });
}

/** Adds an ontology, and keeps the meaning of the rest: spaces that relied on there being only one now name it. */
export async function addOntology(draft: Draft, name: string, declaration: OntologyConfig): Promise<void> {
  const { config, edits } = draft;
  const [first, second] = Object.keys(config.ontologies ?? {});
  edits.push({ keyPath: ["ontologies", name], value: declaration });
  if (first === undefined && config.base === undefined) await keepBase(draft, name);
  // Under a local file, a space that names none has the manifest's first ontology.
  if (first === undefined || second !== undefined || draft.isLocal) return;
  for (const [space, { ontology }] of Object.entries(config.spaces ?? {}))
    if (ontology === undefined) edits.push({ keyPath: ["spaces", space, "ontology"], value: first });
}

function nameTaken(name: string, holder: string, source: string): WopalError {
  return new WopalError("ONTOLOGY_EXISTS", {
    cause: `${holder} has an ontology "${name}" already, from ${withoutCredentials(source)}`,
    next: "Choose another name with --name. To switch sources, change `source` in the manifest.",
  });
}

/** `ontology install`. A clone that the home has of this source is adopted, with its fork and its own types. */
export async function declareOntology(draft: Draft, typed: string, givenName?: string): Promise<Declaration> {
  const { config, folder, installed } = draft;
  const keys = typedOntology(typed, folder, "SOURCE");
  const source = parseSource(keys.source, folder);
  const declared = new Map(Object.entries(config.ontologies ?? {}));
  const isSame = (other: OntologyConfig): boolean =>
    sameRepository(parseSource(parseRepositoryAddress(other.source).repository, folder).url, source.url);
  const clones = installed.filter(
    (found) => remoteFor(found.clone, source) || isAddressOf(source, found.config.source),
  );
  const name =
    givenName ??
    [...declared].find(([, other]) => isSame(other))?.[0] ??
    clones.find((found) => !declared.has(found.name))?.name ??
    defaultOntologyName(source.url);

  const present = declared.get(name);
  const clone = installed.find((found) => found.name === name);
  if (present && !isSame(present)) throw nameTaken(name, "the manifest", present.source);
  if (!present && clone && !clones.includes(clone)) throw nameTaken(name, "the home", clone.config.source);
  if (present && keys.ref !== undefined && keys.ref !== (present.ref ?? parseRepositoryAddress(present.source).ref)) {
    throw new WopalError("ONTOLOGY_EXISTS", {
      cause: `the manifest has the ontology "${name}" already, and not at ${keys.ref}`,
      next: "Set its `ref` in the manifest, or choose another name with --name.",
    });
  }
  // Installing a fork by its own address leaves it the fork of its source.
  const isFork = clone && remoteFor(clone.clone, source) === "origin" && clone.config.fork !== undefined;
  if (!present)
    await addOntology(
      draft,
      name,
      isFork ? { ...clone.config, ...(keys.ref && { ref: keys.ref }) } : { ...clone?.config, ...keys },
    );
  const named = draft.edits.flatMap(({ keyPath: [section, space] }) => (section === "spaces" && space) || []);
  const kept = named.length > 0 ? `; keeps ${listed(named)} on ${[...declared.keys()][0]}` : "";
  const warning = source.secretUrl === source.url ? "" : ", with the credential in its address: keep this file private";
  return {
    name,
    summary: `declares ontology ${name}${warning}${kept}`,
    origins: {
      [`ontologies.${name}`]: "--name",
      [`ontologies.${name}.source`]: "SOURCE",
      [`ontologies.${name}.ref`]: "SOURCE",
    },
  };
}

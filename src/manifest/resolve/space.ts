import { REFERENCE_KINDS } from "../../capabilities/kinds.js";
import { didYouMean, listed } from "../../common/text.js";
import type { SpaceConfig } from "../../generated/manifest.js";
import { COMMON_TYPE, type Space } from "../model.js";
import { resolveAdditions } from "./additions.js";
import { resolveContents } from "./contents.js";
import type { Key } from "./key.js";
import { isSkipped } from "./when.js";

export function resolveSpace(
  name: string,
  config: SpaceConfig,
  key: Key,
  ontologies: Set<string>,
  profile: string | undefined,
): Space {
  const skipped = isSkipped(config.when, profile);
  const include = resolveSelection(config.include, key.at("include"), new Set());
  return {
    name,
    path: key.at("path").path(config.path, skipped),
    ontology: chooseOntology(config.ontology, ontologies, key.at("ontology")),
    type: key.at("type").name(config.type ?? COMMON_TYPE),
    include,
    exclude: resolveSelection(config.exclude, key.at("exclude"), new Set(include)),
    ...resolveAdditions(config, key, skipped),
    ...resolveContents(config, key, skipped),
    memory: config.memory && key.at("memory").path(config.memory, skipped),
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

function resolveSelection(items: string[] = [], key: Key, included: Set<string>): string[] {
  items.forEach((item, index) => {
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

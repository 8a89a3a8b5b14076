import type validRange from "semver/ranges/valid.js";
import type { Source } from "../../common/source.js";
import { listed } from "../../common/text.js";
import type { OntologyConfig } from "../../generated/manifest.js";
import { COMMON_TYPE, type DeclaredType, type Ontology } from "../model.js";
import { folded } from "../names.js";
import type { Key } from "./key.js";
import { resolveAdditions, resolveSelection } from "./space.js";

/** semver is loaded at the first call: few manifests have a `version`. */
function isRange(text: string): boolean {
  return (require("semver/ranges/valid.js") as typeof validRange)(text) !== null;
}

export function resolveOntology(name: string, config: OntologyConfig, key: Key, skipped: boolean): Ontology {
  const { repository, ref } = key.at("source").address(config.source, key.at("ref"), config.ref);
  const source = key.at("source").source(repository);
  if (source.kind === "builtin" && !key.at("source").isFaulty) {
    for (const pin of (["ref", "version", "fork"] as const).filter((pin) => config[pin] !== undefined)) {
      key.at(pin).refuse(`${source.label} follows the installed wopal, and has no ${pin}`, "Remove this key.");
    }
  }
  if (config.version && ref)
    key.at(config.ref ? "ref" : "source").refuse("`ref` and `version` exclude each other", "Keep one of the two.");
  if (config.version && !isRange(config.version)) {
    key
      .at("version")
      .refuse(
        `"${config.version}" is not a range of versions`,
        "Write one such as ^1.2, or name a branch or tag with `ref`.",
      );
  }
  return {
    name,
    source,
    ref,
    version: config.version,
    fork: config.fork === undefined ? undefined : resolveFork(config.fork, key.at("fork")),
    protect: resolveSelection(config.protect, key.at("protect")),
    types: resolveTypes(config.types, key.at("types")),
    skipped,
  };
}

function resolveFork(address: string, key: Key): Source {
  const { repository, ref } = key.address(address, key);
  if (ref !== undefined)
    key.refuse("a fork is a whole repository, and has no ref", `Leave "${ref}" out of its address.`);
  return key.repository(repository);
}

function resolveTypes(configs: OntologyConfig["types"], key: Key): DeclaredType[] {
  const types = key.named(configs).map(([name, config, typeKey]): DeclaredType => {
    if (name !== COMMON_TYPE && folded(name) === COMMON_TYPE)
      typeKey.refuse(`it differs from "${COMMON_TYPE}" only by case`, `Write ${COMMON_TYPE}, or choose another name.`);
    if (name === COMMON_TYPE && config.extends !== undefined)
      typeKey.at("extends").refuse(`"${COMMON_TYPE}" is the ontology's main, and extends nothing`, "Remove this key.");
    const parent = typeKey.at("extends").name(config.extends ?? COMMON_TYPE);
    return { name, extends: parent, ...resolveAdditions(config, typeKey) };
  });
  refuseLoops(
    types.filter(({ name }) => name !== COMMON_TYPE),
    key,
  );
  return types;
}

function refuseLoops(types: DeclaredType[], key: Key): void {
  const unvisited = new Map(types.map((type) => [type.name, type.extends]));
  for (const type of types) {
    const chain: string[] = [];
    let name = type.name;
    for (let parent = unvisited.get(name); parent !== undefined; parent = unvisited.get(name)) {
      unvisited.delete(name);
      chain.push(name);
      name = parent;
    }
    if (!chain.includes(name)) continue;
    const others = chain.slice(chain.indexOf(name) + 1);
    key
      .at(name, "extends")
      .refuse(
        `type "${name}" extends itself${others.length > 0 ? `, in a loop with ${listed(others)}` : ""}`,
        "Remove an `extends`. A declared type already builds on the published one of its name.",
      );
  }
}

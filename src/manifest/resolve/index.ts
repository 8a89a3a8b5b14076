import { dirname, join } from "node:path";
import type { Config } from "../../generated/manifest.js";
import { readState } from "../../home/state.js";
import { Findings } from "../findings.js";
import { defaultHome, givenHome, type ManifestFlags } from "../flags.js";
import type { Manifest, Space } from "../model.js";
import type { Tree } from "../read/tree.js";
import { checkShape } from "../shape.js";
import { resolveDrift } from "./drift.js";
import { Key } from "./key.js";
import { resolveOntology } from "./ontology.js";
import { checkPlacement } from "./placement.js";
import { chooseOntology, resolveSpace } from "./space.js";

const MAX_ENTRIES = 5000;

/** Checks a manifest and fills in its defaults. Every fault is thrown in one error. */
export function resolveManifest(path: string, tree: Tree, flags: ManifestFlags): Manifest {
  const findings = new Findings(path, tree);
  const root = new Key(findings, dirname(path));
  const config = checkShape(tree, findings);
  for (const section of ["spaces", "ontologies"] as const) {
    if (Object.keys(config[section] ?? {}).length <= MAX_ENTRIES) continue;
    root.at(section).refuse(`there are over 5,000 ${section}`, "Split them between several manifests.");
    findings.throwIfAny();
  }

  const home = givenHome(flags) ?? declaredHome(config, root);
  const remembered = (): string | undefined =>
    root.at("home").isFaulty ? undefined : readState(home).manifests[path]?.profile;
  const profile = (flags.profile ?? (process.env.WOPAL_PROFILE || remembered())) || undefined;

  const names = new Set(Object.keys(config.ontologies ?? {}));
  const spaces = root
    .at("spaces")
    .named(config.spaces)
    .map((entry) => resolveSpace(...entry, names, profile));
  const skipped = skippedOntologies(spaces);
  const base = resolveBase(config.base, root.at("base"), names, skipped);
  if (base) skipped.delete(base.ontology);

  const manifest: Manifest = {
    path,
    lockPath: join(dirname(path), "wopal.lock"),
    home,
    profile,
    ontologies: root
      .at("ontologies")
      .named(config.ontologies)
      .map((entry) => resolveOntology(...entry, skipped.has(entry[0]))),
    base,
    spaces,
    drift: config.drift && resolveDrift(config.drift, root.at("drift"), profile),
    placeOf: (...keyPath) => findings.placeOf(keyPath),
  };
  checkPlacement(manifest, root);
  findings.throwIfAny();
  return manifest;
}

/** The home that a manifest declares, whatever is wrong with its other keys. */
export function resolveHome(path: string, tree: Tree): string {
  const home = tree.kind === "map" ? tree.entries.get("home") : undefined;
  const alone: Tree = { kind: "map", entries: new Map(home && [["home", home]]) };
  const findings = new Findings(path, alone);
  const resolved = declaredHome(checkShape(alone, findings), new Key(findings, dirname(path)));
  findings.throwIfAny();
  return resolved;
}

function declaredHome({ home }: Config, root: Key): string {
  return home ? root.at("home").path(home) : defaultHome();
}

function skippedOntologies(spaces: Space[]): Set<string> {
  const skipped = new Set(spaces.map(({ ontology }) => ontology));
  for (const space of spaces) if (!space.skipped) skipped.delete(space.ontology);
  return skipped;
}

/** The default is the first ontology in use here, so that declaring a second one leaves the base as it is. */
function resolveBase(config: Config["base"], key: Key, names: Set<string>, skipped: Set<string>): Manifest["base"] {
  if (config === false) return undefined;
  const { ontology: named, mode = process.platform === "win32" ? "copy" : "symlink" } =
    typeof config === "object" ? config : {};
  const ontology =
    named === undefined
      ? [...names].find((name) => !skipped.has(name))
      : chooseOntology(named, names, key.at("ontology"));
  return ontology === undefined ? undefined : { ontology, mode, declared: config !== undefined };
}

import { dirname } from "node:path";
import type { Config, DriftConfig } from "../../generated/manifest.js";
import { readState } from "../../home/state.js";
import { defaultHome, givenHome, type ManifestFlags } from "../flags.js";
import { lockPathOf } from "../lock.js";
import { type BaseSettings, COMMON_TYPE, type Drift, type Manifest, type Space } from "../model.js";
import { startsAtHome } from "../paths.js";
import type { Tree } from "../read/tree.js";
import { Key, ProblemList } from "./key.js";
import { resolveOntology } from "./ontology.js";
import { checkPlacement } from "./placement.js";
import { checkSchema } from "./schema.js";
import { resolveServers } from "./servers.js";
import { chooseOntology, isSkipped, resolveSpace } from "./space.js";

const MAX_ENTRIES = 5000;

/** Checks a manifest and fills in its defaults. Every fault is thrown in one error. */
export function resolveManifest(path: string, tree: Tree, flags: ManifestFlags): Manifest {
  const problems = new ProblemList(path, tree);
  const root = new Key(problems, dirname(path));
  const config = checkSchema(tree, problems);
  for (const section of ["spaces", "ontologies"] as const) {
    if (Object.keys(config[section] ?? {}).length <= MAX_ENTRIES) continue;
    root.at(section).refuse(`there are over 5,000 ${section}`, "Split them between several manifests.");
    problems.throwIfAny();
  }

  const home = givenHome(flags) ?? declaredHome(config, root);
  const remembered = (): string | undefined =>
    root.at("home").isFaulty ? undefined : readState(home).manifests[path]?.profile;
  const profile = (flags.profile ?? (process.env.WOPAL_PROFILE || remembered())) || undefined;

  const names = new Set(Object.keys(config.ontologies ?? {}));
  const { servers, serversOf } = resolveServers(config, root);
  const spaces = root
    .at("spaces")
    .named(config.spaces)
    .map(([name, declared, key]): Space => {
      const space = resolveSpace(name, declared, key, names, profile);
      return { ...space, targets: [...new Set(declared.targets ?? config.targets)], mcp: serversOf(space) };
    });
  const skipped = skippedOntologies(spaces);
  const base = resolveBase(config.base, root.at("base"), names, skipped);
  if (base) skipped.delete(base.ontology);

  const manifest: Manifest = {
    path,
    lockPath: lockPathOf(path),
    editsLocal: flags.local,
    home,
    profile,
    ontologies: root
      .at("ontologies")
      .named(config.ontologies)
      .map((entry) => resolveOntology(...entry, skipped.has(entry[0]))),
    base: base && { ...base, mcp: serversOf({ name: "", ontology: base.ontology, type: COMMON_TYPE }) },
    spaces,
    servers,
    drift: config.drift && resolveDrift(config.drift, root.at("drift"), profile),
    placeOf: (...keyPath) => problems.placeOf(keyPath),
  };
  checkPlacement(manifest, root);
  problems.throwIfAny();
  return manifest;
}

/** The home that a manifest declares, whatever is wrong with its other keys. */
export function resolveHome(path: string, tree: Tree): string {
  const home = tree.kind === "map" ? tree.entries.get("home") : undefined;
  const alone: Tree = { kind: "map", entries: new Map(home && [["home", home]]) };
  const problems = new ProblemList(path, alone);
  const resolved = declaredHome(checkSchema(alone, problems), new Key(problems, dirname(path)));
  problems.throwIfAny();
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
function resolveBase(
  config: Config["base"],
  key: Key,
  names: Set<string>,
  skipped: Set<string>,
): Omit<BaseSettings, "mcp"> | undefined {
  if (config === false) return undefined;
  const {
    ontology: named,
    targets = [],
    mode = process.platform === "win32" ? "copy" : "symlink",
  } = typeof config === "object" ? config : {};
  const ontology =
    named === undefined
      ? [...names].find((name) => !skipped.has(name))
      : chooseOntology(named, names, key.at("ontology"));
  return ontology === undefined ? undefined : { ontology, mode, targets, declared: config !== undefined };
}

const DAY = 24 * 60;
const UNIT_MINUTES: Record<string, number> = { m: 1, h: 60, d: DAY };

function resolveDrift(config: DriftConfig, key: Key, profile: string | undefined): Drift {
  return {
    everyMinutes: minutesOf(config.every ?? "1h", key.at("every")),
    heal: config.heal ?? false,
    sync: config.sync ?? false,
    report: config.report ?? false,
    notify: config.notify && resolveCommand(config.notify, key.at("notify", 0)),
    skipped: isSkipped(config.when, profile),
  };
}

function minutesOf(every: string, key: Key): number {
  const [, count, unit = ""] = /^(\d+) ?([mhd])$/.exec(every) ?? [];
  const minutes = Number(count) * (UNIT_MINUTES[unit] ?? 0);
  if (!(minutes >= 1 && minutes <= 28 * DAY)) {
    key.refuse(`"${every}" is not a time from 1m to 28d`, "Write whole minutes, hours or days: 30m, 1h or 1d.");
  }
  return minutes;
}

/** A bare program name is looked up when it runs. A link is kept, since a program may act on the name it is called by. */
function resolveCommand([program = "", ...args]: string[], key: Key): string[] {
  if (program === "") key.refuse("the program's name is empty", "Name a program, such as ./alert.sh.");
  return [/[/\\]/.test(program) || startsAtHome(program) ? key.absolutePath(program) : program, ...args];
}

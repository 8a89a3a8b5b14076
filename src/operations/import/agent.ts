// `wopal import --from`: an agent's user folder becomes the overlay of the type `common`, and entries of the manifest.

import { dirname, join } from "node:path";
import { describeServer, type Server, variablesOf } from "../../capabilities/server.js";
import { WopalError } from "../../common/errors.js";
import { groupBy, listed, plural } from "../../common/text.js";
import { type FileScope, recordsOf } from "../../core/files/inspect.js";
import { assemble, desire, notice, type PlanItem } from "../../core/plan.js";
import { runResources } from "../../core/resource.js";
import { SimulatedFs } from "../../core/simulated-fs.js";
import type { Config, TargetName } from "../../generated/manifest.js";
import type { Plan } from "../../generated/plan.js";
import { homeLayout } from "../../home/layout.js";
import { readState } from "../../home/state.js";
import { ABSENT, exists, isVacant, listFolder } from "../../host/files.js";
import { displayPath, isWithin, realPath } from "../../host/paths.js";
import { readOverlay } from "../../layers/overlay.js";
import { editorFile, renderManifest } from "../../manifest/create.js";
import type { ManifestEdit } from "../../manifest/edit.js";
import { findManifest } from "../../manifest/find.js";
import { givenManifest, type ManifestFlags, presumedHome } from "../../manifest/flags.js";
import { loadManifest, loadManifestText, notFound } from "../../manifest/load.js";
import { COMMON_TYPE, type Manifest } from "../../manifest/model.js";
import { defaultOverlay, editableOverlays } from "../../manifest/overlays.js";
import { formatOf } from "../../manifest/read/index.js";
import { type Revision, reviseManifest } from "../../manifest/revise.js";
import { defaultOntologyName, STARTER } from "../../manifest/source.js";
import { manifestGroup } from "../../planner/sections.js";
import { readPlanContext } from "../../resources/context.js";
import { BASE } from "../../resources/home/base.js";
import { readUserFiles, type UserFiles } from "../../resources/home/user-files.js";
import { manifestFile, overlayFiles } from "../../resources/manifest/files.js";
import { withoutEmpty } from "../../targets/servers.js";
import type { Item } from "../../targets/target.js";
import { openDraft } from "../declare/draft.js";
import type { ImportNotice } from "./ontologies.js";
import { otherSetup, selectCapabilities, selectServers } from "./selection.js";

export interface AgentImport {
  /** It writes the overlay and the manifest, and nothing else. */
  plan: Plan;
  taken: Item[];
  /** Those that the imported servers need. */
  variables: string[];
}

/** The manifest that the import adds to, as it is written and as it is resolved. A new one is empty. */
interface ImportGoal {
  manifest: Manifest;
  config: Config;
  isNew: boolean;
}

export async function importGoal(newPath: string, flags: ManifestFlags): Promise<ImportGoal> {
  const given = givenManifest(flags);
  if ((!given || exists(given)) && (await findManifest(flags)))
    return { manifest: await loadManifest(flags), config: (await openDraft(flags)).config, isNew: false };
  // A manifest with only the starter would take the base from the home's own ontologies.
  const home = presumedHome(flags);
  if (flags.local || listFolder(homeLayout.ontologies(home)).length > 0) throw notFound(home);
  return {
    manifest: await loadManifestText(newPath, renderManifest(formatOf(newPath), {}), flags),
    config: {},
    isNew: true,
  };
}

function requireOutside({ folder }: UserFiles, paths: string[]): void {
  const read = [folder.root, ...Object.values(folder.folders).flat()].map(realPath);
  const inside = paths.find((path) => read.some((root) => isWithin(root, path)));
  if (inside === undefined) return;
  throw new WopalError("USAGE", {
    place: displayPath(inside),
    cause: `it lies in what ${displayPath(folder.root)} holds, which an import never changes`,
    next: "Keep the manifest and its overlay in another folder, such as your dotfiles.",
  });
}

async function serverProblem(goal: ImportGoal, name: string, server: Server): Promise<string | undefined> {
  const { path, home } = goal.manifest;
  try {
    await loadManifestText(join(dirname(path), "server.json"), JSON.stringify({ mcp: { [name]: server } }), { home });
    return undefined;
  } catch (error) {
    if (!(error instanceof WopalError && error.code === "MANIFEST_INVALID")) throw error;
    return error.problems[0]?.cause;
  }
}

function targetEdits({ targets = [], base }: Config, agent: TargetName): ManifestEdit[] {
  const edits: ManifestEdit[] = targets.includes(agent) ? [] : [{ keyPath: ["targets"], value: [...targets, agent] }];
  if (base === false) return edits;
  if (typeof base !== "object" || !base) return [...edits, { keyPath: ["base"], value: { targets: [agent] } }];
  const { targets: own = [] } = base;
  return own.includes(agent) ? edits : [...edits, { keyPath: ["base", "targets"], value: [...own, agent] }];
}

async function revise(
  goal: ImportGoal,
  summary: string,
  edits: ManifestEdit[],
  flags: ManifestFlags,
): Promise<Revision> {
  const { path } = goal.manifest;
  if (!goal.isNew) return reviseManifest(path, summary, edits, flags);
  const config: Record<string, unknown> = {};
  for (const { keyPath, value } of edits) {
    let map = config;
    for (const key of keyPath.slice(0, -1)) {
      map[key] ??= {};
      map = map[key] as typeof config;
    }
    map[keyPath.at(-1) as string] = value;
  }
  const text = renderManifest(formatOf(path), config);
  return { manifest: await loadManifestText(path, text, flags), manifestEdit: { summary, text, before: ABSENT } };
}

/** "2 skills, 1 rule" */
function counts(items: Item[]): string {
  return groupBy(items, ({ kind }) => kind)
    .map((alike) => plural(alike.length, alike[0].kind))
    .join(", ");
}

/** Reads the agent's user folder, and plans the import. Writing the agents' files is left to the next apply. */
export async function planImport(agent: TargetName, goal: ImportGoal, flags: ManifestFlags): Promise<AgentImport> {
  const { path, home, ontologies, base, servers: declared, placeOf } = goal.manifest;
  const records = Object.values(readState(home).manifests).flatMap(({ holdings }) => [...recordsOf(holdings[BASE])]);
  const user = readUserFiles(agent, home, new Map(records));
  const source = displayPath(user.folder.root);
  if (!exists(user.folder.root) && user.capabilities.length + user.servers.size === 0) {
    const next =
      "If the agent's folder is elsewhere, set CLAUDE_CONFIG_DIR, CODEX_HOME or XDG_CONFIG_HOME as for the agent.";
    throw new WopalError("USAGE", { place: source, cause: `${agent} has no user folder here`, next });
  }

  const ontology = ontologies.find(({ name }) => name === base?.ontology) ?? ontologies[0];
  const ontologyKey = ["ontologies", ontology?.name ?? defaultOntologyName(STARTER)];
  const overlayKey = [...ontologyKey, "types", COMMON_TYPE, "overlay"];
  const common = ontology?.types.find(({ name }) => name === COMMON_TYPE);
  const overlays = common ? editableOverlays(goal.manifest, common, ...overlayKey.slice(0, -1)) : [];
  const newOverlay = defaultOverlay(goal.manifest, "me");
  const folder = overlays.at(-1)?.folder ?? realPath(join(dirname(path), newOverlay));
  requireOutside(user, [path, folder]);
  if (overlays.length === 0 && !isVacant(folder)) {
    throw new WopalError("OVERLAY_INVALID", {
      place: displayPath(folder),
      cause: "the type common has no overlay, and this folder is taken",
      next: `Declare that folder or another as ${overlayKey.join(".")}, then run the command again.`,
    });
  }

  const present = await Promise.all(overlays.map((overlay) => readOverlay(overlay.folder, placeOf(...overlayKey))));
  const { items, files, notices } = selectCapabilities(user.capabilities, present.flat());
  const atTop = new Map<string, Server | false>([
    ...Object.keys(goal.config.mcp ?? {}).map((name) => [name, false] as const),
    ...declared.flatMap(([[top, name = ""], server]) => (top === "mcp" ? [[name, server] as const] : [])),
  ]);
  const { servers, notices: ofServers } = await selectServers(user.servers, atTop, (name, server) =>
    serverProblem(goal, name, server),
  );
  const edits: ManifestEdit[] = [
    ...(ontology ? [] : [{ keyPath: ontologyKey, value: { source: STARTER } }]),
    ...(overlays.length === 0 && files.length > 0 ? [{ keyPath: overlayKey, value: newOverlay }] : []),
    ...targetEdits(goal.config, agent),
    ...[...servers].map(([name, server]) => ({ keyPath: ["mcp", name], value: withoutEmpty(server) })),
  ];
  const keys = [...new Set(edits.map(({ keyPath: [top = ""] }) => top))];
  const { manifest, manifestEdit } = await revise(goal, `sets ${listed(keys, 5)} for ${agent}`, edits, flags);

  const overlayEdits =
    files.length > 0 ? [{ folder, summary: `takes ${counts(items)} from ${source}`, removed: [], files }] : [];
  const context = readPlanContext(manifest, { scope: {}, manifestEdit, overlayEdits });
  const group = manifestGroup(path);
  const scope: FileScope = { group: group.id, root: dirname(path), fs: new SimulatedFs(), records: new Map() };
  const editorSupport = (): PlanItem[] => {
    const { name, text: content } = editorFile(formatOf(path));
    const file = { path: name, policy: "seed", content } as const;
    return goal.isNew ? [desire("the manifest", file, { summary: "for completion in your editor" })] : [];
  };
  const subject = { context, files: scope, ontologies: [], spaces: [], dropped: [] };
  const changes = await runResources([overlayFiles, manifestFile, editorSupport], subject);
  const details = [...servers].map(([name, server]) => describeServer(name, server));
  const described = changes.map((item) =>
    "change" in item && item.change.key === "file" && details.length > 0
      ? { change: { ...item.change, details } }
      : item,
  );

  const variables = [...new Set([...servers.values()].flatMap((server) => variablesOf(server, { required: true })))];
  const toSet: ImportNotice = {
    id: "variables",
    summary: `the servers need these variables: ${variables.join(", ")}`,
    next: `Set them on each machine. A token's value is still in ${displayPath(user.folder.settings.path)}.`,
  };
  const allNotices = [...notices, ...ofServers, ...otherSetup(agent, user), ...(variables.length > 0 ? [toSet] : [])];
  const all = [...described, ...allNotices.map(({ id, summary, next }) => notice(`import:${id}`, summary, next))];
  return {
    plan: assemble({ manifest: path, home, scope: {} }, [{ group, items: all }]).plan,
    taken: [...items, ...[...servers.keys()].map((name): Item => ({ kind: "mcp", name }))],
    variables,
  };
}

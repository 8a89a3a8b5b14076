import { SHARED_SETTINGS } from "../../home/layout.js";
import { decoded } from "../../host/large-files.js";
// What a space gives any agent, as it will be after the plan: read once, for the targets and for the engine's settings.

import type { Capability } from "../../capabilities/load.js";
import { capabilitiesInFolder, capabilitiesInTree } from "../../capabilities/load.js";
import type { Server } from "../../capabilities/server.js";
import type { JsonObject } from "../../common/json.js";
import { isJsonObject } from "../../common/json.js";
import { isAtOrBelow } from "../../common/paths.js";
import { compareText } from "../../common/text.js";
import { inspectPath } from "../../core/files/inspect.js";
import { mergedSettings } from "../../engine/settings.js";
import { LOCAL_FILES, WORKTREE } from "../../home/layout.js";
import { digestOf } from "../../host/files.js";
import { parseSettings } from "../../host/jsonc.js";
import { MEMORY_SERVER, memoryServer } from "../../targets/memory.js";
import { publishedServers } from "../../targets/servers.js";
import type { SpaceSubject } from "./subject.js";

/** The space's capabilities: those that its layer checks out, and from the disk those with uncommitted changes. */
export async function spaceCapabilities({ ontology, layer, checkout }: SpaceSubject): Promise<Capability[]> {
  const committed = await capabilitiesInTree(ontology.store, layer.tree, checkout.patterns);
  const status = layer.checkout;
  const changed = status ? [...status.edited, ...status.untracked].map((path) => path.replace(/\/$/, "")) : [];
  if (!status || changed.length === 0) return committed;
  const isChanged = ({ path }: Capability): boolean =>
    changed.some((other) => isAtOrBelow(path, other) || isAtOrBelow(other, path));
  const onDisk = changed.every((path) => LOCAL_FILES.includes(path))
    ? []
    : capabilitiesInFolder(status.path).filter(isChanged);
  return [...committed.filter((capability) => !isChanged(capability)), ...onDisk].sort((a, b) =>
    compareText(a.path, b.path),
  );
}

/** The ontology's engine settings, with the manifest's over them. Local settings are left out: they may hold keys. */
export async function spaceSettings({ files, space }: SpaceSubject): Promise<JsonObject> {
  const { path, content } = await inspectPath(files, `${WORKTREE}/${SHARED_SETTINGS}`, false);
  const { ellamaka } = parseSettings(path, decoded(content));
  return mergedSettings(isJsonObject(ellamaka) ? ellamaka : {}, space.settings);
}

/** The ontology's servers, then the memory server, with the manifest's over them. */
export function spaceServers(
  { context, space }: SpaceSubject,
  capabilities: Capability[],
  settings: JsonObject,
): Map<string, Server> {
  const memory = [MEMORY_SERVER, memoryServer(context.manifest.home, space.name)] as const;
  const all = new Map([...publishedServers(capabilities, settings), memory, ...space.mcp]);
  return new Map([...all].filter((entry): entry is [string, Server] => entry[1] !== false));
}

/** Changes when the manifest or the ontology gives the space something else, and not with the user's own edits. */
export function declaredInputs({ space, layer }: SpaceSubject): string {
  const { path, targets, mcp, settings, include, exclude, repos } = space;
  const folders = repos.map((repo) => [repo.path, repo.hasTargets]);
  return digestOf(
    JSON.stringify([layer.baseline.tree, path, targets, [...mcp], settings, include, exclude, folders]),
  ).slice(0, 12);
}

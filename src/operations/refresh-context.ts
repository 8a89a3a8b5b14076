import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { capabilitiesInFolder } from "../capabilities/load.js";
import { diffFile } from "../core/files/diff.js";
import type { FileRecord, PathState } from "../core/files/inspect.js";
import { inspectPath } from "../core/files/inspect.js";
import { asWriter } from "../core/recover.js";
import { readSettings } from "../engine/settings.js";
import type { PutStep } from "../generated/plan.js";
import type { OwnedKey, Ownership, ResourceState } from "../generated/state.js";
import { trackedIn } from "../git/repositories.js";
import { CONTEXT_FILES, WORKTREE } from "../home/layout.js";
import { readState, writeState } from "../home/state.js";
import { readText, replaceFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { OWN_INSTRUCTIONS } from "../resources/home/user-setup.js";
import { spaceScope, trackedTest } from "../resources/space/scope.js";
import { placed, targetOf } from "../resources/space/target-files.js";
import { readable } from "../targets/index.js";
import { MEMORY_SERVER, memoryServer } from "../targets/memory.js";
import type { TargetFile } from "../targets/target.js";
import { spaceOutput } from "../targets/user/space.js";
import { appliedTargets, recordedAt } from "./targets.js";

interface Refresh {
  name: string;
  step: PutStep;
  record: FileRecord;
}

/** The new text of a file that holds context, unless someone has edited that. Its other keys stay as they are. */
function refreshed(file: TargetFile, actual: PathState, record: FileRecord): Omit<Refresh, "name"> | undefined {
  const { ownership } = record;
  if (!ownership || !actual.content || actual.blocked) return undefined;
  const context = "keys" in file ? { ...file, keys: file.keys.filter(({ isContext }) => isContext) } : file;
  if ("keys" in context ? context.keys.length === 0 : !context.isContext) return undefined;
  const isContextKey = ({ path }: OwnedKey): boolean =>
    "keys" in context && context.keys.some((key) => isDeepStrictEqual(key.path, path));
  const own = ownership.keys?.filter(isContextKey);
  const { edit, claim } = diffFile(context, actual, { ...record, ownership: { ...ownership, keys: own } });
  if (!edit || !claim || edit.overridesUser || own?.length === 0) return undefined;
  const keys = ownership.keys?.map(
    (key) => claim.owned?.keys?.find(({ path }) => isDeepStrictEqual(path, key.path)) ?? key,
  );
  return {
    step: edit.step,
    record: { entry: claim.shared ? undefined : claim.entry, ownership: { ...ownership, keys } },
  };
}

async function dueRefreshes(home: string, space: { name: string; path: string }): Promise<Refresh[]> {
  const { path: root } = space;
  const state = recordedAt(readState(home), root);
  const targets = appliedTargets(home, root);
  if (targets.length === 0) return [];
  const scope = spaceScope(space, state);
  // The context speaks of memory only where the last apply wrote its server.
  const keys = Object.values(state?.ownership ?? {}).flatMap((owned) => owned.keys ?? []);
  const hasMemory = keys.some(({ path }) => path[1] === MEMORY_SERVER);
  const servers = new Map(hasMemory ? [[MEMORY_SERVER, memoryServer(home, space.name)]] : []);
  const shared = {
    ...{ root, targets, servers, settings: readSettings(home, root).engine },
    readText: (path: string) => readText(join(root, path)),
    context: CONTEXT_FILES.flatMap((path) => {
      const text = readText(join(root, path));
      return text === undefined ? [] : { path, text };
    }),
    capabilities: readable(capabilitiesInFolder(join(root, WORKTREE))).capabilities,
  };
  // Without the manifest, the records say which files it declares.
  const isDeclared = (path: string): boolean =>
    scope.records.has(path) && !targetOf(scope.records.get(path)?.ownership?.set);
  const due = new Map<string, Refresh>();
  for (const folder of ["", ...(state?.repos ?? [])]) {
    const isInGit = trackedTest(await trackedIn(join(root, folder)));
    const isTracked = (path: string): boolean => isInGit(path) || isDeclared(posix.join(folder, path));
    for (const wanted of targets.flatMap(
      (name) => spaceOutput(name, { ...shared, folder, isTracked }, OWN_INSTRUCTIONS).files,
    )) {
      const file = placed(scope, folder, wanted, realPath);
      const record = file && scope.records.get(file.path);
      const refresh = file && record && refreshed(file, await inspectPath(scope, file.path, false), record);
      if (refresh) due.set(file.path, { name: file.path, ...refresh });
    }
  }
  const tracked = await scope.tracked?.(scope, [...due.keys()]);
  return [...due.values()].filter(({ name }) => !tracked?.includes(name));
}

/** Brings the context text in the targets' files up to date with its sources, outside the history. It loads no manifest. */
export async function refreshContext(home: string, space: { name: string; path: string }): Promise<void> {
  if ((await dueRefreshes(home, space)).length === 0) return;
  await asWriter(home, async () => {
    for (const { name, step, record } of await dueRefreshes(home, space)) {
      const state = structuredClone(readState(home));
      const { written, ownership = {} } = recordedAt(state, space.path) as ResourceState;
      replaceFile(step.path, Buffer.from(step.payload ?? "", "base64"));
      if (record.entry) written[name] = record.entry;
      ownership[name] = record.ownership as Ownership;
      writeState(home, state);
    }
  });
}

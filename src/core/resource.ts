import { posix } from "node:path";
import { WopalError } from "../common/errors.js";
import { ancestorsOf } from "../common/paths.js";
import type { FileScope } from "./files/inspect.js";
import { FileReconciler } from "./files/reconcile.js";
import type { PlanItem } from "./plan.js";
import { blocked, keep, keyOf } from "./plan.js";
import { simulate } from "./steps/index.js";

/** One kind of thing that wopal keeps as declared. It reads the machine through `subject.files.fs`, and writes nothing. */
export type Resource<Subject> = (subject: Subject) => PlanItem[] | Promise<PlanItem[]>;

/** `observe` reads the machine; `diff` is pure. */
export function resource<Subject, Actual>(
  observe: (subject: Subject) => Actual | Promise<Actual>,
  diff: (subject: Subject, actual: Actual) => PlanItem[],
): Resource<Subject> {
  return async (subject) => diff(subject, await observe(subject));
}

/** Runs the resources of one group in order. Each sees the disk as the changes of those before it will leave it. */
export async function runResources<Subject extends { files: FileScope }>(
  resources: Resource<Subject>[],
  subject: Subject,
): Promise<PlanItem[]> {
  const { fs } = subject.files;
  const reconciler = new FileReconciler(subject.files);
  const items: PlanItem[] = [];
  const blockedKeys = new Set<string>();
  const add = (item: PlanItem): void => {
    items.push(item);
    if ("change" in item && item.change.action === "blocked") blockedKeys.add(keyOf(item.change));
  };
  for (const run of resources) {
    for (const item of await run(subject)) {
      add(item);
      if ("change" in item) simulate(item.change.steps ?? [], fs);
      if ("checkout" in item) fs.checkOut(item.checkout.folder, item.checkout);
      if (!("files" in item)) continue;
      // What lies below a blocked path cannot be known until that block is cleared.
      const waits = blockedKeys.size > 0 && ancestorsOf(item.files.key).some((folder) => blockedKeys.has(folder));
      (await reconciler.reconcile(waits ? { ...item.files, files: undefined } : item.files)).forEach(add);
    }
  }
  return [...items, ...(await reconciler.undesired())];
}

/** A settings file that cannot be read blocks only the change with this key. The files of `sets` stay as they are. */
export function blockingOnBadSettings<Subject>(
  key: string,
  sets: string[],
  inner: Resource<Subject>,
): Resource<Subject> {
  return async (subject) => {
    try {
      return await inner(subject);
    } catch (error) {
      if (!(error instanceof WopalError) || error.code !== "SETTINGS_INVALID") throw error;
      return [blocked(posix.basename(key), error.message, error.suggestion, key), ...sets.map(keep)];
    }
  };
}

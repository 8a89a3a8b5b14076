import { setTimeout as sleep } from "node:timers/promises";
import { coalesced } from "../../common/batch.js";
import { hasCode, WopalError } from "../../common/errors.js";
import { isJsonObject, type JsonObject, valueAt } from "../../common/json.js";
import { memoized, rememberingLast } from "../../common/memo.js";
import { splitBom, withoutCredentials } from "../../common/text.js";
import type { SettingStep } from "../../generated/plan.js";
import { digestOfEntry, parseRegistry } from "../../home/registry.js";
import { placeFile, placeNewFile, removeTree } from "../../host/disk.js";
import { ABSENT, fileEntry, readBytes, readText } from "../../host/files.js";
import { parseSettings, withSetting, withSettings } from "../../host/jsonc.js";
import { backupIsGone, put } from "./files.js";
import {
  changedSincePlan,
  NOTHING,
  type Reversal,
  type ReversalContext,
  type ReversalResult,
  type StepContext,
  type StepKind,
} from "./step.js";

type Values = NonNullable<SettingStep["value"]>;

const EMPTY_REGISTRY = /^\{("(ontologies|spaces)":\{\},?)*\}$/;

/** The steps of many spaces ask about the same text in a row. */
const parsed = rememberingLast(parseSettings);

function entryIn(text: string, { file, section }: SettingStep, name: string): JsonObject | undefined {
  const entry = valueAt(parsed(file, text), [section, name]);
  return isJsonObject(entry) ? entry : undefined;
}

/** The fields that a plan or journal may record: plain values, without credentials. */
function publicValues(fields: JsonObject): Values {
  const shown = Object.entries(fields).flatMap(([key, value]): [string, Values[string]][] => {
    if (typeof value === "string") return [[key, withoutCredentials(value)]];
    return typeof value === "boolean" || value === null ? [[key, value]] : [];
  });
  return Object.fromEntries(shown);
}

function matches(entry: JsonObject | undefined, values: Values | null): boolean {
  if (!entry || !values) return !entry && !values;
  const actual = publicValues(entry);
  return Object.entries(values).every(([key, value]) => (actual[key] ?? null) === value);
}

const LOCK_ATTEMPTS = 100;
const LOCK_POLL_MILLISECONDS = 50;

function fieldsOf({ value, payload }: SettingStep): JsonObject {
  const values: JsonObject = payload === undefined ? value : JSON.parse(payload);
  return Object.fromEntries(Object.entries(values).map(([key, field]) => [key, field ?? undefined]));
}

function newEntry(step: SettingStep): JsonObject {
  const isCreated = step.section === "spaces" && step.payload === undefined;
  return { ...fieldsOf(step), ...(isCreated && { createdAt: new Date().toISOString() }) };
}

/** The text of the settings after a step. `original` is the text before any steps on other entries. */
function edited(text: string, step: SettingStep, original = text): string {
  const { section, name, formerName, value } = step;
  if (value === null) return withSetting(text, [section, name], undefined);
  const present = entryIn(original, step, formerName ?? name);
  if (present && formerName === undefined) return withSettings(text, [section, name], Object.entries(fieldsOf(step)));
  const entry = present ? { ...present, ...fieldsOf(step) } : newEntry(step);
  return withSetting(
    formerName === undefined ? text : withSetting(text, [section, formerName], undefined),
    [section, name],
    entry,
  );
}

function rewrite(file: string, steps: SettingStep[], context: StepContext): void {
  const [bom, body] = splitBom(readBytes(file)?.toString() ?? "");
  const text = body || "{}\n";
  const registry = parseRegistry(file, text);
  for (const { section, name, formerName, before } of steps) {
    if (digestOfEntry(registry[section].get(formerName ?? name)) !== before)
      throw changedSincePlan(file, `${section}.${name}`);
  }
  const isNewSpace = (step: SettingStep): boolean =>
    step.section === "spaces" && step.value !== null && step.formerName === undefined && step.before === "";
  const result = withSettings(
    steps.filter((step) => !isNewSpace(step)).reduce((sum, step) => edited(sum, step, text), text),
    ["spaces"],
    steps.filter(isNewSpace).map((step) => [step.name, newEntry(step)]),
  );
  context.backUp(file, { once: true });
  placeFile(file, bom + result, context.stagingFor(file), 0o600);
}

/** The engine writes this file too. Every writer creates the lock file exclusively, re-reads, edits and renames. */
async function rewriteLocked(file: string, steps: SettingStep[], context: StepContext): Promise<void> {
  const lock = `${file}.lock`;
  context.makeParents(lock);
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    try {
      // An empty lock, left by a kill or a full disk, could not be told from the engine's.
      placeNewFile(lock, context.token, context.stagingFor(lock));
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
      await sleep(LOCK_POLL_MILLISECONDS);
      continue;
    }
    try {
      return rewrite(file, steps, context);
    } finally {
      removeTree(lock);
    }
  }
  throw new WopalError("BUSY", {
    place: lock,
    cause: "another program holds this lock",
    next: "If none is running, delete the file.",
  });
}

type Edit = { step: SettingStep; context: StepContext };

/** Each rewrite waits for the disk, so concurrent edits share one, journaled under the first step. */
const editorOf = memoized((file: string) =>
  coalesced((edits: Edit[]) =>
    rewriteLocked(
      file,
      edits.map(({ step }) => step),
      (edits[0] as Edit).context,
    ),
  ),
);

function planSettingEdit(step: SettingStep, text: string, { fs, firstBackupOf }: ReversalContext): ReversalResult {
  const { file, value } = step;
  const result = edited(text, step);
  const summary = value ? "listed as before in settings.jsonc" : "no longer listed in settings.jsonc";
  const isEmpty = firstBackupOf(file) === undefined && EMPTY_REGISTRY.test(result.replace(/[ \r\n]/g, ""));
  if (isEmpty) fs.set(file, ABSENT);
  else fs.write(file, result);
  return { steps: isEmpty ? [step, put(file, fileEntry(result), ABSENT)] : [step], summary };
}

/** Only the fields that the run set go back: the engine and people write this file too. */
const reverseSetting: Reversal<SettingStep> = (step, context) => {
  const { file, section, name, formerName, value } = step;
  const oldName = formerName ?? name;
  const text = context.fs.text(file)?.replace(/^\uFEFF/, "") || "{}\n";
  const copy = context.firstBackupOf(file);
  const old = entryIn((copy && readText(copy)) ?? "", step, oldName);
  if (!old && step.before !== "") return backupIsGone(file);

  const touched = (entry: JsonObject, keys: Values): JsonObject =>
    Object.fromEntries(Object.keys(keys).map((key) => [key, entry[key] ?? null]));
  const wanted = old ? (value ? touched(old, value) : old) : null;
  const values = wanted && publicValues(wanted);
  const underOldName = entryIn(text, step, oldName);
  if (matches(underOldName, values)) return NOTHING;
  if (!matches(entryIn(text, step, name), value) || (formerName !== undefined && underOldName))
    return { refused: `${section}.${name} in settings.jsonc has changed since` };

  const back: SettingStep = {
    ...{ kind: "setting", file, section, name: oldName, formerName: formerName && name },
    before: digestOfEntry(parseRegistry(file, text)[section].get(name)),
    value: values,
    payload: wanted ? JSON.stringify(wanted) : undefined,
  };
  return planSettingEdit(back, text, context);
};

export const settingKind: StepKind<SettingStep> = {
  paths: ({ file }) => [file],
  run: (step, context) => editorOf(step.file)({ step, context }),
  verify: (step) => matches(entryIn(splitBom(readText(step.file) ?? "")[1] || "{}", step, step.name), step.value),
  cleanUp({ file }, { token, stagingFor }) {
    removeTree(stagingFor(file));
    if (readText(`${file}.lock`) === token) removeTree(`${file}.lock`);
  },
  reverse: reverseSetting,
};

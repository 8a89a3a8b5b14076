import { withoutCredentials } from "../../common/text.js";
import type { SettingStep } from "../../generated/plan.js";
import { ABSENT, fileEntry, readText } from "../../host/files.js";
import { isJsonObject, type JsonObject, parseSettings } from "../../host/jsonc.js";
import { digestOfEntry, parseRegistry } from "../../host/registry.js";
import { put } from "../../resources/put.js";
import { edited } from "../steps/setting.js";
import { backupIsGone } from "./files.js";
import { NOTHING, type Reversal, type ReversalContext, type Verdict } from "./reversal.js";

type Values = NonNullable<SettingStep["value"]>;

const EMPTY_REGISTRY = /^\{("(ontologies|spaces)":\{\},?)*\}$/;

function entryIn(text: string, { file, section }: SettingStep, name: string): JsonObject | undefined {
  const entries = parseSettings(file, text)[section];
  const entry = isJsonObject(entries) && Object.hasOwn(entries, name) ? entries[name] : undefined;
  return isJsonObject(entry) ? entry : undefined;
}

/** The fields that a plan and a journal may hold. */
function shownValues(fields: JsonObject): Values {
  const shown = Object.entries(fields).flatMap(([key, value]): [string, Values[string]][] => {
    if (typeof value === "string") return [[key, withoutCredentials(value)]];
    return typeof value === "boolean" || value === null ? [[key, value]] : [];
  });
  return Object.fromEntries(shown);
}

function holds(entry: JsonObject | undefined, values: Values | null): boolean {
  if (!entry || !values) return !entry && !values;
  const actual = shownValues(entry);
  return Object.entries(values).every(([key, value]) => (actual[key] ?? null) === value);
}

function planned(step: SettingStep, text: string, { outlook, firstBackupOf }: ReversalContext): Verdict {
  const { file, value } = step;
  const result = edited(text, step);
  const summary = value ? "listed as before in settings.jsonc" : "no longer listed in settings.jsonc";
  const isSpent = firstBackupOf(file) === undefined && EMPTY_REGISTRY.test(result.replace(/[ \r\n]/g, ""));
  if (isSpent) outlook.set(file, ABSENT);
  else outlook.write(file, result);
  return { steps: isSpent ? [step, put(file, fileEntry(result), ABSENT)] : [step], summary };
}

/** Only the fields that the run set go back: the engine and people write this file too. */
export const reverseSetting: Reversal<SettingStep> = (step, context) => {
  const { file, section, name, formerName, value } = step;
  const oldName = formerName ?? name;
  const text = context.outlook.text(file)?.replace(/^\uFEFF/, "") || "{}\n";
  const copy = context.firstBackupOf(file);
  const old = entryIn((copy && readText(copy)) ?? "", step, oldName);
  if (!old && step.before !== "") return backupIsGone(file);

  const touched = (entry: JsonObject, keys: Values): JsonObject =>
    Object.fromEntries(Object.keys(keys).map((key) => [key, entry[key] ?? null]));
  const wanted = old ? (value ? touched(old, value) : old) : null;
  const values = wanted && shownValues(wanted);
  const underOldName = entryIn(text, step, oldName);
  if (holds(underOldName, values)) return NOTHING;
  if (!holds(entryIn(text, step, name), value) || (formerName !== undefined && underOldName))
    return { left: `${section}.${name} in settings.jsonc has changed since` };

  const back: SettingStep = {
    ...{ kind: "setting", file, section, name: oldName, formerName: formerName && name },
    before: digestOfEntry(parseRegistry(file, text)[section].get(name)),
    value: values,
    payload: wanted ? JSON.stringify(wanted) : undefined,
  };
  return planned(back, text, context);
};

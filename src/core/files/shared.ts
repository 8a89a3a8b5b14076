// Edits to the files that wopal shares with the user. Each keeps every byte that is not wopal's.

import { isDeepStrictEqual } from "node:util";
import { parseDocument } from "yaml";
import { hasCode, WopalError } from "../../common/errors.js";
import { isJsonObject, type JsonObject, valueAt } from "../../common/json.js";
import { lineBreakOf } from "../../common/text.js";
import { setYaml } from "../../common/yaml.js";
import type { OwnedKey, Ownership } from "../../generated/state.js";
import { digestOf, sameEntry } from "../../host/files.js";
import { parseSettings, withSetting } from "../../host/jsonc.js";
import { decoded } from "../../host/large-files.js";
import { parseToml, setToml } from "../../host/toml.js";
import type { FileState } from "../simulated-fs.js";
import type { DesiredKey, KeysFile } from "./desired.js";
import type { FileRecord } from "./inspect.js";

interface KeyFormat {
  /** The text of a file without keys. */
  empty: string;
  /** Throws SETTINGS_INVALID. `place` names the file. */
  parse(place: string, text: string): JsonObject;
  /** `undefined` removes the key. */
  set(text: string, path: string[], value: unknown): string;
  append(text: string, path: string[], item: unknown): string;
  removeItem(text: string, path: string[], index: number): string;
}

function invalid(place: string, cause: string): WopalError {
  return new WopalError("SETTINGS_INVALID", { place, cause, next: "Fix the file by hand." });
}

function parseYaml(place: string, text: string): JsonObject {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw invalid(`${place}:${error.linePos?.[0].line}`, `it does not parse (${error.code})`);
  const value: unknown = document.toJS() ?? {};
  if (!isJsonObject(value)) throw invalid(place, "it is not a map of keys");
  return value;
}

/** A format in which a list is changed by setting all of it. */
function withWholeLists(parse: KeyFormat["parse"], set: KeyFormat["set"]): KeyFormat {
  const listAt = (text: string, path: string[]): unknown[] => valueAt(parse("", text), path) as unknown[];
  return {
    ...{ empty: "", parse, set },
    append: (text, path, item) => set(text, path, [...listAt(text, path), item]),
    removeItem: (text, path, index) => set(text, path, listAt(text, path).toSpliced(index, 1)),
  };
}

const FORMATS: Record<KeysFile["format"], KeyFormat> = {
  json: {
    empty: "{}\n",
    parse: parseSettings,
    set: withSetting,
    append: (text, path, item) => withSetting(text, [...path, -1], item),
    removeItem: (text, path, index) => withSetting(text, [...path, index], undefined),
  },
  toml: withWholeLists(parseToml, setToml),
  yaml: withWholeLists(parseYaml, (text, path, value) => setYaml(text, path, value)),
};

export function valueDigest(value: unknown): string {
  return digestOf(JSON.stringify(value) ?? "").slice(0, 16);
}

function identify(key: DesiredKey): Omit<OwnedKey, "kept"> {
  return { path: key.path, ...("item" in key ? { item: valueDigest(key.item) } : { value: valueDigest(key.value) }) };
}

function isSameKey(a: Pick<OwnedKey, "path" | "item">, b: Pick<OwnedKey, "path" | "item">): boolean {
  return a.item === b.item && isDeepStrictEqual(a.path, b.path);
}

/** Whether exactly these keys, with these values, are the ones that wopal last wrote. */
export function areKeysRecorded(keys: DesiredKey[], owned: OwnedKey[] = []): boolean {
  const isRecorded = (key: DesiredKey, at: number): boolean =>
    !("absent" in key) && isDeepStrictEqual({ ...identify(key), kept: owned[at]?.kept }, owned[at]);
  return keys.length > 0 && keys.length === owned.length && keys.every(isRecorded);
}

/** A file of keys while it is edited. */
class KeyEditor {
  private document: JsonObject;

  constructor(
    private readonly format: KeyFormat,
    private readonly place: string,
    public text: string,
  ) {
    this.document = format.parse(place, text);
  }

  holds(key: DesiredKey): boolean {
    const present = valueAt(this.document, key.path);
    if ("value" in key) return isDeepStrictEqual(present, key.value);
    return Array.isArray(present) && present.some((item) => isDeepStrictEqual(item, key.item));
  }

  /** Whether a key or an item is still as wopal wrote it. */
  isUnedited({ path, item, value }: OwnedKey): boolean {
    const present = valueAt(this.document, path);
    if (item === undefined) return valueDigest(present) === value;
    return Array.isArray(present) && present.some((candidate) => valueDigest(candidate) === item);
  }

  /** Whether setting a key would replace something: another value, or another kind of thing on the way to it. */
  displaces(key: DesiredKey): boolean {
    const depth = this.depthOf(key.path);
    const present = valueAt(this.document, key.path.slice(0, depth));
    if (depth < key.path.length) return !isJsonObject(present);
    return "value" in key ? !this.holds(key) : !Array.isArray(present);
  }

  /** How many keys of a path are there. */
  depthOf(path: string[]): number {
    const missing = path.findIndex((_, index) => valueAt(this.document, path.slice(0, index + 1)) === undefined);
    return missing < 0 ? path.length : missing;
  }

  add(key: DesiredKey): void {
    const { path } = key;
    const depth = this.depthOf(path);
    const present = valueAt(this.document, path.slice(0, depth));
    const name = path.slice(0, depth).join(".");
    if (depth < path.length && !isJsonObject(present)) throw invalid(this.place, `${name} is not a map of keys`);
    if ("value" in key) this.update(this.format.set(this.text, path, key.value));
    else if (depth < path.length) this.update(this.format.set(this.text, path, [key.item]));
    else if (Array.isArray(present)) this.update(this.format.append(this.text, path, key.item));
    else throw invalid(this.place, `${name} is not a list`);
    // A parser reads the last of two keys with one name, and an edit finds the first.
    if (!this.holds(key)) throw invalid(this.place, `${path.join(".")}, or a key above it, is there twice`);
  }

  /** Takes a key or an item out, and then the lists and maps that were made for it and are now empty. */
  remove({ path, item, kept }: OwnedKey): void {
    const present = valueAt(this.document, path);
    const index = Array.isArray(present) ? present.findIndex((candidate) => valueDigest(candidate) === item) : -1;
    if (item === undefined && present !== undefined) this.update(this.format.set(this.text, path, undefined));
    else if (index >= 0) this.update(this.format.removeItem(this.text, path, index));
    for (let length = path.length; length > kept; length--) {
      const holder = valueAt(this.document, path.slice(0, length));
      // In YAML, a map that has lost its last key is null.
      if (typeof holder === "object" && Object.keys(holder ?? {}).length === 0)
        this.update(this.format.set(this.text, path.slice(0, length), undefined));
    }
  }

  private update(text: string): void {
    this.text = text;
    this.document = this.format.parse(this.place, text);
  }
}

export function isOwnedKey(key: DesiredKey, { ownership }: FileRecord = {}): boolean {
  const item = "item" in key ? valueDigest(key.item) : undefined;
  return ownership?.keys?.some((owned) => isSameKey(owned, { path: key.path, item })) ?? false;
}

/** The desired keys in whose place the user has something of their own. None in a file that does not parse. */
export function contestedKeys<Key extends DesiredKey>(
  { content, entry }: FileState,
  { format, keys }: { format: KeysFile["format"]; keys: Key[] },
  record: FileRecord = {},
): Key[] {
  if (!content || sameEntry(entry, record.entry)) return [];
  const editor = editorUnlessBroken(format, decoded(content));
  return keys.filter((key) => !isOwnedKey(key, record) && editor?.displaces(key));
}

function editorUnlessBroken(format: KeysFile["format"], text: string): KeyEditor | undefined {
  try {
    return new KeyEditor(FORMATS[format], "", text);
  } catch (error) {
    if (hasCode(error, "SETTINGS_INVALID")) return undefined;
    throw error;
  }
}

/** The keys that are still as wopal wrote them, or the block if it is. */
export function uneditedPart(text: string, ownership: Ownership): Ownership | undefined {
  const { format, keys = [], marker = "", lines } = ownership;
  if (!format) return valueDigest(blocksIn(text).get(marker)) === lines ? ownership : undefined;
  const editor = editorUnlessBroken(format, text);
  return { ...ownership, keys: keys.filter((key) => editor?.isUnedited(key) ?? true) };
}

/** Sets the desired keys and removes the other owned ones. A key that was as desired already does not become wopal's. */
export function withKeys(
  place: string,
  text: string,
  { format, keys }: Pick<KeysFile, "format" | "keys">,
  owned: OwnedKey[] = [],
): { text: string; owned: OwnedKey[]; overridesUser: boolean } {
  const start = text || FORMATS[format].empty;
  const editor = new KeyEditor(FORMATS[format], place, start);
  const overridesUser = text !== "" && !owned.every((key) => editor.isUnedited(key));
  const isAbsent = (key: DesiredKey): boolean => "item" in key && key.absent === true;
  const wanted = keys.filter((key) => !isAbsent(key));
  const written = wanted.flatMap((key): OwnedKey[] => {
    const id = identify(key);
    const earlier = owned.find((other) => isSameKey(other, id));
    if (editor.holds(key)) return earlier ? [{ ...id, kept: earlier.kept }] : [];
    const kept = earlier?.kept ?? editor.depthOf(key.path);
    editor.add(key);
    return [{ ...id, kept }];
  });
  // A list or map that wopal made for one key is just as much wopal's for the others in it.
  const made = [...owned, ...written];
  const keptOf = ({ path, kept }: OwnedKey): number =>
    Math.min(
      kept,
      ...made
        .filter((other) => other.path.slice(0, other.kept + 1).every((key, at) => key === path[at]))
        .map((other) => other.kept),
    );
  for (const key of owned) if (!written.some((other) => isSameKey(other, key))) editor.remove(key);
  for (const key of keys.filter(isAbsent)) editor.remove({ ...identify(key), kept: key.path.length });
  return {
    text: editor.text === start ? text : editor.text,
    overridesUser,
    owned: written.map((key) => ({ ...key, kept: keptOf(key) })),
  };
}

/** The blocks of a text, by their markers. */
export function blocksIn(text: string): Map<string, string[]> {
  const blocks = [...text.matchAll(/^# BEGIN (.*?)\r?\n(.*?)^# END \1\r?$/gms)];
  return new Map(blocks.map(([, marker = "", lines = ""]) => [marker, lines.split(/\r?\n/).slice(0, -1)]));
}

/** Puts these lines between the two marker lines, at the end of a file that has none. No lines remove the block. */
export function withBlock(place: string, text: string, marker: string, lines: string[]): string {
  const [begin, end] = [`# BEGIN ${marker}`, `# END ${marker}`];
  const lineBreak = lineBreakOf(text);
  const present = text === "" ? [""] : text.split(/(?<=\n)/);
  const [first, last] = [begin, end].map((line) => present.findIndex((other) => other.trimEnd() === line)) as [
    number,
    number,
  ];
  if (first < 0 !== last < 0 || last < first)
    throw invalid(place, `it needs the line "${begin}" above the line "${end}"`);
  const block = lines.length > 0 ? [begin, ...lines, end].join(lineBreak) : "";
  // The block ends as the file did, with or without a line break, so that removing it gives the same bytes back.
  if (first < 0) return (block && (/(^|\n)$/.test(text) ? text + block + lineBreak : text + lineBreak + block)) || text;
  const [above, below] = [present.slice(0, first).join(""), present.slice(last + 1).join("")];
  if (present[last]?.endsWith("\n")) return above + (block && block + lineBreak) + below;
  return block ? above + block : above.replace(/\r?\n$/, "");
}

import type * as TomlPatch from "@decimalturn/toml-patch";
import { diffArrays } from "diff";
import { WopalError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import { lineBreakOf } from "../common/text.js";

/** Loaded at the first call: few plans have TOML to edit. */
function library(): typeof TomlPatch {
  return require("@decimalturn/toml-patch");
}

/** A file that does not parse is the user's to mend, and its text is never quoted. */
export function parseToml(path: string, text: string): JsonObject {
  try {
    // The library's tables have no prototype, and so would never equal a plain object.
    return JSON.parse(
      JSON.stringify(library().parse(text), (_, value) => (typeof value === "bigint" ? Number(value) : value)),
    );
  } catch (error) {
    const { line } = error as { line?: number };
    const next = "Fix the file by hand; wopal never rewrites settings that it cannot read.";
    throw new WopalError("SETTINGS_INVALID", {
      place: line ? `${path}:${line}` : path,
      cause: "it is not valid TOML",
      next,
    });
  }
}

/** A new file of plain keys with text values. TOML quotes text as JSON does, but allows no DEL and no half character. */
export function tomlText(fields: Record<string, string>): string {
  const quoted = (text: string): string =>
    JSON.stringify(text.replace(/\p{Cs}/gu, "\uFFFD")).replaceAll("\x7f", "\\u007F");
  return Object.entries(fields)
    .map(([key, text]) => `${key} = ${quoted(text)}\n`)
    .join("");
}

/**
 * The library removes the comments next to a key with that key, drops spaces at the ends of lines, and writes one
 * kind of line break. So only the lines that it has really changed are taken from `patched`.
 */
function withOwnLines(text: string, patched: string): string {
  const linesOf = (whole: string): string[] => whole.split(/(?<=\n)/).filter(Boolean);
  const bare = (line: string): string => line.replace(/[ \t\r]+(?=\n?$)/, "");
  const own = linesOf(text);
  const parts = diffArrays(own.map(bare), linesOf(patched).map(bare));
  const lines = parts.flatMap(({ added, removed, value }) => {
    if (added) return value.map((line) => line.replace("\n", lineBreakOf(text)));
    return own.splice(0, value.length).filter((line) => !removed || /^\s*#/.test(line));
  });
  return lines.join("");
}

/** Sets one value, or removes it with `undefined`. Comments and the layout of other keys stay. */
export function setToml(text: string, keyPath: string[], value: unknown): string {
  // With a last line break for the time of the edit, every line is alike.
  if (/[^\n]$/.test(text)) return setToml(text + lineBreakOf(text), keyPath, value).replace(/\r?\n$/, "");
  const { parse, patch } = library();
  // The first key goes below the comments at the top.
  const [, above = "", keys = text] = /^((?:[ \t]*(?:#[^\n]*)?\r?\n)*)(.*)$/s.exec(text) ?? [];
  const plain = keys.replaceAll("\r\n", "\n");
  const document: JsonObject = parse(plain);
  let table = document;
  for (const key of keyPath.slice(0, -1)) {
    table[key] ??= {};
    table = table[key] as JsonObject;
  }
  const key = keyPath.at(-1) as string;
  if (value === undefined) delete table[key];
  else table[key] = value;
  const patched = Object.keys(document).length === 0 ? "" : patch(plain, document).replace(/[^\n]$/, "$&\n");
  return withOwnLines(text, above + patched);
}

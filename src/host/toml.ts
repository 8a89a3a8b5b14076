import type * as TomlPatch from "@decimalturn/toml-patch";
import { WopalError } from "../common/errors.js";
import { lineBreakOf } from "../common/text.js";
import type { JsonObject } from "./jsonc.js";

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
    const next = "Mend the file by hand; wopal never rewrites settings that it cannot read.";
    throw new WopalError("SETTINGS_INVALID", {
      place: line ? `${path}:${line}` : path,
      cause: "it is not valid TOML",
      next,
    });
  }
}

export function tomlText(document: JsonObject): string {
  return library().stringify(document);
}

/** Sets one value, or removes it with `undefined`. Comments and the layout of other keys stay. */
export function setToml(text: string, keyPath: string[], value: unknown): string {
  const { parse, patch } = library();
  const document: JsonObject = parse(text);
  // The library would tie the comments at the top to the first key, and remove them with it.
  const [, comments = "", keys = text] = /^((?:[ \t]*(?:#[^\n]*)?\r?\n)*(?:[ \t]*#[^\n]*$)?)(.*)$/s.exec(text) ?? [];
  let table = document;
  for (const key of keyPath.slice(0, -1)) {
    table[key] ??= {};
    table = table[key] as JsonObject;
  }
  const key = keyPath.at(-1) as string;
  if (value === undefined) delete table[key];
  else table[key] = value;
  const above = comments.replace(/[^\n]$/, `$&${lineBreakOf(text)}`);
  return above + (Object.keys(document).length === 0 ? "" : patch(keys, document));
}

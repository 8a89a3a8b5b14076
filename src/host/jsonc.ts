import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { WopalError } from "../common/errors.js";

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parses a settings file. One that does not parse is the user's to mend, and its text is never quoted. */
export function parseSettings(path: string, text: string): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (!error && isJsonObject(value)) return value;
  throw new WopalError("SETTINGS_INVALID", {
    place: `${path}:${text.slice(0, error?.offset ?? 0).split("\n").length}`,
    cause: error ? `it does not parse (${printParseErrorCode(error.error)})` : "it is not a JSON object",
    next: "Mend the file by hand; wopal never rewrites settings that it cannot read.",
  });
}

/** Sets one value, or removes it with `undefined`. Comments, line ends and indentation stay. */
export function withSetting(text: string, keyPath: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent.startsWith(" "), tabSize: indent.length };
  return applyEdits(text, modify(text, keyPath, value, { formattingOptions }));
}

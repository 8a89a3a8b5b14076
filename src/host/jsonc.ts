import {
  applyEdits,
  findNodeAtLocation,
  type JSONPath,
  modify,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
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

/** Takes one item and its comma out of a list. `modify` cuts the last item of a list short, and drops comments. */
export function withoutItem(text: string, keyPath: JSONPath): string {
  const root = parseTree(text);
  const item = root && findNodeAtLocation(root, keyPath);
  if (!item?.parent) return text;
  const { offset: listStart, length: listLength } = item.parent;
  const commas: number[] = [];
  visit(text, {
    onSeparator(character, offset) {
      if (character === "," && offset > listStart && offset < listStart + listLength) commas.push(offset);
    },
  });
  const comma =
    commas.find((offset) => offset > item.offset + item.length - 1) ??
    commas.findLast((offset) => offset < item.offset);
  const isAlone = /^,?[ \t]*\r?\n/.test(text.slice(item.offset + item.length));
  const gap = (isAlone ? /(\r?\n)?[ \t]*$/ : /[ \t]*$/).exec(text.slice(0, item.offset))?.[0].length ?? 0;
  const cuts = [
    { offset: item.offset - gap, length: item.length + gap },
    ...(comma ? [{ offset: comma, length: 1 }] : []),
  ];
  return applyEdits(
    text,
    cuts.map((cut) => ({ ...cut, content: "" })),
  );
}

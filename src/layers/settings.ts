import { parse } from "jsonc-parser";
import { isJsonObject } from "../common/json.js";

function missingKeys(before: unknown, after: unknown): string[] {
  if (!isJsonObject(before)) return [];
  return Object.entries(before).flatMap(([key, value]) =>
    isJsonObject(after) && Object.hasOwn(after, key)
      ? missingKeys(value, after[key]).map((inner) => `${key}.${inner}`)
      : key,
  );
}

/** The keys, as `a.b`, that the replaced settings files have and the one that replaces them lacks. */
export function droppedKeys(replaced: string[], replacement: string): string[] {
  const kept: unknown = parse(replacement);
  return [...new Set(replaced.flatMap((text) => missingKeys(parse(text), kept)))].filter((key) => key !== "$schema");
}

import type { Outline } from "../common/splice.js";
import { readText, statOf } from "../host/files.js";
import { outlinerFor } from "./edit.js";
import { formatOf } from "./format.js";

/** Above this, parsing would keep someone waiting. */
const MAX_BYTES = 1024 * 1024;

/** What a manifest's text says outright. What a script would compute is not there. */
export interface Glance {
  keys(...keyPath: string[]): string[];
  text(...keyPath: string[]): string | undefined;
}

export const NOTHING: Glance = { keys: () => [], text: () => undefined };

/** Reads a manifest without running or checking it, so it is safe on anybody's. */
export async function glanceAt(path: string): Promise<Glance> {
  const text = (statOf(path)?.size ?? 0) > MAX_BYTES ? "" : (readText(path) ?? "");
  const root = (await outlinerFor(formatOf(path)))(text);
  const at = (keyPath: string[]): Outline | undefined =>
    keyPath.reduce((map, key) => map?.members.findLast((member) => member.key === key)?.value, root);
  return {
    keys: (...keyPath) => at(keyPath)?.members.flatMap(({ key }) => key ?? []) ?? [],
    text: (...keyPath) => {
      const value = at(keyPath);
      return value?.kind === "literal" ? text.slice(value.start, value.end).replace(/^["']|["']$/g, "") : undefined;
    },
  };
}

import { posix } from "node:path";
import type { WopalError } from "../common/errors.js";
import { isJsonObject, type JsonObject, valueAt } from "../common/json.js";
import { withoutCredentials } from "../common/text.js";
import type { FileTree } from "../git/file-tree.js";

/** One commit of a repository, as far as finding its capabilities needs it. */
export interface SourceFiles {
  tree: FileTree;
  textAt(path: string): Promise<string | undefined>;
  failure(code: string, fact: string, next: string): WopalError;
}

export const MARKETPLACE = ".claude-plugin/marketplace.json";

/** A plugin that a marketplace lists. It has either a folder of the same repository, or an address. */
interface ListedPlugin {
  name: string;
  folder?: string;
  address?: string;
  /** Its entry, which may say what a `plugin.json` says. */
  entry: JsonObject;
}

/** A JSON file's keys; none if there is no such file. */
export async function readObject(source: SourceFiles, path: string): Promise<JsonObject> {
  const text = await source.textAt(path);
  try {
    const value: unknown = JSON.parse(text ?? "{}");
    if (isJsonObject(value)) return value;
  } catch {
    // The parser's message would quote the file, which may hold a secret.
  }
  throw source.failure(
    "USE_INVALID",
    `has a ${path} that is not a JSON object`,
    "Choose another `ref`, or tell its author.",
  );
}

/** `inner` from `folder`, where "" is the root. Nothing if it leaves `folder`. */
export function pathBelow(folder: string, inner: string): string | undefined {
  const path = posix.normalize(inner).replace(/\/$/, "");
  if (inner.startsWith("/") || /^\.\.(\/|$)/.test(path)) return undefined;
  return [folder, path].filter((part) => part !== "" && part !== ".").join("/");
}

function addressOf(source: unknown): string | undefined {
  const [repository, path] = [valueAt(source, ["repo"]) ?? valueAt(source, ["url"]), valueAt(source, ["path"])];
  if (typeof repository !== "string") return undefined;
  return `source: ${withoutCredentials(repository)}${typeof path === "string" ? `, path: ${path}` : ""}`;
}

export async function listedPlugins(source: SourceFiles): Promise<ListedPlugin[]> {
  const marketplace = await readObject(source, MARKETPLACE);
  const root = valueAt(marketplace, ["metadata", "pluginRoot"]);
  const entries = Array.isArray(marketplace.plugins) ? marketplace.plugins.filter(isJsonObject) : [];
  return entries.map((entry) => {
    const { name, source: place } = entry;
    if (typeof place !== "string") return { name: String(name), address: addressOf(place), entry };
    const start = typeof root === "string" && !place.startsWith(".") ? root : "";
    return { name: String(name), folder: pathBelow("", posix.join(start, place)), entry };
  });
}

import { WopalError } from "../common/errors.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { rememberingLast } from "../common/memo.js";
import { didYouMean, listed } from "../common/text.js";
import { digestOf, readText } from "../host/files.js";
import { parseSettings } from "../host/jsonc.js";
import { isWithin, realPath } from "../host/paths.js";
import { homeLayout } from "./layout.js";

/** An entry's text fields. Other programs write here too, so any of them may be missing. */
export type RegistryEntry = Partial<Record<string, string>>;

/** The `ontologies` and `spaces` of a home's `settings.jsonc`. */
export interface Registry {
  ontologies: Map<string, RegistryEntry>;
  spaces: Map<string, RegistryEntry>;
}

function section(value: unknown): Map<string, RegistryEntry> {
  const textFields = (entry: JsonObject): RegistryEntry =>
    Object.fromEntries(
      Object.entries(entry).filter((field): field is [string, string] => typeof field[1] === "string"),
    );
  const entries = Object.entries(isJsonObject(value) ? value : {});
  return new Map(entries.flatMap(([name, entry]) => (isJsonObject(entry) ? [[name, textFields(entry)]] : [])));
}

export function parseRegistry(path: string, text: string): Registry {
  const settings = parseSettings(path, text);
  return { ontologies: section(settings.ontologies), spaces: section(settings.spaces) };
}

/** Stands for an entry in a plan, which must not show its addresses: another program may have left a token in one. */
export function digestOfEntry(entry: RegistryEntry | undefined): string {
  return entry ? digestOf(JSON.stringify(entry)) : "";
}

/** A command asks several times. Callers do not change it. */
const lastRegistry = rememberingLast(parseRegistry);

export function readRegistry(home: string): Registry {
  const path = homeLayout.settings(home);
  return lastRegistry(path, readText(path) ?? "");
}

/** The name of the registered space that holds a folder. */
export function spaceHolding(registry: Registry, folder: string): string | undefined {
  const real = realPath(folder);
  return [...registry.spaces].find(([, { path }]) => path !== undefined && isWithin(realPath(path), real))?.[0];
}

/** The space that a command is about: the named one, else the one that holds the working directory. */
export function selectSpace(home: string, name?: string, naming = " with --space"): { name: string; path: string } {
  const registry = readRegistry(home);
  const names = [...registry.spaces.keys()];
  const chosen = name ?? spaceHolding(registry, process.cwd());
  if (chosen === undefined) {
    throw new WopalError("SPACE_NOT_FOUND", {
      cause: "the working directory is in no space",
      next:
        names.length > 0
          ? `Change into a space, or name one${naming}: ${listed(names, 20)}.`
          : "Run `wopal apply` to make one.",
    });
  }
  const path = registry.spaces.get(chosen)?.path;
  if (path !== undefined) return { name: chosen, path: realPath(path) };
  throw new WopalError("SPACE_NOT_FOUND", {
    place: homeLayout.settings(home),
    cause: `no space "${chosen}" is registered`,
    next: `${didYouMean(chosen, names)} A new one is registered by \`wopal apply\`.`,
  });
}

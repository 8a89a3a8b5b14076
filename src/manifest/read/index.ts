import { extname } from "node:path";
import { cosmiconfigSync, defaultLoaders, type Loader } from "cosmiconfig";
import { WopalError } from "../../common/errors.js";
import { statOf } from "../../host/files.js";
import { fileLabel } from "../../host/paths.js";
import { readJson } from "./json.js";
import { ParseError, type Tree } from "./tree.js";
import { readYaml } from "./yaml.js";

export type Format = "ts" | "yaml" | "json";

/** JavaScript is read and edited as TypeScript is. */
const FORMATS: Record<string, Format> = {
  ".ts": "ts",
  ".js": "ts",
  ".mjs": "ts",
  ".yaml": "yaml",
  ".yml": "yaml",
  ".json": "json",
};

export const MANIFEST_NAMES = Object.keys(FORMATS).map((extension) => `wopal.config${extension}`);

export function formatOf(path: string): Format {
  const format = FORMATS[extname(path).toLowerCase()];
  if (format) return format;
  throw new WopalError("MANIFEST_INVALID", {
    place: path,
    cause: "its name does not tell its format",
    next: `A manifest's name ends in one of: ${Object.keys(FORMATS).join(", ")}.`,
  });
}

export const MAX_BYTES = 5 * 1024 * 1024;

/**
 * Creating an explorer loads cosmiconfig's own settings from the working directory (`.config/config.js`, package.json
 * and others), and no option turns that off. They may be a stranger's, and can run code or replace the search places.
 * So for this synchronous call `process.cwd()` names a file, in which nothing can be found. A real `chdir` could not
 * return to a folder that this user may not enter.
 */
function withoutMetaConfig<Explorer>(create: () => Explorer): Explorer {
  const { cwd } = process;
  process.cwd = () => process.execPath;
  try {
    return create();
  } finally {
    process.cwd = cwd;
  }
}

/** Replaces all of cosmiconfig's loaders, which would run a script themselves and give no line numbers. */
function everyExtension(loader: Loader): Record<string, Loader> {
  return Object.fromEntries([...Object.keys(defaultLoaders), "default"].map((extension) => [extension, loader]));
}

/** Searches one folder for a manifest, without parsing or running it. */
export function searchFolder(folder: string): string | undefined {
  const options = { searchPlaces: MANIFEST_NAMES, loaders: everyExtension(() => ({})), ignoreEmptySearchPlaces: false };
  return withoutMetaConfig(() => cosmiconfigSync("wopal", options)).search(folder)?.filepath;
}

/** Reads a manifest file. `home` is where a compiled one may be cached. */
export function readManifestFile(path: string, home: string): Promise<Tree> {
  return withErrorPlace(path, async () => {
    refuseOversized(statOf(path)?.size ?? 0);
    const loaders = everyExtension((file, text) => parse(file, text, home));
    // cosmiconfig gets the promise of a Tree, so it sees none of the manifest's keys and cannot act on `$import`.
    // The empty `packageProp` keeps it from picking one key out of a file that is named package.json.
    const explorer = withoutMetaConfig(() => cosmiconfigSync("wopal", { loaders, packageProp: [], cache: false }));
    // cosmiconfig calls no loader for a blank file.
    return explorer.load(path)?.config ?? parse(path, "", home);
  });
}

/** Reads a text as if it were the file at `path`. */
export function readManifestText(path: string, text: string, home: string): Promise<Tree> {
  return withErrorPlace(path, () => {
    refuseOversized(Buffer.byteLength(text));
    return parse(path, text, home);
  });
}

function refuseOversized(bytes: number): void {
  if (bytes > MAX_BYTES) throw new ParseError("it is over 5 MB", "Check that this file is the manifest, or split it.");
}

async function parse(path: string, saved: string, home: string): Promise<Tree> {
  const format = formatOf(path);
  const text = saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lines = text.split("\n");
  const garbled = lines.findIndex((line) => line.includes("\0") || line.includes("\uFFFD"));
  if (garbled >= 0) throw new ParseError("it is not UTF-8 text", "Save the file as UTF-8.", garbled + 1);
  const marker = lines.findIndex((line) => /^(<{7}|>{7}) /.test(line));
  if (marker >= 0) throw new ParseError("this line is a merge conflict marker", "Finish the merge first.", marker + 1);
  if (text.startsWith("```")) throw new ParseError("this line is a Markdown code fence", "Remove both fences.", 1);

  if (format === "yaml") return readYaml(text);
  if (format === "json") return readJson(text);
  return (await import("./script.js")).readScript(path, text, home);
}

async function withErrorPlace(path: string, read: () => Promise<Tree>): Promise<Tree> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const place = `${fileLabel(path)}${error.line ? `:${error.line}` : ""}`;
    throw new WopalError("MANIFEST_INVALID", { place, cause: error.message, next: error.next }, { cause: error });
  }
}

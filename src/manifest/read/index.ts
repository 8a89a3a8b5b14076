// `cosmiconfig()` would first run a `.config/config.js` in the working directory, which may be a stranger's project.
import { Explorer } from "cosmiconfig/dist/Explorer.js";
import { WopalError } from "../../common/errors.js";
import { statOf } from "../../host/files.js";
import { fileLabel } from "../../host/paths.js";
import { formatOf } from "../format.js";
import { readJson } from "./json.js";
import { type Tree, Unreadable } from "./tree.js";
import { readYaml } from "./yaml.js";

const MAX_BYTES = 5 * 1024 * 1024;

/** Reads a manifest file. `home` is where a compiled one may be cached. */
export function readManifestFile(path: string, home: string): Promise<Tree> {
  return explained(path, async () => {
    refuseOversized(statOf(path)?.size ?? 0);
    // The tree is wrapped so that cosmiconfig sees none of the manifest's keys: it would act on `$import`.
    const loader = async (file: string, text: string): Promise<object> => ({ tree: await parse(file, text, home) });
    const loaded = await new Explorer({
      searchPlaces: [],
      loaders: { default: loader },
      transform: (same) => same,
    }).load(path);
    return loaded?.config?.tree ?? parse(path, "", home);
  });
}

/** Reads a text as if it were the file at `path`. */
export function readManifestText(path: string, text: string, home: string): Promise<Tree> {
  return explained(path, () => {
    refuseOversized(Buffer.byteLength(text));
    return parse(path, text, home);
  });
}

function refuseOversized(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Unreadable("it is over 5 MB", "Check that this file is the manifest, or split it.");
}

async function parse(path: string, saved: string, home: string): Promise<Tree> {
  const format = formatOf(path);
  const text = saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lines = text.split("\n");
  const garbled = lines.findIndex((line) => line.includes("\0") || line.includes("\uFFFD"));
  if (garbled >= 0) throw new Unreadable("it is not UTF-8 text", "Save the file as UTF-8.", garbled + 1);
  const marker = lines.findIndex((line) => /^(<{7}|>{7}) /.test(line));
  if (marker >= 0) throw new Unreadable("this line is a merge conflict marker", "Finish the merge first.", marker + 1);
  if (text.startsWith("```")) throw new Unreadable("this line is a Markdown code fence", "Remove both fences.", 1);

  if (format === "yaml") return readYaml(text);
  if (format === "json") return readJson(text);
  return (await import("./script.js")).readScript(path, text, home);
}

async function explained(path: string, read: () => Promise<Tree>): Promise<Tree> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const place = `${fileLabel(path)}${error.line ? `:${error.line}` : ""}`;
    throw new WopalError("MANIFEST_INVALID", { place, cause: error.message, next: error.next }, { cause: error });
  }
}

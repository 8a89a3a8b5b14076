import { createWriteStream, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, WopalError } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import { digestOf, statOf } from "../../host/files.js";
import { readContent } from "../../host/large-files.js";

/** A model on the Hugging Face Hub, pinned to a commit and to the content of each file. */
export interface HubModel {
  name: string;
  revision: string;
  files: Record<string, { bytes: number; sha256: string }>;
}

const DEFAULT_ENDPOINT = "https://huggingface.co";
const DEFAULT_TIMEOUT_SECONDS = 30;

/** Where Hugging Face's own clients keep a model that they have downloaded. */
export function cachedSnapshot({ name, revision }: HubModel, env: NodeJS.ProcessEnv): string {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  return join(env.HF_HUB_CACHE || join(home, "hub"), `models--${name.replace("/", "--")}`, "snapshots", revision);
}

/** Fetches what the file at `path` still lacks. `onBytes` is told how much of it is there. */
async function fetchRest(
  url: string,
  path: string,
  env: NodeJS.ProcessEnv,
  onBytes: (bytes: number) => void,
): Promise<void> {
  if (/^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE ?? "")) throw new Error("HF_HUB_OFFLINE is set");
  const seconds = Number(env.HF_HUB_DOWNLOAD_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error(`nothing arrived for ${seconds} s`)), seconds * 1000);
  try {
    const present = statOf(path)?.size ?? 0;
    const { status, body } = await fetch(url, {
      headers: {
        ...(env.HF_TOKEN && { authorization: `Bearer ${env.HF_TOKEN.trim()}` }),
        ...(present > 0 && { range: `bytes=${present}-` }),
      },
      signal: stalled.signal,
    });
    if (!body || (status !== 200 && status !== 206)) throw new Error(`the server answered with status ${status}`);
    let bytes = status === 206 ? present : 0;
    async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        timer.refresh();
        bytes += chunk.length;
        onBytes(bytes);
        yield chunk;
      }
    }
    await pipeline(counted(body), createWriteStream(path, { flags: bytes > 0 ? "a" : "w" }));
  } finally {
    clearTimeout(timer);
    stalled.abort();
  }
}

/** Makes the folder hold the model's files. It goes on from what an earlier try left there. */
export async function downloadModel(
  { name, revision, files }: HubModel,
  folder: string,
  env: NodeJS.ProcessEnv,
  onShare: (share: number) => void,
): Promise<void> {
  const endpoint = (env.HF_ENDPOINT || DEFAULT_ENDPOINT).replace(/\/+$/, "");
  const total = Object.values(files).reduce((sum, { bytes }) => sum + bytes, 0);
  let done = 0;
  for (const [file, { bytes, sha256 }] of Object.entries(files)) {
    const path = join(folder, file);
    const url = `${endpoint}/${name}/resolve/${revision}/${file}`;
    try {
      mkdirSync(dirname(path), { recursive: true });
      if ((statOf(path)?.size ?? 0) < bytes) await fetchRest(url, path, env, (own) => onShare((done + own) / total));
      if (digestOf(readContent(path)) !== sha256) {
        rmSync(path);
        throw new Error("the file that arrived has another checksum than the model's");
      }
    } catch (error) {
      // fetch says only "fetch failed" or "terminated", and gives the reason as the cause.
      const cause = withoutCredentials(messageOf((error as Error).cause ?? error));
      const next = "Run `wopal embeddings install` to try again, or give it a folder with the model: --from FOLDER";
      throw new WopalError("INSTALL_FAILED", { place: withoutCredentials(url), cause, next });
    }
    done += bytes;
  }
}

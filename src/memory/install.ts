// Installs what recall by meaning needs into a home: LanceDB, the packages that run a model, and the model.

import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, WopalError } from "../common/errors.js";
import { removeTree, rename } from "../host/disk.js";
import { digestOf, readText, statOf, writeOwnFile } from "../host/files.js";
import { readContent } from "../host/large-files.js";
import { withLock } from "../host/lock.js";
import { hasPackages, installPackages } from "../host/packages.js";
import { WEIGHTS } from "./model/bert.js";
import { cachedSnapshot, downloadModel, type HubModel } from "./model/download.js";
import { loadModel, MODEL_FILES } from "./model/run.js";

const LANCEDB_VERSION = "0.37.1";
const ARROW_VERSION = "18.1.0";
const RUNTIME_PACKAGES = { "onnxruntime-node": "1.31.1", "@huggingface/tokenizers": "0.2.0" };
/** Holds the digest of the model's weights, which names the model's vectors in a space's index. */
const DIGEST_FILE = "digest";

export const DEFAULT_MODEL: HubModel = {
  name: "ibm-granite/granite-embedding-107m-multilingual",
  revision: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
  files: {
    "config.json": { bytes: 697, sha256: "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf" },
    "1_Pooling/config.json": { bytes: 191, sha256: "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca" },
    "tokenizer_config.json": { bytes: 462, sha256: "740c9d63e16f34a7915b4c2be299db105d1fd2e6753f2a981769a353f8902280" },
    "tokenizer.json": { bytes: 9_081_382, sha256: "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78" },
    "model.safetensors": {
      bytes: 214_000_232,
      sha256: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
    },
  },
};

/** Says what is being done and, of a download, how much of it has arrived, from 0 to 1. */
export type OnProgress = (step: string, share?: number) => void;

/** The plugin of the released starter loads LanceDB from this folder too. */
export const lanceDbFolder = (home: string): string => join(home, "lancedb");
export const onnxFolder = (home: string): string => join(home, "embeddings", "runtime");
export const modelFolder = (home: string): string => join(home, "embeddings", "model");

export const NO_BUILD = `LanceDB has no build for ${process.platform} ${process.arch}`;

/** The name that LanceDB gives to its native build for this machine, if it publishes one. */
export function nativeBuild(): string | undefined {
  const { platform, arch } = process;
  if (platform === "darwin") return arch === "arm64" ? "darwin-arm64" : undefined;
  if (arch !== "x64" && arch !== "arm64") return undefined;
  if (platform === "win32") return `win32-${arch}-msvc`;
  if (platform !== "linux") return undefined;
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return `linux-${arch}-${header.glibcVersionRuntime ? "gnu" : "musl"}`;
}

export function hasLanceDb(home: string): boolean {
  return hasPackages(lanceDbFolder(home), { "@lancedb/lancedb": LANCEDB_VERSION });
}

/** The digest of the installed model, if there is one and it can be run. */
export function installedModel(home: string): string | undefined {
  return hasPackages(onnxFolder(home), RUNTIME_PACKAGES) ? modelDigest(home) : undefined;
}

function modelDigest(home: string): string | undefined {
  return readText(join(modelFolder(home), DIGEST_FILE))?.trim();
}

/** Installs the pinned LanceDB into the home, unless it is there. */
export async function installLanceDb(home: string, onProgress: OnProgress = () => {}): Promise<void> {
  if (!nativeBuild()) throw new WopalError("INSTALL_FAILED", { cause: NO_BUILD });
  if (!hasLanceDb(home)) onProgress("Installing LanceDB with npm");
  // Only this machine's native build: the optional dependencies would more than double the size.
  await installPackages(lanceDbFolder(home), {
    "@lancedb/lancedb": LANCEDB_VERSION,
    [`@lancedb/lancedb-${nativeBuild()}`]: LANCEDB_VERSION,
    "apache-arrow": ARROW_VERSION,
  });
}

function lackingFiles(folder: string): string[] {
  return MODEL_FILES.filter((file) => !statOf(join(folder, file))?.isFile());
}

/** Follows links, of which Hugging Face's cache is made. */
function copyModel(from: string, to: string): void {
  removeTree(to);
  for (const file of MODEL_FILES) {
    mkdirSync(dirname(join(to, file)), { recursive: true });
    copyFileSync(join(from, file), join(to, file));
  }
}

/** Why the model in the folder cannot embed a text on this machine, if it cannot. */
async function faultOf(home: string, folder: string): Promise<string | undefined> {
  try {
    const model = await loadModel(onnxFolder(home), folder);
    await model.embed("A trial.").finally(model.close);
    return undefined;
  } catch (error) {
    return messageOf(error).split("\n")[0];
  }
}

interface ModelInstall {
  home: string;
  env: NodeJS.ProcessEnv;
  /** A folder with a model, which replaces the installed one. Without it, a model that works is kept. */
  from?: string;
  onProgress?: OnProgress;
}

/** The model is put together beside its folder, tried, and then moved, so a failure leaves the earlier one. */
async function placeModel({ home, env, from, onProgress = () => {} }: ModelInstall): Promise<void> {
  const folder = modelFolder(home);
  const partial = `${folder}.partial`;
  if (!from && modelDigest(home) && !(await faultOf(home, folder))) return;

  const snapshot = cachedSnapshot(DEFAULT_MODEL, env);
  const source = from ?? (lackingFiles(snapshot).length === 0 ? snapshot : undefined);
  if (source) {
    onProgress(`Copying the model from ${source}`);
    copyModel(source, partial);
  }
  if (!from) await downloadModel(DEFAULT_MODEL, partial, env, (share) => onProgress("Downloading the model", share));

  onProgress("Trying the model");
  const fault = await faultOf(home, partial);
  if (fault) {
    if (from) removeTree(partial);
    const next = "Memory is still searched by words. `--no-model` installs what an embedding service needs.";
    throw new WopalError("INSTALL_FAILED", { place: from, cause: `the model does not run: ${fault}`, next });
  }
  writeOwnFile(join(partial, DIGEST_FILE), `${digestOf(readContent(join(partial, WEIGHTS)))}\n`);
  removeTree(folder);
  rename(partial, folder);
}

/** Installs all that is missing for recall by meaning with a local model. */
export async function installModel(install: ModelInstall): Promise<void> {
  const { home, from, onProgress } = install;
  const lacking = from === undefined ? [] : lackingFiles(from);
  if (lacking.length > 0) {
    const next = `Give the folder of a sentence-transformers model, such as a download of ${DEFAULT_MODEL.name}.`;
    throw new WopalError("INSTALL_FAILED", { place: from, cause: `it has no ${lacking.join(", ")}`, next });
  }
  await installLanceDb(home, onProgress);
  if (!hasPackages(onnxFolder(home), RUNTIME_PACKAGES)) onProgress?.("Installing ONNX Runtime with npm");
  await installPackages(onnxFolder(home), RUNTIME_PACKAGES);
  await withLock(`${modelFolder(home)}.lock`, () => placeModel(install));
}

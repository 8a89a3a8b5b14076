import { createRequire } from "node:module";
import { join } from "node:path";
import { bertGraph, CONFIG, POOLING, readJson, WEIGHTS } from "./bert.js";
import { openTokenizer, type TokenizerClass } from "./tokenizer.js";

const TOKENIZER = "tokenizer.json";
const TOKENIZER_CONFIG = "tokenizer_config.json";
export const MODEL_FILES = [CONFIG, POOLING, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS];
/** The time grows faster than the length, and a message must not wait. */
const MAX_TOKENS = 256;

/** The part of `onnxruntime-node` that wopal uses. */
interface Runtime {
  Tensor: new (type: "int64", data: BigInt64Array) => unknown;
  InferenceSession: { create(model: Uint8Array, options: object): Promise<Session> };
}
interface Session {
  run(inputs: object): Promise<Record<string, { data: Float32Array }>>;
  release(): Promise<void>;
}

export interface LoadedModel {
  embed(text: string): Promise<number[]>;
  close(): Promise<void>;
}

/** Around a long paste, the request is at the start or the end. */
function firstAndLastTokens(ids: number[]): number[] {
  return ids.length > MAX_TOKENS ? ids.toSpliced(MAX_TOKENS / 2, ids.length - MAX_TOKENS) : ids;
}

/** Loads the model in `folder` with the packages that are installed in `onnxFolder`. */
export async function loadModel(onnxFolder: string, folder: string): Promise<LoadedModel> {
  // ONNX Runtime would otherwise report its use to Microsoft.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const require = createRequire(join(onnxFolder, "package.json"));
  const { InferenceSession, Tensor }: Runtime = require("onnxruntime-node");
  const { Tokenizer }: { Tokenizer: TokenizerClass } = require("@huggingface/tokenizers");
  const graph = bertGraph(folder);
  const tokenize = openTokenizer(Tokenizer, readJson(folder, TOKENIZER), readJson(folder, TOKENIZER_CONFIG));
  const session = await InferenceSession.create(graph, {
    intraOpNumThreads: 1,
    logSeverityLevel: 4,
    extra: { session: { model_external_initializers_file_folder_path: folder } },
  });
  const tensorOf = (values: number[]): unknown => new Tensor("int64", BigInt64Array.from(values, BigInt));
  return {
    async embed(text) {
      const ids = firstAndLastTokens(tokenize(text));
      const outputs = await session.run({ ids: tensorOf(ids), positions: tensorOf([...ids.keys()]) });
      return Object.values(outputs).flatMap(({ data }) => [...data]);
    },
    close: () => session.release(),
  };
}

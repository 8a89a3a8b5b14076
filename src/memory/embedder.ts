import { DEFAULT_MODEL, installedModel, modelFolder, onnxFolder } from "./install.js";
import { WEIGHTS } from "./model/bert.js";
import { type LoadedModel, loadModel } from "./model/run.js";
import { firstCharacters } from "./words.js";

/** Turns texts into vectors: the installed model, or a service. */
export interface Embedder {
  /** Vectors can be compared only if their embedders have the same name. */
  name: string;
  /** Some entry is always the nearest. One that is less similar than this, by cosine, is about something else. */
  minSimilarity(entries: number): number;
  embedQuery(text: string): Promise<number[]>;
  /** Vectors for as many of the first texts as it takes at once: at least one. */
  embedFirst(texts: string[]): Promise<number[][]>;
  /** Ends the calls that wait for an answer. */
  cancel(): void;
  close(): Promise<void>;
}

const OTHER_MIN_SIMILARITY = 0.4;
/** Keeps a long entry within the input limit of common models. */
const MAX_CHARACTERS = 2000;
const QUERY_MILLISECONDS = 2000;
const BATCH_MILLISECONDS = 60_000;
/** Some common services take no more. */
const BATCH_SIZE = 10;
const TOO_MANY_STATUSES = [400, 413, 422];

/** Tuned as docs/recall.md says. Among few entries, the nearest is less likely to be near by chance. */
function defaultModelMinSimilarity(entries: number): number {
  return 0.68 - 0.008 * Math.log(Math.max(1, 250 / entries));
}

function minSimilarity(env: NodeJS.ProcessEnv, tuned?: Embedder["minSimilarity"]): Embedder["minSimilarity"] {
  const given = env.WOPAL_EMBEDDING_MIN_SIMILARITY;
  if (!given) return tuned ?? (() => OTHER_MIN_SIMILARITY);
  if (Number(given) >= 0 && Number(given) <= 1) return () => Number(given);
  throw new Error("WOPAL_EMBEDDING_MIN_SIMILARITY must be from 0 to 1");
}

function modelEmbedder(home: string, digest: string, env: NodeJS.ProcessEnv): Embedder {
  const isDefault = digest === DEFAULT_MODEL.files[WEIGHTS]?.sha256;
  let loading: Promise<LoadedModel> | undefined;
  async function embed(text: string): Promise<number[]> {
    loading ??= loadModel(onnxFolder(home), modelFolder(home));
    const model = await loading.catch(() => {
      loading = undefined;
      throw new Error("the embedding model could not be loaded; `wopal embeddings install` repairs it");
    });
    return model.embed(firstCharacters(text, MAX_CHARACTERS));
  }
  return {
    name: digest,
    minSimilarity: minSimilarity(env, isDefault ? defaultModelMinSimilarity : undefined),
    embedQuery: embed,
    // One at a time, so that a message never waits for more than one entry.
    embedFirst: async ([text = ""]) => [await embed(text)],
    cancel: () => {},
    close: async () => (await loading?.catch(() => undefined))?.close(),
  };
}

function vectorsIn(answer: unknown): number[][] {
  const data = (answer as { data?: { index: number; embedding: unknown }[] } | undefined)?.data;
  if (!Array.isArray(data)) return [];
  return data
    .toSorted((a, b) => a.index - b.index)
    .map(({ embedding }) => embedding)
    .filter(
      (vector): vector is number[] => Array.isArray(vector) && vector.length > 0 && vector.every(Number.isFinite),
    );
}

export function namesService(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.WOPAL_EMBEDDING_BASE_URL || env.WOPAL_EMBEDDING_MODEL);
}

/** An OpenAI-compatible service. An error quotes neither the service nor the runtime: both can repeat the API key. */
function serviceEmbedder(env: NodeJS.ProcessEnv): Embedder {
  const { WOPAL_EMBEDDING_BASE_URL: baseUrl, WOPAL_EMBEDDING_MODEL: model, WOPAL_EMBEDDING_API_KEY: apiKey } = env;
  if (!baseUrl || !model) throw new Error("set both WOPAL_EMBEDDING_BASE_URL and WOPAL_EMBEDDING_MODEL");
  if (!/^https?:\/\//.test(baseUrl)) throw new Error("WOPAL_EMBEDDING_BASE_URL must start with https:// or http://");
  const url = `${baseUrl.replace(/\/+$/, "")}/embeddings`;
  const requests = new Set<AbortController>();
  let batchSize = BATCH_SIZE;

  async function embed(texts: string[], milliseconds: number): Promise<number[][]> {
    const input = texts.slice(0, batchSize).map((text) => firstCharacters(text, MAX_CHARACTERS));
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), milliseconds);
    const fail = (cause: string): never => {
      const { aborted } = request.signal;
      throw new Error(`the embedding service ${aborted ? `took more than ${milliseconds / 1000} s` : cause}`);
    };
    requests.add(request);
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({ model, input }),
        signal: request.signal,
      }).catch(() => fail("could not be reached"));
      const vectors = vectorsIn(await response.json().catch(() => undefined));
      if (input.length > 1 && TOO_MANY_STATUSES.includes(response.status)) {
        batchSize = Math.floor(input.length / 2);
        return embed(texts, milliseconds);
      }
      if (!response.ok) fail(`answered with status ${response.status}`);
      return vectors.length === input.length ? vectors : fail("did not answer with a vector for each text");
    } finally {
      clearTimeout(timer);
      requests.delete(request);
    }
  }

  return {
    name: `${url} ${model}`,
    minSimilarity: minSimilarity(env),
    embedQuery: async (text) => (await embed([text], QUERY_MILLISECONDS)).flat(),
    embedFirst: (texts) => embed(texts, BATCH_MILLISECONDS),
    cancel() {
      for (const request of requests) request.abort();
    },
    close: async () => {},
  };
}

/** The service that the environment names, else the home's model, if it has one. Nothing is loaded until it is used. */
export function findEmbedder(home: string, env: NodeJS.ProcessEnv): Embedder | undefined {
  if (namesService(env)) return serviceEmbedder(env);
  const digest = installedModel(home);
  return digest ? modelEmbedder(home, digest, env) : undefined;
}

import { startOf } from "./words.js";

/** An OpenAI-compatible embedding service. */
export interface EmbeddingService {
  baseUrl: string;
  model: string;
  apiKey?: string;
  /** Some entry is always the nearest. One that is less similar than this, by cosine, is about something else. */
  minSimilarity: number;
}

/** Keeps a long entry within the input limit of common models. */
const MAX_CHARACTERS = 2000;
const DEFAULT_MIN_SIMILARITY = 0.4;

/** Undefined when the environment names no service. */
export function embeddingService(env: NodeJS.ProcessEnv): EmbeddingService | undefined {
  const { WOPAL_EMBEDDING_BASE_URL: baseUrl, WOPAL_EMBEDDING_MODEL: model, WOPAL_EMBEDDING_API_KEY: apiKey } = env;
  if (!baseUrl && !model) return undefined;
  if (!baseUrl || !model) throw new Error("set both WOPAL_EMBEDDING_BASE_URL and WOPAL_EMBEDDING_MODEL");
  if (!/^https?:\/\//.test(baseUrl)) throw new Error("WOPAL_EMBEDDING_BASE_URL must start with https:// or http://");
  const minSimilarity = Number(env.WOPAL_EMBEDDING_MIN_SIMILARITY || DEFAULT_MIN_SIMILARITY);
  if (!(minSimilarity >= 0 && minSimilarity <= 1))
    throw new Error("WOPAL_EMBEDDING_MIN_SIMILARITY must be from 0 to 1");
  return { baseUrl: baseUrl.replace(/\/+$/, ""), model, apiKey, minSimilarity };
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

/** A vector for each text. An error quotes neither the service nor the runtime: both can repeat the API key. */
export async function embed(service: EmbeddingService, texts: string[], milliseconds: number): Promise<number[][]> {
  const signal = AbortSignal.timeout(milliseconds);
  const fail = (cause: string): never => {
    throw new Error(`the embedding service ${signal.aborted ? `took more than ${milliseconds / 1000} s` : cause}`);
  };
  const response = await fetch(`${service.baseUrl}/embeddings`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(service.apiKey && { authorization: `Bearer ${service.apiKey}` }),
    },
    body: JSON.stringify({ model: service.model, input: texts.map((text) => startOf(text, MAX_CHARACTERS)) }),
    signal,
  }).catch(() => fail("could not be reached"));
  const answer = await response.json().catch(() => undefined);
  if (!response.ok) fail(`answered with status ${response.status}`);
  const vectors = vectorsIn(answer);
  return vectors.length === texts.length ? vectors : fail("did not answer with a vector for each text");
}

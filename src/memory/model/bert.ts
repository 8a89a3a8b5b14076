import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { ELEMENT_TYPES, type ElementType, type ExternalTensor, OnnxGraph } from "./onnx.js";

export const WEIGHTS = "model.safetensors";
export const CONFIG = "config.json";
export const POOLING = "1_Pooling/config.json";
const MAX_HEADER_BYTES = 1 << 20;

interface Config {
  model_type: string;
  hidden_act: string;
  hidden_size: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  layer_norm_eps: number;
  pad_token_id: number;
}

export function readJson<T>(folder: string, name: string): T {
  const text = readFileSync(join(folder, name), "utf8");
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${name} is not JSON`);
  }
}

/** A safetensors file starts with the length of a JSON header, which says where after it each tensor is. */
function readTensors(folder: string): (name: string) => ExternalTensor {
  const start = Buffer.alloc(MAX_HEADER_BYTES);
  const file = openSync(join(folder, WEIGHTS), "r");
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  const end = 8 + Number(start.readBigUInt64LE());
  if (end === 8 || end > MAX_HEADER_BYTES) throw new Error(`${WEIGHTS} is not a safetensors file`);
  type Header = Record<string, { dtype: ElementType; shape: number[]; data_offsets: [number, number] }>;
  const header: Header = JSON.parse(start.toString("utf8", 8, end));
  return (name) => {
    if (!header[name]) throw new Error(`${WEIGHTS} has no ${name}`);
    const { dtype: type, shape, data_offsets } = header[name];
    const [from, to] = data_offsets;
    return { type, shape, location: WEIGHTS, offset: end + from, length: to - from };
  };
}

function readConfig(folder: string): Config {
  const config = readJson<Config>(folder, CONFIG);
  if (["bert", "xlm-roberta"].includes(config.model_type) && config.hidden_act === "gelu") return config;
  throw new Error(`wopal runs BERT and XLM-RoBERTa models with GELU, and ${CONFIG} describes another kind`);
}

/**
 * The sentence-transformers model in a folder as an ONNX graph, from the token `ids` of one text to its vector.
 * The graph holds no weights: the runtime reads them from the safetensors file, which every such model publishes.
 */
export function bertGraph(folder: string): Uint8Array {
  const config = readConfig(folder);
  const tensor = readTensors(folder);
  const graph = new OnnxGraph();
  const node = graph.node.bind(graph);
  const { hidden_size: width, num_attention_heads: heads } = config;

  const integers = (...values: number[]): string => node("Constant", [], { value_ints: values });
  const float = (value: string): string => node("Cast", [value], { to: ELEMENT_TYPES.F32 });
  const stored = (name: string): string => graph.external(name, tensor(name));
  const parameters = (name: string): string[] => [float(stored(`${name}.weight`)), float(stored(`${name}.bias`))];
  const dense = (name: string, x: string): string => node("Gemm", [x, ...parameters(name)], { transB: 1 });
  const normOfSum = (name: string, a: string, b: string): string =>
    node("LayerNormalization", [node("Add", [a, b]), ...parameters(`${name}.LayerNorm`)], {
      epsilon: { float: config.layer_norm_eps },
    });
  // Rows are converted after they are chosen, so that the large table of words is never copied into memory.
  const lookUp = (table: string, rows: string): string =>
    float(node("Gather", [stored(`embeddings.${table}_embeddings.weight`), rows]));

  function attention(name: string, x: string): string {
    const byHead = (part: string, perm: number[]): string =>
      node("Transpose", [node("Reshape", [dense(`${name}.${part}`, x), integers(0, heads, width / heads)])], { perm });
    const scores = node("MatMul", [byHead("query", [1, 0, 2]), byHead("key", [1, 2, 0])]);
    const scale = node("Constant", [], { value_float: { float: Math.sqrt(heads / width) } });
    const mixed = node("MatMul", [node("Softmax", [node("Mul", [scores, scale])]), byHead("value", [1, 0, 2])]);
    return node("Reshape", [node("Transpose", [mixed], { perm: [1, 0, 2] }), integers(0, width)]);
  }

  const ids = graph.input("ids", "I64");
  const firstPosition = config.model_type === "bert" ? 0 : config.pad_token_id + 1;
  const positions = node("Add", [graph.input("positions", "I64"), integers(firstPosition)]);
  const words = node("Add", [lookUp("word", ids), lookUp("token_type", integers(0))]);
  let x = normOfSum("embeddings", words, lookUp("position", positions));
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    const attended = dense(`${layer}.attention.output.dense`, attention(`${layer}.attention.self`, x));
    x = normOfSum(`${layer}.attention.output`, x, attended);
    const widened = node("Gelu", [dense(`${layer}.intermediate.dense`, x)]);
    x = normOfSum(`${layer}.output`, x, dense(`${layer}.output.dense`, widened));
  }
  const usesFirstToken = readJson<{ pooling_mode_cls_token?: boolean }>(folder, POOLING).pooling_mode_cls_token;
  return graph.serialize(node(usesFirstToken ? "Gather" : "ReduceMean", [x, integers(0)]));
}

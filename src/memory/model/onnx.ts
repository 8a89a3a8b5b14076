// Writes the part of the ONNX file format that a graph with external weights needs. The field numbers are those of
// onnx.proto: https://github.com/onnx/onnx/blob/main/onnx/onnx.proto
import Pbf from "pbf";

const IR_VERSION = 9;
/** The first operator set that has Gelu. */
const OPERATOR_SET = 20;
const EXTERNAL = 1;

/** ONNX's number for each type of element, by the name that safetensors gives it. */
export const ELEMENT_TYPES = { F32: 1, I64: 7, F16: 10, BF16: 16 };
export type ElementType = keyof typeof ELEMENT_TYPES;

/** A tensor that stays in another file. */
export interface ExternalTensor {
  type: ElementType;
  shape: number[];
  location: string;
  offset: number;
  length: number;
}

type Attribute = number | number[] | { float: number };
/** Fields by their number. A list is a repeated field. */
type Message = { [field: number]: Value | Value[] };
type Value = string | number | Float32Array | Message;

function write(message: Message, pbf: Pbf): void {
  for (const [key, values] of Object.entries(message)) {
    const field = Number(key);
    for (const value of [values].flat()) {
      if (typeof value === "string") pbf.writeStringField(field, value);
      else if (typeof value === "number") pbf.writeVarintField(field, value);
      else if (value instanceof Float32Array) pbf.writeFloatField(field, value[0] ?? 0);
      else pbf.writeMessage(field, write, value);
    }
  }
}

function attribute([name, value]: [string, Attribute]): Message {
  if (typeof value === "number") return { 1: name, 3: value, 20: 2 };
  return Array.isArray(value) ? { 1: name, 8: value, 20: 7 } : { 1: name, 2: Float32Array.of(value.float), 20: 1 };
}

const valueInfo = (name: string, type: ElementType): Message => ({ 1: name, 2: { 1: { 1: ELEMENT_TYPES[type] } } });

/** Each method adds a value to the graph, and gives its name. */
export class OnnxGraph {
  private readonly nodes: Message[] = [];
  private readonly tensors: Message[] = [];
  private readonly inputs: Message[] = [];

  input(name: string, type: ElementType): string {
    this.inputs.push(valueInfo(name, type));
    return name;
  }

  external(name: string, { type, shape, ...place }: ExternalTensor): string {
    const entries = Object.entries(place).map(([key, value]) => ({ 1: key, 2: String(value) }));
    this.tensors.push({ 1: shape, 2: ELEMENT_TYPES[type], 8: name, 13: entries, 14: EXTERNAL });
    return name;
  }

  node(operator: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    const name = `${operator}_${this.nodes.length}`;
    this.nodes.push({ 1: inputs, 2: name, 4: operator, 5: Object.entries(attributes).map(attribute) });
    return name;
  }

  /** The model's file, whose one output is this value of 32-bit floats. */
  serialize(output: string): Uint8Array {
    const pbf = new Pbf();
    const graph = { 1: this.nodes, 2: "graph", 5: this.tensors, 11: this.inputs, 12: valueInfo(output, "F32") };
    write({ 1: IR_VERSION, 7: graph, 8: { 2: OPERATOR_SET } }, pbf);
    return pbf.finish();
  }
}

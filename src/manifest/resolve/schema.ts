import type { DefinedError } from "ajv";
import manifestSchema from "../../../schemas/manifest.schema.json";
import { didYouMean } from "../../common/text.js";
import type { Config } from "../../generated/manifest.js";
import validate from "../../generated/validators/manifest.cjs";
import type { Tree } from "../read/tree.js";
import type { ProblemList } from "./key.js";

/** The part of JSON Schema that the manifest's schema uses. */
interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
}

const DEFINITIONS: Record<string, Schema> = manifestSchema.definitions;

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  object: "a map of keys",
  array: "a list",
  boolean: "true or false",
  integer: "a whole number",
};

/** Checks a manifest against the schema. Invalid values are replaced by empty ones, so that later checks can still run. */
export function checkSchema(tree: Tree, problems: ProblemList): Config {
  const config = toConfigValue(tree, manifestSchema, false);
  if (validate(config)) return config;
  for (const error of validate.errors as DefinedError[]) report(error, problems);
  return toConfigValue(tree, manifestSchema, true) as Config;
}

function toConfigValue(tree: Tree, reference: Schema, useBlanks: boolean): unknown {
  const schema = DEFINITIONS[reference.$ref?.split("/").at(-1) ?? ""] ?? reference;
  const types = [schema.type].flat();
  if (tree.kind === "map" && types.includes("object")) return toConfigMap(tree.entries, schema, useBlanks);
  if (tree.kind === "list" && schema.items) {
    return tree.items.map((item) => toConfigValue(item, schema.items as Schema, useBlanks));
  }
  if (tree.kind === "scalar") {
    const { value, spelling } = tree;
    // `version: 1.10`, `ref: 0123456` and `path: ~` are read as the text that was written.
    const isLiteralText = typeof value === "number" || spelling === "~" || (typeof value === "boolean" && spelling);
    if (types.includes("string") && typeof value === "string") return value;
    if (isText(schema) && isLiteralText) return spelling ?? String(value);
    if (value === null && schema.type === "object") return toConfigMap(new Map(), schema, useBlanks);
    if (typeof value === "boolean" && types.includes("boolean")) return value;
    // To the validator, a Map or a Promise would pass for an empty map.
    if (!useBlanks) return value instanceof Object ? null : value;
  }
  if (!useBlanks) return tree.kind === "list" ? [] : {};
  return types.includes("string") ? "" : types.includes("array") ? [] : toConfigMap(new Map(), schema, true);
}

/** A value that the schema leaves open, such as a setting of the engine's. */
function plainValue(tree: Tree): unknown {
  if (tree.kind === "scalar") return tree.value;
  if (tree.kind === "list") return tree.items.map(plainValue);
  return Object.fromEntries([...tree.entries].map(([key, value]) => [key, plainValue(value)]));
}

function toConfigMap(entries: Map<string, Tree>, schema: Schema, useBlanks: boolean): object {
  const { properties = {}, additionalProperties: named, required = [] } = schema;
  const pairs: [string, unknown][] = useBlanks ? required.map((key) => [key, ""]) : [];
  for (const [key, tree] of entries) {
    const property = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (typeof named === "object") pairs.push([key, toConfigValue(tree, named, useBlanks)]);
    else if (named === true) pairs.push([key, plainValue(tree)]);
    else if (!property) pairs.push([key, null]);
    else if (!isLeftEmpty(tree, property)) pairs.push([key, toConfigValue(tree, property, useBlanks)]);
  }
  return Object.fromEntries(pairs);
}

/** Whether a key takes text, or a list of it, and nothing else. */
function isText({ type }: Schema): boolean {
  return ["string", "string,array"].includes(String(type));
}

/** A key with nothing after it counts as absent. */
function isLeftEmpty(tree: Tree, schema: Schema): boolean {
  return tree.kind === "scalar" && tree.value === null && !(tree.spelling === "~" && isText(schema));
}

function report(error: DefinedError, problems: ProblemList): void {
  const keyPath = error.instancePath
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const { properties = {}, description, type } = error.parentSchema as Schema;

  if (error.keyword === "additionalProperties") {
    const key = error.params.additionalProperty;
    const known = Object.keys(properties).filter((name) => name !== "$schema");
    problems.add([...keyPath, key], "unknown key", didYouMean(key, known, "The keys here are"));
  } else if (error.keyword === "required") {
    const key = error.params.missingProperty;
    problems.add([...keyPath, key], "this key is missing", `Add it. ${properties[key]?.description}`);
  } else if (error.keyword === "type") {
    const wanted = [type].flat().map((name) => TYPE_NAMES[name ?? ""]);
    problems.add(
      keyPath,
      `must be ${wanted.join(", or ")}`,
      type === "array" ? "Write it in brackets: [a, b]." : description,
    );
  } else if (error.keyword === "enum" && keyPath[0] === "version") {
    problems.add(keyPath, `this wopal reads format 1, not ${error.data}`, "Upgrade wopal, or write `version: 1`.");
  } else if (error.keyword === "enum") {
    const next = didYouMean(String(error.data), error.params.allowedValues, "The choices are");
    problems.add(keyPath, `"${error.data}" is not one of the choices`, next);
  } else {
    problems.add(keyPath, "must not be empty", "Give it a value, or remove it.");
  }
}

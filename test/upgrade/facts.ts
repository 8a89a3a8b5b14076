// What a program can rely on, as lines of text. The current build must give every line that a release gives.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

/** The facts of the release that the current build lacks. */
export function lost(released, current) {
  const kept = new Set(current);
  return [...new Set(released)].filter((fact) => !kept.has(fact));
}

/** Fields that are written for people, even when they hold one word. */
const WORDING = /\.(summary|next|message|suggestion|reason|target|detail|details|description|log)(\[\])?$/;
/** A sentence, a time, the id of a commit that holds a time, or a backup's name, which starts with its step's number. */
const UNSTABLE = /\s|^\d{4}-\d\d-\d\dT|\b[0-9a-f]{7,}\b|\/backup\/\d/;

/**
 * Each field of a JSON value with its type, and its value where that is a boolean, a run's number or a name, such as an
 * id, an action, an error code or a path. Other numbers are counts, which grow when a build adds a change.
 */
export function jsonFacts(value, path) {
  if (value === null) return [path];
  if (Array.isArray(value)) {
    const label = (item) => item?.id ?? item?.name ?? item?.run ?? "";
    return [path, `${path} is a list`, ...value.flatMap((item) => jsonFacts(item, `${path}[${label(item)}]`))];
  }
  if (typeof value === "object")
    return [path, ...Object.entries(value).flatMap(([key, field]) => jsonFacts(field, `${path}.${key}`))];
  const isStable = {
    boolean: true,
    number: /\.(run|undoneBy)$/.test(path),
    string: !WORDING.test(path) && !UNSTABLE.test(value),
  }[typeof value];
  return [path, `${path} is a ${typeof value}`, ...(isStable ? [`${path} = ${value}`] : [])];
}

/** The keys, types and constants that a JSON schema allows, by their place in a document. `schemas` is by file name. */
export function schemaFacts(schemas, file, schema = schemas[file], path = file, followed = []) {
  if (typeof schema !== "object") return [];
  const below = (child, step) => schemaFacts(schemas, file, child ?? false, path + step, followed);
  const referred = (reference) => {
    const [name, pointer = ""] = reference.split("#");
    const target = pointer
      .split("/")
      .slice(1)
      .reduce((parent, key) => parent[key], schemas[name || file]);
    return followed.includes(target) ? [] : schemaFacts(schemas, name || file, target, path, [...followed, target]);
  };
  // The alternatives of a union are told apart by their constants, such as a step's `kind`.
  const tag = ({ properties = {} }) => properties.kind?.const ?? properties.event?.const ?? "";
  const here = tag(schema) && `(${tag(schema)})`;
  return [
    path,
    ...[schema.type ?? []].flat().map((type) => `${path} may be a ${type}`),
    ...(schema.enum ?? ("const" in schema ? [schema.const] : [])).map((value) => `${path} may be ${value}`),
    ...(schema.$ref ? referred(schema.$ref) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, child]) => below(child, `${here}.${key}`)),
    ...below(schema.additionalProperties, ".*"),
    ...below(schema.items, "[]"),
    ...[schema.oneOf, schema.anyOf, schema.allOf].flatMap((list = []) => list.flatMap((child) => below(child, ""))),
  ];
}

/** The `[term, description]` pairs below a heading of a help page. */
function entriesOf(page, heading) {
  const section = new RegExp(`^${heading}:\\n((?: .*\\n)+)`, "gm");
  return [...page.matchAll(section)].flatMap(([, lines]) =>
    lines
      .replace(/\n {3,}/g, " ")
      .trim()
      .split(/\n +/)
      .map((line) => line.split(/ {2,}/)),
  );
}

/** Every command of a package, from its help: the words, the flags and arguments that it takes, and its subcommands. */
export async function helpTree(folder, words = []) {
  const args = [join(folder, "dist/wopal.js"), ...words, "--help"];
  const { stdout: page } = await promisify(execFile)(process.execPath, args, { env: {} });
  const choices = (term, text = "") =>
    (/choices: ((?:"[^"]*"(?:, )?)+)/.exec(text)?.[1].match(/"[^"]*"/g) ?? []).map((choice) => `${term} ${choice}`);
  const operands = /^Usage: (.*)/.exec(page)[1].match(/<[^>]*>|\[(?!options|command)[^\]]*\]/g) ?? [];
  const takes = [
    ...operands.map((operand, index) => `argument ${index + 1}${operand.includes("...") ? " and more" : ""}`),
    ...entriesOf(page, "Arguments").flatMap(([, text]) => choices("argument", text)),
    ...entriesOf(page, "(?:Global )?Options").flatMap(([term, text]) =>
      term
        .match(/(?<=^|, )-[\w-]+/g)
        .flatMap((flag) => [term.includes("<") ? `${flag} VALUE` : flag, ...choices(flag, text)]),
    ),
  ];
  const members = entriesOf(page, "Commands")
    .flatMap(([term]) => term.split(" ")[0].split("|"))
    .filter((name) => name !== "help");
  const tree = [{ words, takes, members }];
  for (const name of members) tree.push(...(await helpTree(folder, [...words, name])));
  return tree;
}

import { parse } from "@babel/parser";
import type { File, Node, ObjectExpression } from "@babel/types";
import type { Member, Outline } from "../../common/splice.js";

/** The values of the top-level constants that are used in one place only, which an edit may therefore follow. */
type Constants = Map<string, Node>;

export function outlineScript(text: string): Outline | undefined {
  let file: File;
  try {
    file = parse(text, { sourceType: "module", plugins: ["typescript"], tokens: true });
  } catch {
    return undefined;
  }
  const exported = file.program.body.find((statement) => statement.type === "ExportDefaultDeclaration");
  return exported && outline(exported.declaration, constantsOf(file));
}

function constantsOf({ program, tokens }: File): Constants {
  const mentions = new Map<string, number>();
  tokens?.forEach(({ type, value }, index) => {
    const isKey = ["{", ","].includes(tokens[index - 1]?.type.label) && tokens[index + 1]?.type.label === ":";
    if (type.label === "name" && !isKey) mentions.set(value, (mentions.get(value) ?? 0) + 1);
  });
  return new Map(
    program.body
      .flatMap((statement) => (statement.type === "VariableDeclaration" ? statement.declarations : []))
      .flatMap(({ id, init }) =>
        id.type === "Identifier" && init && mentions.get(id.name) === 2 ? [[id.name, init] as const] : [],
      ),
  );
}

function outline(node: Node, constants: Constants): Outline {
  const inner = wrappedValue(node, constants);
  if (inner) return outline(inner, constants);
  const range = { start: node.start ?? 0, end: node.end ?? 0 };
  if (node.type === "ObjectExpression") {
    return { kind: "braces", ...range, members: node.properties.map((property) => member(property, constants)) };
  }
  return {
    kind: /^((String|Boolean|Null|Numeric)Literal|ArrayExpression)$/.test(node.type) ? "literal" : "computed",
    ...range,
    members: [],
  };
}

function wrappedValue(node: Node, constants: Constants): Node | undefined {
  if (node.type === "TSAsExpression" || node.type === "TSSatisfiesExpression") return node.expression;
  if (node.type === "Identifier") return constants.get(node.name);
  const definesConfig =
    node.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === "defineConfig";
  return definesConfig ? node.arguments[0] : undefined;
}

function member(property: ObjectExpression["properties"][number], constants: Constants): Member {
  const range = { start: property.start ?? 0, end: property.end ?? 0 };
  if (property.type !== "ObjectProperty" || property.computed) {
    return { ...range, value: { kind: "computed", ...range, members: [] } };
  }
  const { key, value, shorthand } = property;
  return {
    key: key.type === "Identifier" ? key.name : String((key as { value: unknown }).value),
    ...range,
    valueStart: shorthand || value.extra?.parenthesized ? undefined : (value.start ?? undefined),
    value: outline(value, constants),
  };
}

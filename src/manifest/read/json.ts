import { printParseErrorCode, visit } from "jsonc-parser";
import { addEntry, MAX_DEPTH, NULL_TREE, ParseError, type Tree, tooDeep } from "./tree.js";

/** Reads JSON, in which comments and trailing commas are allowed. */
export function readJson(text: string): Tree {
  const top: Tree[] = [];
  const open: Tree[] = [{ kind: "list", items: top }];
  let key = { name: "", line: 0 };

  const add = (tree: Tree): void => {
    const parent = open.at(-1);
    if (parent?.kind === "map") addEntry(parent.entries, key.name, { ...tree, line: key.line });
    if (parent?.kind === "list") parent.items.push(tree);
  };
  const begin = (tree: Tree): void => {
    add(tree);
    if (open.push(tree) > MAX_DEPTH) throw tooDeep(tree.line);
  };

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, row) => begin({ kind: "map", entries: new Map(), line: row + 1 }),
      onArrayBegin: (_offset, _length, row) => begin({ kind: "list", items: [], line: row + 1 }),
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty: (name, _offset, _length, row) => {
        key = { name, line: row + 1 };
      },
      onLiteralValue: (value, offset, length, row) =>
        add({ kind: "scalar", value, spelling: text.slice(offset, offset + length), line: row + 1 }),
      onError: (code, _offset, _length, row) => {
        const cause = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        throw new ParseError(`it is not valid JSON: ${cause}`, "Check the quotes, commas and brackets there.", row + 1);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return top[0] ?? NULL_TREE;
}

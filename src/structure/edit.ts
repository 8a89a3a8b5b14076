import { lineBreakOf } from "../common/text.js";
import { containedPath } from "../host/paths.js";
import { type Block, type BlockName, findBlocks } from "./blocks.js";
import { type DeclaredKeys, reconcileFrontMatter } from "./front-matter.js";
import { barePath, isTableLine, type Line, newLine, type Row, readLines, TABLE_HEAD, updatedLine } from "./table.js";
import { invalid, lineNumberAt, replaceRange } from "./text.js";

export interface Declaration extends DeclaredKeys {
  rows: Row[];
}

const LARGEST_BYTES = 5 * 1024 * 1024;
const UNREADABLE: [sign: RegExp, cause: string, next: string][] = [
  [/\0/, "the file is UTF-16, or is not text", "Save STRUCTURE.md as UTF-8."],
  [/^[^\n]*\r(?!\r*\n)/, "lines end in a carriage return alone", "Save STRUCTURE.md with LF or CRLF line endings."],
  [/^(<{7}|>{7}) /m, "this is a merge conflict marker", "Finish the merge in STRUCTURE.md."],
];

/** Finds the blocks of a file that is safe to edit. */
function checkedBlocks(text: string): ReturnType<typeof findBlocks> {
  if (Buffer.byteLength(text) > LARGEST_BYTES) {
    throw invalid("the file is larger than 5 MB", "Shorten STRUCTURE.md: agents read all of it at every start.");
  }
  for (const [sign, cause, next] of UNREADABLE) {
    const offset = text.search(sign);
    if (offset >= 0) throw invalid(`line ${lineNumberAt(text, offset)}: ${cause}`, next);
  }
  return findBlocks(text);
}

function linesOf(text: string, block: Block | undefined): Line[] {
  return block ? readLines(text.slice(block.start, block.end)) : [];
}

function pathsOf(lines: Line[]): string[] {
  return lines.flatMap(({ path }) => path ?? []);
}

function withNewBlocks(text: string, names: BlockName[]): string {
  const lineBreak = lineBreakOf(text);
  const lines = names.flatMap((name) => ["", `<!-- ${name}:START -->`, ...TABLE_HEAD, "", `<!-- ${name}:END -->`]);
  return text + (text.endsWith("\n") ? "" : lineBreak) + lines.join(lineBreak) + lineBreak;
}

/** A new row goes above the rows inside it, else below those of its top folder, else at the end of the table. */
function placeFor(lines: Line[], path: string): number {
  const top = path.split("/", 1)[0];
  const firstInside = lines.findIndex((line) => line.path?.startsWith(`${path}/`));
  if (firstInside >= 0) return firstInside;
  return lines.findLastIndex((line) => line.path?.split("/", 1)[0] === top) + 1 || lines.findLastIndex(isTableLine) + 1;
}

/** Passes the MANAGED lines through `revise`, then adds each row that neither block has. */
function editTable(text: string, rows: Row[], revise: (line: Line, userPaths: Set<string>) => Line[]): string {
  const { managed, user } = checkedBlocks(text);
  if (!managed) return editTable(withNewBlocks(text, user ? ["MANAGED"] : ["MANAGED", "USER"]), rows, revise);

  const lineBreak = lineBreakOf(text);
  const userPaths = new Set(pathsOf(linesOf(text, user)));
  const lines = linesOf(text, managed).flatMap((line) => revise(line, userPaths));
  const present = new Set([...userPaths, ...pathsOf(lines)]);
  for (const row of rows) {
    const path = barePath(row.path);
    if (present.has(path)) continue;
    present.add(path);
    if (!lines.some(isTableLine)) lines.push(...TABLE_HEAD.map((head) => ({ text: head + lineBreak })));
    lines.splice(placeFor(lines, path), 0, newLine(row, lineBreak));
  }
  return replaceRange(text, managed.start, managed.end, lines.map((line) => line.text).join(""));
}

/**
 * Makes STRUCTURE.md describe the declaration, and keeps every byte that wopal does not own, a BOM included.
 * Gives the same text when nothing has to change, and throws STRUCTURE_INVALID when the file cannot be edited safely.
 */
export function reconcileStructure(
  text: string,
  declaration: Declaration,
  pathExists: (relativePath: string) => boolean,
): string {
  // Faults are found before anything is inserted, so that their line numbers are those of the user's file.
  checkedBlocks(text);
  const declared = new Map(declaration.rows.map((row) => [barePath(row.path), row]));
  const seen = new Set<Row>();
  return editTable(reconcileFrontMatter(text, declaration), [...declared.values()], (line, userPaths) => {
    if (line.path === undefined) return [line];
    const row = declared.get(line.path);
    if (!row) {
      const inSpace = line.quoted && !line.path.startsWith("~") && containedPath(line.path) !== undefined;
      return inSpace && !pathExists(line.path) ? [] : [line];
    }
    if (userPaths.has(line.path) || seen.has(row)) return [];
    seen.add(row);
    return [updatedLine(line, row)];
  });
}

/** Adds the rows that neither block has, and changes nothing else. */
export function addRows(text: string, rows: Row[]): string {
  const listed = new Set(listedPaths(text));
  return rows.every(({ path }) => listed.has(barePath(path))) ? text : editTable(text, rows, (line) => [line]);
}

/** Every path in either block, without the final slash. */
export function listedPaths(text: string): string[] {
  const { managed, user } = checkedBlocks(text);
  return [...new Set(pathsOf([...linesOf(text, managed), ...linesOf(text, user)]))];
}

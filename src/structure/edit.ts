import { lineBreakOf, listed } from "../common/text.js";
import { containedPath } from "../host/paths.js";
import { type DeclaredKeys, reconcileFrontMatter } from "./front-matter.js";
import { barePath, isTableLine, type Line, newLine, type Row, readLines, TABLE_HEAD, updatedLine } from "./table.js";
import { findFrontMatter, invalid, lineNumberAt, replaceRange, startOfNextLine } from "./text.js";

export type { Row };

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

export type BlockName = "MANAGED" | "USER";

/** The lines between a pair of markers, as offsets into the file. */
export interface Block {
  start: number;
  end: number;
}

interface Marker {
  name: string;
  edge: string;
  offset: number;
}

const MARKER_OR_FENCE = /^[ \t]*(?:<!--[ \t]*(MANAGED|USER):(START|END)\b[^>\n]*-->[ \t]*$|(`{3,}(?!.*`)|~{3,}))/gm;

/** A marker stands alone on its line. One in a closed code fence is an example. */
function markersOf(text: string): Marker[] {
  const body = findFrontMatter(text)?.end ?? 0;
  const markers: Marker[] = [];
  let open: { fence: string; markersBefore: number } | undefined;
  // A space takes the place of the BOM, which would hide a marker on the first line.
  for (const { 1: name, 2: edge, 3: fence, index } of text.replace(/^\uFEFF/, " ").matchAll(MARKER_OR_FENCE)) {
    if (index < body) continue;
    if (name && edge) markers.push({ name, edge, offset: index });
    else if (fence && !open) open = { fence, markersBefore: markers.length };
    else if (open && fence?.startsWith(open.fence)) {
      markers.length = open.markersBefore;
      open = undefined;
    }
  }
  return markers;
}

function blockOf(text: string, markers: Marker[], name: BlockName): Block | undefined {
  const own = markers.filter((marker) => marker.name === name);
  if (own.length === 0) return undefined;
  const refuse = (at: Marker[], fault: string): Error =>
    invalid(
      `${at.length > 1 ? "lines" : "line"} ${listed(
        at.map(({ offset }) => String(lineNumberAt(text, offset))),
        10,
      )}: ${fault}`,
      `In STRUCTURE.md, put one <!-- ${name}:START --> line above that block's table and one <!-- ${name}:END --> line below it.`,
    );
  const [start, end] = ["START", "END"].map((edge) => {
    const found = own.filter((marker) => marker.edge === edge);
    if (found.length > 1) throw refuse(found, `the marker ${name}:${edge} is there more than once`);
    return found[0];
  });
  if (!start) throw refuse(own, `the marker ${name}:END has no ${name}:START`);
  if (!end) throw refuse(own, `the marker ${name}:START has no ${name}:END`);
  if (end.offset < start.offset) throw refuse(own, `the marker ${name}:END comes before ${name}:START`);
  const inside = markers.filter(({ offset }) => start.offset < offset && offset < end.offset);
  if (inside.length > 0) throw refuse([start, ...inside, end], "the MANAGED and USER blocks overlap");
  return { start: startOfNextLine(text, start.offset), end: end.offset };
}

export function findBlocks(text: string): { managed?: Block; user?: Block } {
  const markers = markersOf(text);
  return { managed: blockOf(text, markers, "MANAGED"), user: blockOf(text, markers, "USER") };
}

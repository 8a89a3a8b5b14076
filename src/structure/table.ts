import { withoutCredentials } from "../common/text.js";

export interface Row {
  path: string;
  type: string;
  level: string;
  /** A declared description, which replaces the one in the file. */
  description?: string;
  /** For a new row only. */
  defaultDescription?: string;
}

/** A line of a block, with its line break. Only a row of the table has a path. */
export interface Line {
  text: string;
  path?: string;
  /** The format puts paths in backticks. A bare first cell may as well be a heading. */
  quoted?: boolean;
}

export const TABLE_HEAD = ["| path | type | level | description |", "|------|------|-------|-------------|"];

const CELL_BORDER = /(?<!\\)\|/;
const DELIMITER_ROW = /^\s*\|\s*:?-+:?\s*\|/;

/** The spelling by which rows are compared. */
export function barePath(path: string): string {
  return path.replace(/^\.\/(?=.)|(?<=.)\/$/g, "");
}

export function isTableLine({ text }: Line): boolean {
  return text.trimStart().startsWith("|");
}

export function readLines(block: string): Line[] {
  return (block.match(/[^\n]*\n/g) ?? []).map((text, index, lines) => {
    if (!isTableLine({ text })) return { text };
    const cell = (text.split(CELL_BORDER, 2)[1] ?? "").trim().replaceAll("\\|", "|");
    const code = /^(`+)(?!`)(.*?[^`])\1(?!`)/s.exec(cell)?.[2];
    if (code) return { text, path: barePath(code.replace(/^ (.+) $/s, "$1")), quoted: true };
    const isHead = /^(path)?$/i.test(cell) || DELIMITER_ROW.test(text) || DELIMITER_ROW.test(lines[index + 1] ?? "");
    return isHead ? { text } : { text, path: barePath(cell) };
  });
}

function cellText(text: string): string {
  return withoutCredentials(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .replaceAll("|", "\\|");
}

/** A code span whose fence is longer than any run of backticks in the path. */
function pathCell(path: string): string {
  const fence = "`".repeat(1 + Math.max(0, ...(path.match(/`+/g) ?? []).map((run) => run.length)));
  const padding = /^ | $|`/.test(path) ? " " : "";
  return fence + padding + path.replaceAll("|", "\\|") + padding + fence;
}

export function newLine(row: Row, lineBreak: string): Line {
  const cells = [row.type, row.level, row.description ?? row.defaultDescription ?? ""].map(cellText);
  return { text: `| ${[pathCell(row.path), ...cells].join(" | ")} |${lineBreak}`, path: barePath(row.path) };
}

/** Puts a text between a cell's spaces. */
function filled(cell: string, text: string): string {
  const old = cell.trim();
  if (old === text) return cell;
  const spaced = old === "" ? ` ${text} ` : cell.replace(old, () => text);
  return spaced.replace(/\\$/, "\\ ");
}

/** Brings a row's declared cells up to date. Its spacing and its other cells stay. */
export function updatedLine(line: Line, { type, level, description }: Row): Line {
  const content = line.text.trimEnd();
  const cells = content.split(CELL_BORDER);
  for (const [index, wanted] of [type, level, description].entries()) {
    if (wanted === undefined) continue;
    const column = index + 2;
    const wasLast = cells.length <= column + 1 && !cells[column];
    cells[column] = filled(cells[column] ?? "", cellText(wanted));
    if (wasLast && cells[column] !== "") cells.push("");
  }
  return { ...line, text: cells.join("|") + line.text.slice(content.length) };
}

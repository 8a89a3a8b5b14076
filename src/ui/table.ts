import { printable } from "../common/text.js";
import { widthOf } from "./layout.js";
import { paint, type Style } from "./style.js";

export type Cell = string | { text: string; style: Style };

export function padded(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

/** Lines up cells by their width on screen. Every cell is shown as text, whatever it holds. */
export function table(rows: Cell[][], header?: string[]): string {
  const styledHeader: Cell[][] = header ? [header.map((text) => ({ text, style: "dim" }))] : [];
  const lines = [...styledHeader, ...rows].map((row) =>
    row.map((cell) => (typeof cell === "string" ? printable(cell) : paint(cell.style, printable(cell.text)))),
  );
  const widths: number[] = [];
  for (const line of lines) {
    for (const [column, cell] of line.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  return lines
    .map((line) => line.map((cell, column) => padded(cell, widths[column] ?? 0)).join("  "))
    .map((line) => line.trimEnd())
    .join("\n");
}

// The text beside the tree. It can have 50,000 lines, so only those on the screen are wrapped and coloured.

import { stripVTControlCharacters } from "node:util";
import { perObject } from "../../common/memo.js";
import type { FileDiff } from "../../generated/plan.js";
import { capabilityPhrases } from "../capabilities.js";
import { patchLines, wholeLine } from "../diffs.js";
import { hangingIndent, safeLine, sliced } from "../layout.js";
import { paint, symbol } from "../style.js";
import { diffsBelow, type TreeNode } from "./tree.js";

/** A line of a patch; a file's name; or prose, which is safe to print and may start with a `lead`. */
export type PageLine = string | { file: string } | { prose: string; lead?: string };

/** A place in a page: a line, and one of the parts that it is wrapped into. */
export interface Position {
  line: number;
  part: number;
}

export const TOP: Position = { line: 0, part: 0 };
const NO_LINE_DIFFERS = "No line differs: the file is empty, or only its line ends or its executable bit changed.";
const ROWS_ABOVE_MATCH = 2;
const BLANK: PageLine = { prose: "" };

const linesOfDiff = perObject(({ path, patch }: FileDiff): PageLine[] => [
  { file: path },
  ...(patch === "" ? [{ prose: paint("dim", NO_LINE_DIFFERS) }] : patchLines(patch)),
  BLANK,
]);

function description({ row, note, children, diff, runsCode }: TreeNode): PageLine[] {
  const prose = (text = "", lead?: string): PageLine[] =>
    text ? text.split("\n").map((line) => ({ prose: safeLine(line), lead })) : [];
  if (row) {
    return [
      ...prose(row.summary),
      ...(row.details ?? []).flatMap((line) => prose(line)),
      ...prose(row.next, `${paint("cyan", "→")} `),
      ...capabilityPhrases(row.capabilities ?? [], false).map((phrase) => ({ prose: phrase })),
    ];
  }
  const changes = children.flatMap(({ row: change }) => change ?? []);
  return [
    ...prose(note),
    ...changes.flatMap(({ mark, target, summary }) => prose(`${target}  ${summary}`.trim(), `${symbol(mark)} `)),
    ...(runsCode ? [{ prose: paint("yellow", "This can run code on your machine.") }] : []),
    ...(diff || children.length > 0 ? [] : prose("The plan has no diff of this.")),
  ];
}

/** What there is to say about a node, and then every diff below it. */
export const pageOf = perObject((node: TreeNode): PageLine[] => {
  const about = description(node);
  return about.concat(about.length > 0 ? [BLANK] : [], ...diffsBelow(node).map(linesOfDiff)).slice(0, -1);
});

export function textOf(line: PageLine): string {
  return typeof line === "string" ? line : "file" in line ? line.file : line.prose;
}

function wrap(line: PageLine, width: number): string[] {
  if (typeof line === "string") return wholeLine(line, width);
  if ("file" in line) return sliced(safeLine(line.file), width).map((part) => paint("bold", part));
  return hangingIndent(line.lead ?? "", line.prose, width);
}

const wrappedLines = perObject((_: PageLine[]) => new Map<string, string[]>());

/** A page in a window of a certain size. */
export class PageWindow {
  constructor(
    readonly page: PageLine[],
    readonly width: number,
    readonly height: number,
  ) {}

  private parts(line: number): string[] {
    const [known, key] = [wrappedLines(this.page), `${line} ${this.width}`];
    const parts = known.get(key) ?? wrap(this.page[line] ?? BLANK, this.width);
    known.set(key, parts);
    return parts;
  }

  private stepped(from: Position, rows: number): Position {
    // A wider window has fewer parts.
    let [line, part] = [from.line, Math.min(from.part, this.parts(from.line).length - 1) + rows];
    while (part < 0 && line > 0) part += this.parts(--line).length;
    while (line < this.page.length - 1 && part >= this.parts(line).length) part -= this.parts(line++).length;
    return { line, part: Math.max(0, Math.min(part, this.parts(line).length - 1)) };
  }

  /** The position at which the page's last row is the window's last. */
  get end(): Position {
    return this.stepped({ line: Math.max(0, this.page.length - 1), part: Number.POSITIVE_INFINITY }, 1 - this.height);
  }

  scrolled(from: Position, rows: number): Position {
    const to = this.stepped(from, rows);
    if (to.line + this.height <= this.page.length) return to;
    const { end } = this;
    return (to.line - end.line || to.part - end.part) > 0 ? end : to;
  }

  /** A position that shows the query in a line of a patch, although that line or those above it take many rows. */
  showing(line: number, query: string): Position {
    // Wrapping drops spaces, and starts each row with a sign.
    const squeezed = (text: string): string => text.replace(/\s/g, "").toLowerCase();
    let seen = "";
    const part = this.parts(line).findIndex((row) => {
      seen = seen.slice(-query.length) + squeezed(stripVTControlCharacters(row).slice(1));
      return seen.includes(squeezed(query));
    });
    return this.scrolled({ line, part: Math.max(0, part) }, -Math.min(ROWS_ABOVE_MATCH, Math.max(0, this.height - 1)));
  }

  /** The rows on the screen, each with its line's number. */
  rows(from: Position): { line: number; text: string }[] {
    const rows: { line: number; text: string }[] = [];
    let { line, part } = this.scrolled(from, 0);
    for (; line < this.page.length && rows.length < this.height; line++, part = 0) {
      for (const text of this.parts(line).slice(part, part + this.height - rows.length)) rows.push({ line, text });
    }
    return rows;
  }
}

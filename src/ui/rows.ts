import type { CapabilityChange, FileDiff } from "../generated/plan.js";
import { capabilityPhrases } from "./capabilities.js";
import { diffExcerpt, wholeDiffs } from "./diffs.js";
import { advice, hangingIndent, safeLine, widthOf } from "./layout.js";
import { type Mark, paint, paintAs, symbol } from "./style.js";
import { padded } from "./table.js";

/** One change or notice under a heading. A notice has no target. */
export interface Row {
  mark: Mark;
  target: string;
  summary: string;
  capabilities?: CapabilityChange[];
  details?: string[];
  diffs?: FileDiff[];
  next?: string;
}

interface RowLayout {
  width: number;
  /** Where the text beside a target starts. */
  column: number;
  /** Name every capability and show whole diffs. */
  full: boolean;
}

const GAP = "   ";
const TARGET_START = "  + ".length;
const STACKED_COLUMN = TARGET_START + 2;
const WIDEST_TARGET = 28;
const NARROWEST_TEXT = 32;

/** One column for all rows. A target too wide for it, and every target on a narrow screen, gets a line of its own. */
export function rowLayout(rows: Row[], width: number, full = false): RowLayout {
  const room = Math.min(WIDEST_TARGET, width - NARROWEST_TEXT - TARGET_START - GAP.length);
  const widths = [...new Set(rows.map(({ target }) => target))].map((target) => widthOf(safeLine(target)));
  const widest = Math.max(0, ...widths.filter((target) => target <= room));
  return { width, full, column: widest > 0 ? TARGET_START + widest + GAP.length : STACKED_COLUMN };
}

/** Puts as many phrases on a line as fit whole. */
function packed(phrases: string[], room: number): string[] {
  const lines: string[] = [];
  for (const phrase of phrases) {
    const joined = `${lines.at(-1)}${GAP}${phrase}`;
    if (lines.length > 0 && widthOf(joined) <= room) lines[lines.length - 1] = joined;
    else lines.push(phrase);
  }
  return lines;
}

function textLines(row: Row, { width, column, full }: RowLayout): string[] {
  const room = width - column;
  const [summary = "", ...moreSummary] = row.summary.split("\n").map(safeLine);
  const phrases = [summary, ...capabilityPhrases(row.capabilities ?? [], full)].filter(Boolean);
  return [...packed(phrases, room), ...moreSummary, ...(row.details ?? []).map(safeLine)].flatMap((line, index) => {
    if (index === 0 || widthOf(line) <= room) return hangingIndent("", line, room);
    // The indent shows where one list or detail ends and the next begins.
    return hangingIndent("", line, room - 2).map((part, number) => (number > 0 ? `  ${part}` : part));
  });
}

function headed(row: Row, text: string[], { width, column }: RowLayout): string[] {
  const lead = `  ${symbol(row.mark)} `;
  const isTrouble = row.mark === "blocked" || row.mark === "remove" || row.mark === "failed";
  const target = isTrouble ? paintAs(row.mark, safeLine(row.target)) : safeLine(row.target);
  const [first = "", ...rest] = text;
  const indented = (line: string): string => " ".repeat(column) + line;
  if (widthOf(lead + target + GAP) <= column || !Number.isFinite(width)) {
    return [(padded(lead + target + GAP, column) + first).trimEnd(), ...rest.map(indented)];
  }
  const oneLine = lead + target + GAP + first;
  if (rest.length === 0 && widthOf(oneLine) <= width) return [oneLine.trimEnd()];
  return [...hangingIndent(lead, target, width), ...text.map(indented)];
}

function diffLines({ diffs = [], target }: Row, { width, column, full }: RowLayout): string[] {
  // Lines of a file need the room more than they need to line up.
  const indent = full || width - column < 2 * NARROWEST_TEXT ? STACKED_COLUMN : column;
  const lines = full ? wholeDiffs(diffs, target, width - indent) : diffExcerpt(diffs, target, width - indent);
  return lines.map((line) => " ".repeat(indent) + line);
}

function nextLines(next: string | undefined, column: number, width: number): string[] {
  return (next ? next.split("\n") : []).flatMap((line, index) =>
    advice(`${" ".repeat(column)}${index === 0 ? paint("cyan", "→") : " "} `, safeLine(line), width),
  );
}

export function rowLines(row: Row, layout: RowLayout): string[] {
  if (row.target === "") {
    const lines = hangingIndent(`  ${symbol(row.mark)} `, safeLine(row.summary), layout.width);
    return [
      ...lines,
      ...diffLines(row, { ...layout, column: STACKED_COLUMN }),
      ...nextLines(row.next, TARGET_START, layout.width),
    ];
  }
  return [
    ...headed(row, textLines(row, layout), layout),
    ...diffLines(row, layout),
    ...nextLines(row.next, layout.column, layout.width),
  ];
}

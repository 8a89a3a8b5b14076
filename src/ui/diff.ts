import { plural } from "../common/text.js";
import type { FileDiff } from "../generated/plan.js";
import { shown, sliced, truncated } from "./layout.js";
import { paint, type Style } from "./style.js";

const EXCERPT_LINES = 6;
const STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

function patchLines(patch: string): string[] {
  const lines = patch.replace(/\n$/, "").split("\n");
  // A carriage return is worth showing only where some lines lack it.
  const allCrlf = lines.every((line) => /^[@\\]|\r$/.test(line));
  return allCrlf ? lines.map((line) => line.replace(/\r$/, "")) : lines;
}

function coloured(line: string, text: string): string {
  return paint(STYLES[line.charAt(0)] ?? "dim", text);
}

/** The first added and removed lines, each cut to one line of the screen. */
export function diffExcerpt(diffs: FileDiff[], width: number): string[] {
  const changed = diffs.flatMap(({ patch }) => patchLines(patch)).filter((line) => /^[+-]\s*\S/.test(line));
  const kept = changed.length > EXCERPT_LINES ? changed.slice(0, EXCERPT_LINES - 1) : changed;
  const lines = kept.map((line) => coloured(line, truncated(`${line.charAt(0)} ${shown(line.slice(1))}`, width)));
  const left = changed.length - kept.length;
  return left > 0 ? [...lines, paint("dim", truncated(`… ${plural(left, "more line")}`, width))] : lines;
}

function wholeLine(line: string, width: number): string[] {
  if (line.startsWith("@")) return sliced(shown(line), width).map((part) => coloured(line, part));
  const sign = shown(line.charAt(0));
  return sliced(shown(line.slice(1)), width - 2).map((part, index) =>
    coloured(line, `${index === 0 ? sign : "↪"} ${part}`.trimEnd()),
  );
}

/** Every line of every patch. A file is named unless it is the change's own target. */
export function wholeDiffs(diffs: FileDiff[], target: string, width: number): string[] {
  return diffs.flatMap(({ path, patch }) => [
    ...(diffs.length === 1 && path === target ? [] : sliced(shown(path), width).map((part) => paint("bold", part))),
    ...patchLines(patch).flatMap((line) => wholeLine(line, width)),
  ]);
}

import { plural } from "../common/text.js";
import { isShown } from "../core/diff.js";
import type { FileDiff } from "../generated/plan.js";
import { safeLine, sliced, truncated } from "./layout.js";
import { paint, type Style } from "./style.js";

const EXCERPT_LINES = 6;

const STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export function patchLines(patch: string): string[] {
  const lines = patch.replace(/\n$/, "").split("\n");
  // A carriage return is worth showing only where some lines lack it.
  const allCrlf = lines.every((line) => /^[@\\]|\r$/.test(line));
  return allCrlf ? lines.map((line) => line.replace(/\r$/, "")) : lines;
}

function coloured(line: string, text: string): string {
  return paint(STYLES[line.charAt(0)] ?? "dim", text);
}

/** The first added and removed lines, each cut to one line of the screen. A file is named unless the target names it. */
export function diffExcerpt(diffs: FileDiff[], target: string, width: number): string[] {
  const changed = diffs.flatMap(({ path, patch }) =>
    patchLines(patch).flatMap((line) => (/^[+-]\s*\S/.test(line) ? { path, line } : [])),
  );
  // A large or binary file has no lines, and is named with its size.
  if (changed.length === 0)
    return diffs.flatMap((diff) =>
      isShown(diff) ? [] : wholeDiffs([diff], diffs.length === 1 ? diff.path : "", width),
    );
  const kept = changed.length > EXCERPT_LINES ? changed.slice(0, EXCERPT_LINES - 1) : changed;
  const isTarget = diffs.length === 1 && diffs.every(({ path }) => path.endsWith(target) || target.endsWith(path));
  const lines = kept.flatMap(({ path, line }, index) => [
    ...(isTarget || path === kept[index - 1]?.path ? [] : [paint("bold", truncated(safeLine(path), width))]),
    coloured(line, truncated(`${line.charAt(0)} ${safeLine(line.slice(1))}`, width)),
  ]);
  const left = changed.length - kept.length;
  return left > 0 ? [...lines, paint("dim", truncated(`… ${plural(left, "more line")}`, width))] : lines;
}

export function wholeLine(line: string, width: number): string[] {
  if (line.startsWith("@")) return sliced(safeLine(line), width).map((part) => coloured(line, part));
  const sign = safeLine(line.charAt(0));
  return sliced(safeLine(line.slice(1)), width - 2).map((part, index) =>
    coloured(line, `${index === 0 ? sign : "↪"} ${part}`.trimEnd()),
  );
}

/** Every line of every patch. A file is named unless it is the change's own target. */
export function wholeDiffs(diffs: FileDiff[], target: string, width: number): string[] {
  return diffs.flatMap(({ path, patch }) => [
    ...(diffs.length === 1 && path === target ? [] : sliced(safeLine(path), width).map((part) => paint("bold", part))),
    ...patchLines(patch).flatMap((line) => wholeLine(line, width)),
  ]);
}

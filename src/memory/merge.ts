// A three-way merge of a memory file that never conflicts: where the two sides disagree, it keeps both entries.

import { diffArrays } from "diff";
import { lineBreakOf, splitBom } from "../common/text.js";
import { parseEntries } from "./entries.js";

/** An entry, a heading, a comment, or another line. It is kept or dropped as a whole. */
interface Part {
  kind: "item" | "paragraph" | "heading" | "other";
  text: string;
  /** The blank lines above it. */
  gap: string;
  previous?: Part;
}

const HEADING = /^#{1,6}(?:\s|$)|^.+\n(?:-{2,}|={2,}) *$/;
/** Front matter, a comment, an underlined heading or any one line, with the blank lines above it. */
const NON_ENTRY = /((?:[ \t]*\n)*)(^---\n.*?\n---$|[^\n]*?<!--.*?-->[^\n]*|[^\n]+(?:\n(?:-{2,}|={2,}) *$)?)\n?/gms;
const ITEM = /^ {0,3}(?:[-*+]|\d+[.)])(?:\s|$)/;

/** Where each entry starts and ends, by line. An entry takes along what is indented under it, comments too. */
function entryRanges(markdown: string, lines: string[]): [start: number, end: number][] {
  return parseEntries("", markdown).map(({ line, text }, index, entries) => {
    const limit = (entries[index + 1]?.line ?? lines.length + 1) - 1;
    let end = Math.min(line - 1 + text.split("\n").length, limit);
    const hasOpenComment = (): boolean => /<!--(?!.*(?:-->|`))/s.test(lines.slice(line - 1, end).join("\n"));
    while (end < limit && (/^\s+\S/.test(lines[end] ?? "") || hasOpenComment())) end++;
    return [line - 1, end];
  });
}

function partsOf(file: string): Part[] {
  const markdown = splitBom(file)[1].replaceAll("\r\n", "\n");
  const lines = markdown.split("\n");
  const parts: Part[] = [];
  const add = (kind: Part["kind"], gap: string, text: string): void =>
    void parts.push({ kind, gap, text, previous: parts.at(-1) });
  /** Gives the blank lines that are left at the end. */
  const addNonEntries = (start: number, end: number): string => {
    const own = lines.slice(start, end);
    const filled = own.findLastIndex((line) => line.trim() !== "") + 1;
    for (const [, gap = "", text = ""] of own.slice(0, filled).join("\n").matchAll(NON_ENTRY))
      add(HEADING.test(text) ? "heading" : ITEM.test(text) ? "item" : "other", gap, text);
    return "\n".repeat(own.length - filled);
  };
  let done = 0;
  for (const [start, end] of entryRanges(markdown, lines)) {
    const text = lines
      .slice(start, end)
      .join("\n")
      .replace(/\n\s*$/, "");
    add(ITEM.test(text) ? "item" : "paragraph", addNonEntries(done, start), text);
    done = end;
  }
  addNonEntries(done, lines.length);
  return parts;
}

/** Parts that were not neighbours before get a blank line between them, so that neither continues the other. */
function render(parts: Part[]): string {
  const gapAbove = ({ kind, gap, previous }: Part, above?: Part): string => {
    if (above?.text === previous?.text) return gap;
    if (!above) return "";
    if (kind === "item" && above.kind === "item") return previous?.kind === "item" ? gap : "";
    return gap || "\n";
  };
  return parts.map((part, index) => `${gapAbove(part, parts[index - 1])}${part.text}\n`).join("");
}

/** What one side did to the base. */
interface Edits {
  /** The indexes of the base's parts that it removed. */
  removed: Set<number>;
  /** Its new parts, by the index of the base's part before which they go. */
  added: Map<number, Part[]>;
}

function editsOf(base: Part[], side: Part[], other: Part[]): Edits {
  const texts = (parts: Part[]): string[] => parts.map(({ text }) => text);
  const count = (parts: Part[], text: string): number => parts.filter((part) => part.text === text).length;
  // A part that this side only moved goes if the other side removed it.
  const stays = ({ text }: Part): boolean => count(side, text) > count(base, text) || count(other, text) > 0;
  const edits: Edits = { removed: new Set(), added: new Map() };
  let [inBase, inSide, place] = [0, 0, 0];
  for (const { added, removed, count: length } of diffArrays(texts(base), texts(side))) {
    if (added)
      edits.added.set(place, [...(edits.added.get(place) ?? []), ...side.slice(inSide, inSide + length).filter(stays)]);
    if (removed) for (let n = 0; n < length; n++) edits.removed.add(inBase + n);
    if (!added) inBase += length;
    if (!removed) inSide += length;
    if (!added && !removed) place = inBase;
  }
  return edits;
}

/** Joins what both sides added at one place. Each part stays under its own heading, and a heading that both added is kept once. */
function joinAdditions(theirs: Part[] = [], ours: Part[] = []): Part[] {
  const sections: Part[][] = [[]];
  for (const part of theirs) {
    if (part.kind === "heading") sections.push([]);
    sections.at(-1)?.push(part);
  }
  const unmatched = sections.slice(1);
  let section = sections[0] ?? [];
  for (const part of ours) {
    const match = part.kind === "heading" ? unmatched.findIndex(([heading]) => heading?.text === part.text) : -1;
    if (match >= 0) {
      section = unmatched.splice(match, 1)[0] ?? [];
    } else if (part.kind === "heading") {
      section = [part];
      sections.push(section);
    } else {
      section.push(part);
    }
  }
  return sections.flat();
}

/** Leaves out our copy of a part that both sides added under one heading. */
function withoutRepeats(parts: Part[], ours: Set<Part>, theirs: Set<Part>): Part[] {
  let heading = "";
  const keys = parts.map(({ kind, text }) => {
    if (kind === "heading") heading = text;
    return `${heading}\0${text}`;
  });
  const addedByThem = new Set(keys.filter((_, index) => theirs.has(parts[index] as Part)));
  return parts.filter(
    (part, index) => !(part.kind !== "heading" && ours.has(part) && addedByThem.delete(keys[index] ?? "")),
  );
}

function mergeParts(base: Part[], ours: Part[], theirs: Part[]): Part[] {
  const [own, other] = [editsOf(base, ours, theirs), editsOf(base, theirs, ours)];
  const merged = [...base, undefined].flatMap((part, index) => [
    ...joinAdditions(other.added.get(index), own.added.get(index)),
    ...(part && !own.removed.has(index) && !other.removed.has(index) ? [part] : []),
  ]);
  return withoutRepeats(merged, new Set(ours), new Set(theirs));
}

/** Merges two versions of a memory file. `undefined` is a file that is not there. */
export function mergeMemory(base?: string, ours?: string, theirs?: string): string | undefined {
  if (ours === base || ours === theirs) return theirs;
  if (theirs === base) return ours;
  const common = partsOf(base ?? "");
  // A deleted file loses the entries that it had. Its headings stay for those that the other side added.
  const headings = common.filter(({ kind }) => kind === "heading");
  const sideOf = (text?: string): Part[] => (text === undefined ? headings : partsOf(text));
  const merged = mergeParts(common, sideOf(ours), sideOf(theirs));
  if ((ours === undefined || theirs === undefined) && merged.every((part) => common.includes(part))) return undefined;
  const model = theirs ?? ours ?? "";
  return splitBom(model)[0] + render(merged).replaceAll("\n", lineBreakOf(model));
}

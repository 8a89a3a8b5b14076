import { createHash } from "node:crypto";

/** One thing that is remembered: a top-level list item, or a paragraph. */
export interface Entry {
  /** A digest of the text, so an entry that moves keeps its place in the index. */
  id: string;
  /** From the memory folder, with forward slashes. */
  file: string;
  line: number;
  text: string;
}

interface Block {
  line: number;
  /** The column at which the text of a list item starts; undefined for a paragraph. */
  indent?: number;
  lines: string[];
}

const FRONT_MATTER = /^---\n[\w-]+:.*\n(?:.*\n)*?---(?=\n|$)/;
const CODE = /^[ \t*+-]*(`{3,}|~{3,})[^`\n]*\n[\s\S]*?^[ \t]*\1|`[^`\n]+`/;
/** As in CommonMark, a comment that starts within a line cannot reach past a blank line, or into the next item or heading. */
const COMMENT = /<!--(?:(?<=^[ \t]*<!--)[\s\S]*?|(?:(?!\n(?:[ \t]*\n|(?:[-*+]|\d+[.)]|#+)\s))[\s\S])*?)-->/;
/** Code is matched only to be kept: a comment inside it is text. */
const CODE_OR_COMMENT = new RegExp(`${CODE.source}|${COMMENT.source}`, "gm");
const HEADING = /^#{1,6}(\s|$)/;
const UNDERLINE = /^(-{2,}|={2,}) *$/;
const RULE = /^([-*_])( *\1){2,} *$/;
const ITEM = /^ {0,3}(?:[-*+]|\d{1,9}[.)])(?:\s|$)/;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
/** Such as `**Name**:`, a field of a template that nobody has filled in. */
const EMPTY_FIELD = /^\*\*[^*]+(\*\*\s*[:：]|[:：]\*\*)$/;

export function idOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 24);
}

/** The lines of a file, less front matter and comments. Every line keeps its number. */
function visibleLines(markdown: string): string[] {
  const lineBreaks = (text: string): string => text.replace(/[^\n]/g, "");
  return markdown
    .replaceAll("\r\n", "\n")
    .replace(FRONT_MATTER, lineBreaks)
    .replace(CODE_OR_COMMENT, (match) => (match.startsWith("<!--") ? lineBreaks(match) : match))
    .split("\n");
}

function isHeading(line: string, next = ""): boolean {
  return HEADING.test(line) || (UNDERLINE.test(next) && /^\S/.test(line) && !ITEM.test(line));
}

/** Whether the line, which is no heading, goes on with the block. */
function continues({ indent, lines }: Block, line: string): boolean {
  if (ITEM.test(line)) return line.search(/\S/) >= (indent ?? Number.POSITIVE_INFINITY);
  if (lines.at(-1)?.trim() !== "") return true;
  return /^\s/.test(line) || (indent === undefined && FENCE.test(line));
}

/** The code fence that is open after the line. */
function fenceAfter(line: string, fence: string | undefined): string | undefined {
  if (!fence) return FENCE.exec(line.replace(ITEM, ""))?.[1];
  return line.trim().startsWith(fence) ? undefined : fence;
}

function splitBlocks(lines: string[]): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let fence: string | undefined;
  // What stands above the first heading is a preface, but in a file with no heading it is all there is.
  let underHeading = !lines.some((line, index) => isHeading(line, lines[index + 1]));
  for (const [index, line] of lines.entries()) {
    // A fence that a list item leaves open ends with the item.
    if (open?.indent && /^\S/.test(line)) fence = undefined;
    if (fence || line.trim() === "") {
      open?.lines.push(line);
    } else if (isHeading(line, lines[index + 1])) {
      underHeading = true;
      open = undefined;
    } else if (RULE.test(line) || UNDERLINE.test(line)) {
      open = undefined;
    } else if (open && continues(open, line)) {
      open.lines.push(line);
    } else {
      open = { line: index + 1, indent: ITEM.exec(line)?.[0].length, lines: [line.replace(ITEM, "")] };
      if (open.indent || underHeading) blocks.push(open);
    }
    fence = fenceAfter(line, fence);
  }
  return blocks;
}

export function parseEntries(file: string, markdown: string): Entry[] {
  return splitBlocks(visibleLines(markdown)).flatMap(({ line, indent = 0, lines }) => {
    const text = lines
      .join("\n")
      .replace(new RegExp(`^ {0,${indent}}`, "gm"), "")
      .trim();
    return text === "" || EMPTY_FIELD.test(text) ? [] : { id: idOf(text), file, line, text };
  });
}

/** The text as one list item, whatever headings or lists it holds. */
export function asListItem(text: string): string {
  return `- ${text.replace(/\n(?=.)/g, "\n  ")}`;
}

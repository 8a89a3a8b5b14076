import { createHash } from "node:crypto";

/** One thing that is remembered: a top-level list item, or a paragraph under a heading. */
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
  isItem: boolean;
  lines: string[];
}

const FRONT_MATTER = /^---\n(?:[\w-]+:.*\n)(?:.*\n)*?---$/my;
const CODE_OR_COMMENT = /^[ \t]*(`{3,}|~{3,})[\s\S]*?^[ \t]*\1|`[^`\n]+`|<!--[\s\S]*?-->/gm;
const HEADING = /^#{1,6}(\s|$)/;
const RULE = /^([-*_=])( *\1){2,} *$/;
const ITEM = /^(?:[-*+]|\d{1,9}[.)])(?:\s+|$)/;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
/** Such as `**Name**:`, a field of a template that nobody has filled in. */
const EMPTY_FIELD = /^\*\*[^*]+(\*\*\s*[:：]|[:：]\*\*)$/;

export function digestOf(text: string): string {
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

function splitBlocks(lines: string[]): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let fence: string | undefined;
  let underHeading = false;
  for (const [index, line] of lines.entries()) {
    // A fence that a list item leaves open ends with the item.
    if (open?.isItem && /^\S/.test(line)) fence = undefined;
    const isItem = ITEM.test(line);
    const followsBlank = lines[index - 1]?.trim() === "";
    if (fence || line.trim() === "") {
      open?.lines.push(line);
    } else if (HEADING.test(line) || RULE.test(line)) {
      underHeading ||= HEADING.test(line);
      open = undefined;
    } else if (open && !isItem && (!followsBlank || /^\s/.test(line) || FENCE.test(line))) {
      open.lines.push(line);
    } else {
      open = { line: index + 1, isItem, lines: [line.replace(ITEM, "")] };
      if (isItem || underHeading) blocks.push(open);
    }
    const marker = FENCE.exec(line.replace(ITEM, ""))?.[1];
    if (!fence) fence = marker;
    else if (marker?.startsWith(fence)) fence = undefined;
  }
  return blocks;
}

export function parseEntries(file: string, markdown: string): Entry[] {
  return splitBlocks(visibleLines(markdown)).flatMap(({ line, isItem, lines }) => {
    const text = (isItem ? lines.map((each) => each.replace(/^ {1,2}/, "")) : lines).join("\n").trim();
    return text === "" || EMPTY_FIELD.test(text) ? [] : { id: digestOf(text), file, line, text };
  });
}

/** The text as one list item, whatever headings or lists it holds. */
export function asListItem(text: string): string {
  return `- ${text.replace(/\n(?=.)/g, "\n  ")}`;
}

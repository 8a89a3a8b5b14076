import { join } from "node:path";
import { parseDocument } from "yaml";
import { clipped, withoutCredentials } from "../common/text.js";
import { AGENTS_FILE } from "../home/layout.js";
import { listFolder, readEntry, readText, unlessUnreadable } from "../host/files.js";
import { findFrontMatter, startOfNextLine } from "./text.js";

export interface Description {
  text: string;
  /** The file that it came from, such as `README.md`. */
  source: string;
}

const LONGEST_CHARACTERS = 200;

/** A first paragraph is near the top, and the patterns below are slow on a huge file. */
const SEARCHED_CHARACTERS = 20_000;

/** JSON is YAML, so this reads a package.json too. A file that does not parse describes nothing. */
function descriptionKey(yaml: string): string | undefined {
  const document = parseDocument(yaml, { uniqueKeys: false });
  const value = document.errors.length === 0 ? document.get("description") : undefined;
  return typeof value === "string" ? value : undefined;
}

function frontMatterDescription(markdown: string): string | undefined {
  const found = findFrontMatter(markdown);
  return found?.end === undefined ? undefined : descriptionKey(markdown.slice(0, found.end));
}

/** The first block of prose, as plain words: headings, badges, markup, code, lists and tables are passed over. */
function firstParagraph(markdown: string): string | undefined {
  const end = findFrontMatter(markdown)?.end;
  return markdown
    .slice(end === undefined ? 0 : startOfNextLine(markdown, end))
    .slice(0, SEARCHED_CHARACTERS)
    .replaceAll("\r\n", "\n")
    .replace(/<!--.*?-->|^(```|~~~).*?^\1[^\n]*|<h(\d)\b.*?<\/h\2>/gms, "")
    .replace(/^ {0,3}#{1,6}(?: .*)?$|^.+\n(?:=+|-+)[ \t]*$/gm, "")
    .split(/\n\s*\n/)
    .filter((block) => !/^\s*([-*+] |\d+\. |\||\[[^\]]+\]:)/.test(block))
    .map((block) =>
      block
        .replace(/!\[[^\][]*\][([][^)\]]*[)\]]|<\/?[a-z][a-z\d]*(?:\s[^<>]*)?\/?>|^> ?|\*\*/gim, "")
        .replace(/\[([^\][]*)\](?:\([^()]*\)|\[[^\][]*\])/g, "$1"),
    )
    .find((block) => /[\p{L}\p{N}]/u.test(block));
}

function shortened(text: string): string {
  return clipped(withoutCredentials(text).replace(/\s+/g, " ").trim(), LONGEST_CHARACTERS);
}

/** A folder's description, taken from its own files. */
export function describeFolder(folder: string): Description | null {
  const readme = listFolder(folder).filter((name) => /^readme(\.md|\.markdown|\.txt)?$/i.test(name));
  const readers: [source: string, read: (content: string) => string | undefined][] = [
    [AGENTS_FILE, frontMatterDescription],
    [AGENTS_FILE, firstParagraph],
    ...readme.map((name): [string, typeof firstParagraph] => [name, firstParagraph]),
    ["package.json", descriptionKey],
  ];
  for (const [source, read] of readers) {
    const path = join(folder, source);
    const content = unlessUnreadable(() => (readEntry(path).kind === "file" ? readText(path) : undefined));
    const text = shortened(read(content ?? "") ?? "");
    if (text !== "") return { text, source };
  }
  return null;
}

import { printable, withoutCredentials } from "../common/text.js";
import { widthOf, wrapped } from "./width.js";

/** The columns to fit text into. Piped text is never wrapped. */
export function screenWidth(stream: NodeJS.WriteStream = process.stdout): number {
  return (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY;
}

/** Other people's text, on one line and safe to print. */
export function shown(text: string): string {
  return printable(withoutCredentials(text).replaceAll("\t", "  "));
}

/** `lead` and then the text, whose further lines start under its first. */
export function hanging(lead: string, text: string, width: number): string[] {
  const indent = widthOf(lead);
  return wrapped(text, width - indent).map((line, index) =>
    ((index === 0 ? lead : " ".repeat(indent)) + line).trimEnd(),
  );
}

/** Cuts a text into full lines and keeps every space, as code needs. */
export function sliced(text: string, width: number): string[] {
  return wrapped(text, width, { wordWrap: false, trim: false });
}

export function truncated(text: string, width: number): string {
  return sliced(text, width).length === 1 ? text : `${sliced(text, width - 1)[0]}…`;
}

/** Like `hanging`, but a command stays on one line for the terminal to wrap, so that it can be pasted. */
export function advice(lead: string, text: string, width: number): string[] {
  return /^(wopal|git|npm|cd) /.test(text) ? [lead + text] : hanging(lead, text, width);
}

/** Joins blocks of lines, with an empty line between them. */
export function paragraphs(blocks: string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

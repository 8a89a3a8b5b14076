import { styleText } from "node:util";
import type { Change } from "../generated/plan.js";

export type Style = "bold" | "dim" | "inverse" | "red" | "green" | "yellow" | "cyan" | "magenta";

/** Colours a text when the stream is a terminal that wants colour (`NO_COLOR` and `FORCE_COLOR` count). */
export function paint(style: Style | Style[], text: string, stream: NodeJS.WriteStream = process.stdout): string {
  // Given a list of styles, Node 20 colours the text whatever the stream.
  return [style].flat().reduce((painted, one) => styleText(one, painted, { stream }), text);
}

export type Mark = Change["action"] | "notice" | "failed" | "skipped";

const MARKS: Record<Mark, { symbol: string; style: Style }> = {
  create: { symbol: "+", style: "green" },
  update: { symbol: "~", style: "yellow" },
  remove: { symbol: "-", style: "red" },
  blocked: { symbol: "!", style: "magenta" },
  notice: { symbol: "i", style: "cyan" },
  failed: { symbol: "✗", style: "red" },
  skipped: { symbol: "·", style: "dim" },
};

/** The symbol carries the meaning, so nothing is lost without colour. */
export function symbol(mark: Mark): string {
  return paintAs(mark, MARKS[mark].symbol);
}

export function paintAs(mark: Mark, text: string): string {
  return paint(MARKS[mark].style, text);
}

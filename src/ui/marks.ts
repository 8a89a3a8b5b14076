import type { Change } from "../generated/plan.js";
import { paint, type Style } from "./style.js";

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
  return tinted(mark, MARKS[mark].symbol);
}

export function tinted(mark: Mark, text: string): string {
  return paint(MARKS[mark].style, text);
}

import { paint, symbol } from "../style.js";
import type { PageLine } from "./page.js";

export const KEYS: [keys: string, effect: string][] = [
  ["↑ ↓ k j", "Move in the tree, or scroll the diff"],
  ["← → h l", "Fold and unfold"],
  ["Enter", "Fold or unfold; on a file, go to its diff"],
  ["- +", "Fold and unfold everything"],
  ["Tab", "Switch between the tree and the diff"],
  ["Space", "Scroll the diff by a page"],
  ["PgUp PgDn", "Move by a page"],
  ["g G", "Go to the start and the end"],
  ["/", "Search the names and the diffs"],
  ["n N", "Go to the next and the previous match"],
  ["c C", "Go to the next and the previous capability that runs code"],
  ["b B", "Go to the next and the previous blocked change"],
  ["?", "Show the keys"],
  ["Esc", "Leave the search or the diff; in the tree, as q"],
  ["q", "Go back to the question"],
  ["Ctrl-C", "Answer No"],
];

const MARKS = { create: "new", update: "changed", remove: "removed", blocked: "blocked", notice: "notice" } as const;

export const HELP: PageLine[] = [
  ...KEYS.map(([keys, effect]) => ({ lead: paint("cyan", keys.padEnd(11)), prose: effect })),
  { prose: "" },
  {
    prose: Object.entries(MARKS)
      .map(([mark, word]) => `${symbol(mark as keyof typeof MARKS)} ${word}`)
      .join("   "),
  },
  { prose: "No key on this screen applies the plan." },
];

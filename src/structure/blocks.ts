import { listed } from "../common/text.js";
import { findFrontMatter, invalid, lineNumberAt, startOfNextLine } from "./text.js";

export type BlockName = "MANAGED" | "USER";

/** The lines between a pair of markers, as offsets into the file. */
export interface Block {
  start: number;
  end: number;
}

interface Marker {
  name: string;
  edge: string;
  offset: number;
}

const MARKER_OR_FENCE = /^[ \t]*(?:<!--[ \t]*(MANAGED|USER):(START|END)\b[^>\n]*-->[ \t]*$|(`{3,}(?!.*`)|~{3,}))/gm;

/** A marker stands alone on its line. One in a closed code fence is an example. */
function markersOf(text: string): Marker[] {
  const body = findFrontMatter(text)?.end ?? 0;
  const markers: Marker[] = [];
  let open: { fence: string; markersBefore: number } | undefined;
  // A space takes the place of the BOM, which would hide a marker on the first line.
  for (const { 1: name, 2: edge, 3: fence, index } of text.replace(/^\uFEFF/, " ").matchAll(MARKER_OR_FENCE)) {
    if (index < body) continue;
    if (name && edge) markers.push({ name, edge, offset: index });
    else if (fence && !open) open = { fence, markersBefore: markers.length };
    else if (open && fence?.startsWith(open.fence)) {
      markers.length = open.markersBefore;
      open = undefined;
    }
  }
  return markers;
}

function blockOf(text: string, markers: Marker[], name: BlockName): Block | undefined {
  const own = markers.filter((marker) => marker.name === name);
  if (own.length === 0) return undefined;
  const refuse = (at: Marker[], fault: string): Error =>
    invalid(
      `${at.length > 1 ? "lines" : "line"} ${listed(
        at.map(({ offset }) => String(lineNumberAt(text, offset))),
        10,
      )}: ${fault}`,
      `In STRUCTURE.md, put one <!-- ${name}:START --> line above that block's table and one <!-- ${name}:END --> line below it.`,
    );
  const [start, end] = ["START", "END"].map((edge) => {
    const found = own.filter((marker) => marker.edge === edge);
    if (found.length > 1) throw refuse(found, `the marker ${name}:${edge} is there more than once`);
    return found[0];
  });
  if (!start) throw refuse(own, `the marker ${name}:END has no ${name}:START`);
  if (!end) throw refuse(own, `the marker ${name}:START has no ${name}:END`);
  if (end.offset < start.offset) throw refuse(own, `the marker ${name}:END comes before ${name}:START`);
  const inside = markers.filter(({ offset }) => start.offset < offset && offset < end.offset);
  if (inside.length > 0) throw refuse([start, ...inside, end], "the MANAGED and USER blocks overlap");
  return { start: startOfNextLine(text, start.offset), end: end.offset };
}

export function findBlocks(text: string): { managed?: Block; user?: Block } {
  const markers = markersOf(text);
  return { managed: blockOf(text, markers, "MANAGED"), user: blockOf(text, markers, "USER") };
}

import { plural, printable } from "../common/text.js";
import type { Plan } from "../generated/plan.js";
import { displayPath } from "../host/paths.js";
import type { SpaceGlance } from "../reconcile/status.js";
import { paint } from "./style.js";
import { type Cell, table } from "./table.js";

function stateCell({ state, changes }: SpaceGlance): Cell {
  const cells: Record<SpaceGlance["state"], Cell> = {
    "in-sync": { text: "in sync", style: "green" },
    drift: { text: `${plural(changes, "change")} due`, style: "yellow" },
    missing: { text: "not made yet", style: "yellow" },
    blocked: { text: "blocked", style: "red" },
    skipped: { text: "skipped here", style: "dim" },
  };
  return cells[state];
}

function ownChanges({ ownCommits, uncommitted }: SpaceGlance): Cell {
  const parts = [ownCommits > 0 && plural(ownCommits, "commit"), uncommitted > 0 && `${uncommitted} uncommitted`];
  return parts.filter(Boolean).join(", ") || { text: "none", style: "dim" };
}

/** `remarks` are further lines, ready for the terminal. */
export function statusText({ manifest, home, changes }: Plan, spaces: SpaceGlance[], remarks: string[]): string {
  const rows = spaces.map((space) => [
    space.name,
    `${space.ontology}/${space.type}`,
    stateCell(space),
    ownChanges(space),
    displayPath(space.path),
  ]);
  const verdict =
    changes.length > 0
      ? `${plural(changes.length, "change")} in all: see \`wopal plan\`.`
      : "Everything is as declared.";
  return [
    paint("dim", printable(`manifest ${displayPath(manifest ?? "")}   home ${displayPath(home)}`)),
    rows.length > 0
      ? table(rows, ["space", "layer", "state", "own changes", "path"])
      : "The manifest declares no space.",
    [verdict, ...remarks].join("\n"),
  ].join("\n\n");
}

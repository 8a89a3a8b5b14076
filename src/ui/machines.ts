import { clipped, groupBy, listed, plural, printable, shortId } from "../common/text.js";
import type { MachineStatus, Machines } from "../operations/drift/machines.js";
import { ownChangesCell, timeAgo } from "./status.js";
import { paint, type Style } from "./style.js";
import { type Cell, table } from "./table.js";

const STATES: Record<MachineStatus["state"], { text: string; style: Style }> = {
  silent: { text: "silent", style: "red" },
  failed: { text: "failed", style: "red" },
  drift: { text: "drifted", style: "yellow" },
  behind: { text: "behind", style: "yellow" },
  diverged: { text: "diverged", style: "yellow" },
  unreadable: { text: "unreadable", style: "yellow" },
  "in-sync": { text: "in sync", style: "green" },
};

/** One report must not widen every row. */
const LONGEST_NAME = 32;
const LONGEST_LIST = 48;

function resultText({ result, error = "", changes = {} }: MachineStatus): string {
  if (result === "in-sync") return "in sync";
  if (result === "failed") return `failed ${error}`.trim();
  const count = Object.values(changes).reduce((sum, own) => sum + own, 0);
  return `${plural(count, "change")} in ${listed(Object.keys(changes), 2)}`;
}

function commitText({ commit = "", behind, edited }: MachineStatus): string {
  const position = behind === undefined ? "not on the branch" : behind > 0 && `${behind} behind`;
  return [shortId(commit), position, edited && "edited"].filter(Boolean).join(", ");
}

function ownCell({ ownChanges, local }: MachineStatus): Cell {
  const cell = ownChanges ? ownChangesCell(ownChanges.commits, ownChanges.uncommitted) : "";
  if (!local) return cell;
  return typeof cell === "string" && cell ? `${cell}, wopal.local` : "wopal.local";
}

function row(machine: MachineStatus, now: Date): Cell[] {
  const { id, host = "?", isThisMachine, state, time, ontologies = {}, wopal = "", problem = "" } = machine;
  const names = [clipped(host, LONGEST_NAME) + (isThisMachine ? " (here)" : ""), clipped(id, 16), STATES[state]];
  if (!time) return [...names, problem];
  const pins = Object.entries(ontologies).map(([name, pin]) => `${name} ${/^\w{40}$/.test(pin) ? shortId(pin) : pin}`);
  return [
    ...names,
    clipped(resultText(machine), LONGEST_LIST),
    commitText(machine),
    clipped(listed(pins), LONGEST_LIST),
    ownCell(machine),
    clipped(wopal, 16),
    timeAgo(time, now),
  ];
}

export function machinesText({ branch, commit, machines }: Machines, now: Date): string {
  if (machines.length === 0)
    return "No machine has reported yet. With `drift: { report: true }` applied, each does at its job's next run.";
  const header = ["host", "id", "state", "last result", "manifest", "ontologies", "own changes", "wopal", "reported"];
  const counts = groupBy(machines, ({ state }) => state).map((own) => `${own.length} ${STATES[own[0].state].text}`);
  return [
    paint("dim", printable(commit ? `${branch} is at ${shortId(commit)}` : `${branch} is gone`)),
    table(
      machines.map((machine) => row(machine, now)),
      header,
    ),
    `${plural(machines.length, "machine")}: ${counts.join(", ")}.`,
  ].join("\n\n");
}

import { compareText, groupBy } from "../common/text.js";
import type { TargetStatus, TargetsStatus } from "../operations/targets.js";
import { hangingIndent, safeLine, screenWidth } from "./layout.js";
import type { Cell } from "./table.js";
import { table } from "./table.js";

const KINDS = ["context", "rule", "skill", "agent", "command", "mcp", "permission", "plugin", "setting"];

const MOST_RULES_NAMED = 10;

const CELLS: Record<TargetStatus["capabilities"][number]["state"], Cell> = {
  arrives: { text: "yes", style: "green" },
  partly: { text: "partly", style: "yellow" },
  lost: { text: "no", style: "red" },
};

/** Each loss, each question that an agent will ask, and the variables to set, as lines that are safe to print. */
export function targetNotes({ targets, unsetVariables }: TargetsStatus): string[] {
  const notes = targets.flatMap(({ name, details, prompts }) => [
    ...details.map((line) => `${name}: ${line}`),
    ...(prompts.length > 0 ? [`${name} will ask ${prompts.join(", and ")}`] : []),
  ]);
  if (unsetVariables.length > 0)
    notes.push(`Servers need variables that are not set here: ${unsetVariables.join(", ")}`);
  return notes.flatMap((note) => hangingIndent("· ", safeLine(note), screenWidth()));
}

/** A table of capabilities by target, then the notes. */
export function targetsText(status: TargetsStatus): string {
  const { targets } = status;
  const all = targets.flatMap(({ name: target, capabilities }) => capabilities.map((item) => ({ ...item, target })));
  const sorted = all.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareText(a.name, b.name));
  const items = groupBy(sorted, ({ kind, name }) => `${kind} ${name}`).map((alike) => ({
    ...alike[0],
    states: targets.map(({ name }) => alike.find(({ target }) => target === name)?.state),
  }));
  // The starter alone has more than a hundred permission rules. `--json` names each.
  const rows = groupBy(items, ({ kind, name, states }) => `${kind} ${kind === "permission" ? states : name}`).flatMap(
    (alike) => {
      const cells = alike[0].states.map((state): Cell => (state ? CELLS[state] : ""));
      const isMany = alike.length > MOST_RULES_NAMED;
      const labels = isMany ? [`${alike.length} permission rules`] : alike.map(({ kind, name }) => `${kind} ${name}`);
      return labels.map((label) => [label, ...cells]);
    },
  );
  return [table(rows, ["capability", ...targets.map(({ name }) => name)]), targetNotes(status).join("\n")]
    .filter(Boolean)
    .join("\n\n");
}

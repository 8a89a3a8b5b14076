import { printable } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import type { SpaceScan } from "../structure/scan.js";
import { paint } from "./style.js";
import { type Cell, table } from "./table.js";

interface Item {
  cells: Cell[];
  description?: string;
}

/** A description is long, so it gets a line of its own under the columns. */
function section(title: string, items: Item[]): string {
  if (items.length === 0) return `${paint("bold", title)}\n  ${paint("dim", "none")}`;
  const lines = table(items.map(({ cells }) => cells))
    .split("\n")
    .flatMap((line, index) => {
      const description = items[index]?.description;
      return description ? [`  ${line}`, `    ${paint("dim", printable(description))}`] : `  ${line}`;
    });
  return [paint("bold", title), ...lines].join("\n");
}

export function spaceScanText({ space, repositories, agentRules }: SpaceScan): string {
  return [
    `${paint("bold", `space ${printable(space.name)}`)}  ${printable(displayPath(space.path))}`,
    section(
      "Repositories",
      repositories.map(({ path, level, ref = "", remote = "", description }) => ({
        cells: [path, level, ref, remote],
        description: description?.text,
      })),
    ),
    section(
      "Module-level agent rules",
      agentRules.map(({ agentsFile, description }) => ({ cells: [agentsFile], description: description?.text })),
    ),
  ].join("\n\n");
}

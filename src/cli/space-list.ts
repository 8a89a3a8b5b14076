import { exists } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import { readRegistry } from "../host/registry.js";
import { findHome } from "../manifest/find.js";
import { list } from "../ui/report.js";
import { table } from "../ui/table.js";
import { command, reporting } from "./command.js";

export const spaceListCommand = command(
  "list",
  "List the spaces that are registered in the home.",
  "wopal space list --json",
).action(
  reporting(async (flags) => {
    const spaces = [...readRegistry(await findHome(flags)).spaces].map(([name, entry]) => {
      const { path, ontology, type, branch, createdAt } = entry;
      return {
        name,
        displayName: entry.name ?? name,
        path,
        ontology,
        type,
        branch,
        createdAt,
        exists: path !== undefined && exists(path),
      };
    });
    const rows = spaces.map(({ name, ontology = "", type = "", path = "", exists: isThere }) => [
      name,
      ontology,
      type,
      `${displayPath(path)}${isThere ? "" : " (gone)"}`,
    ]);
    const text =
      rows.length > 0
        ? table(rows, ["space", "ontology", "type", "path"])
        : "No space yet. `wopal init` and `wopal apply` make one.";
    return { data: list(spaces), text };
  }),
);

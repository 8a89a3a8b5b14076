import { findHome } from "../manifest/find.js";
import { installedText } from "../ui/chain.js";
import { list } from "../ui/report.js";
import { command, reporting } from "./command.js";

export const ontologyListCommand = command(
  "list",
  "List the home's ontologies, with their types and spaces.",
  "wopal ontology list --json",
).action(
  reporting(async (flags) => {
    const ontologies = await (await import("../ontology/installed.js")).installedOntologies(await findHome(flags));
    return {
      data: list(ontologies),
      text: ontologies.map(installedText).join("\n\n") || "No ontology yet. `wopal ontology install SOURCE` adds one.",
    };
  }),
);

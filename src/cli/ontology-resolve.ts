import { loadManifest } from "../manifest/load.js";
import { chosenOntologies } from "../manifest/select.js";
import { groupIds } from "../resources/ids.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags } from "./converge.js";

export const ontologyResolveCommand = asking(
  command(
    "resolve [name]",
    "Start the merge that blocks main or a type, in a worktree of its own.",
    "wopal ontology resolve team",
  ),
).action(
  reporting<ConsentFlags, [string | undefined]>(async (flags, name) => {
    const manifest = await loadManifest(flags);
    const groups = chosenOntologies(manifest, name).map((ontology) => groupIds.ontology(ontology.name));
    return (await import("./resolve.js")).resolveConflicts("ontology resolve", manifest, {}, groups, flags);
  }),
);

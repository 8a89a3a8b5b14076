import { loadManifest } from "../manifest/load.js";
import { soleOntology } from "../manifest/select.js";
import { command, reporting } from "./command.js";
import { converge } from "./converge.js";
import { type GivingFlags, giving, givingOperation, typeNamed } from "./giving.js";

export const ontologyPromoteCommand = giving(
  command(
    "promote [name]",
    "Move a type's own changes into main: by default, those to files that main has.",
    "wopal ontology promote --from type/coding",
    "wopal ontology promote team --from type/coding --include skills/review",
  ).requiredOption("--from <type>", "the type, such as type/coding", typeNamed),
).action(
  reporting<GivingFlags & { from: string }, [string | undefined]>(async (flags, name) => {
    const manifest = await loadManifest(flags);
    const ontology = soleOntology(manifest, name);
    const { planPromotion } = await import("../reconcile/contribute/hand-down.js");
    const operation = givingOperation("ontology promote", manifest, flags, (gift) =>
      planPromotion(manifest, ontology, flags.from, gift),
    );
    return converge({ ...operation, previews: true }, flags);
  }),
);

import { loadManifest } from "../manifest/load.js";
import { chosenOntologies } from "../manifest/select.js";
import { commitAdvice } from "../reconcile/commit-advice.js";
import { LOCK_CHANGE } from "../resources/ids.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags, converge, reconciling } from "./converge.js";

interface UpdateFlags extends ConsentFlags {
  detailedExitcode?: boolean;
}

export const ontologyUpdateCommand = asking(
  command(
    "update [name]",
    "Move the pins to the newest that the manifest allows, and carry every layer.",
    "wopal ontology update",
    "wopal ontology update team --detailed-exitcode",
  ),
)
  .option("--detailed-exitcode", "exit with 2 when a pin moves")
  .action(
    reporting<UpdateFlags, [string | undefined]>(async (flags, name) => {
      const manifest = await loadManifest(flags);
      const update = chosenOntologies(manifest, name).map((ontology) => ontology.name);
      let movesPins = false;
      let advice: string | undefined;
      const operation = reconciling("ontology update", manifest, { scope: {}, update }, async ({ plan }) => {
        movesPins = plan.changes.some(({ id }) => id === LOCK_CHANGE);
        if (movesPins) advice = await commitAdvice([manifest.lockPath], "Update the ontology");
        return plan;
      });
      const report = await converge({ ...operation, next: () => advice, previews: true }, flags);
      return { ...report, exitCode: flags.detailedExitcode && movesPins ? 2 : 0 };
    }),
  );

import type { Command } from "commander";
import { WopalError } from "../../common/errors.js";
import { plural } from "../../common/text.js";
import { command, refuseSarifWithJson, repeated, reporting } from "../command.js";

interface AcceptFlag {
  accept?: string[];
}

function withAcceptFlag(subject: Command): Command {
  return subject.option(
    "--accept <rule[:path]>",
    "let a rule's findings pass, or those in one file or folder",
    repeated,
  );
}

export const ontologyValidateCommand = withAcceptFlag(
  command(
    "validate [folder]",
    "Check an ontology's repository as its users will load it. Exits with 2 on an error.",
    "wopal ontology validate",
    "wopal ontology validate ~/ontology --sarif > ontology.sarif",
  )
    .option("--strict", "exit with 2 on a warning too")
    .option("--sarif", "print SARIF 2.1.0, for code scanning"),
).action(
  reporting<AcceptFlag & { strict?: boolean; sarif?: boolean }, [string | undefined]>(async (flags, folder) => {
    refuseSarifWithJson(flags);
    const { validateOntology } = await import("../../operations/publishing/validate.js");
    const validation = await validateOntology(folder, flags.accept ?? []);
    const text = flags.sarif
      ? JSON.stringify((await import("../../operations/publishing/sarif.js")).validationSarif(validation), null, 2)
      : (await import("../../ui/publishing.js")).validationText(validation);
    const fails = validation.errors > 0 || (flags.strict && validation.warnings > 0);
    return { data: validation, text, exitCode: fails ? 2 : 0 };
  }),
);

export const ontologyReleaseCommand = withAcceptFlag(
  command(
    "release <version> [folder]",
    "Validate an ontology's repository, record the commit of every type on main, and tag it. Pushes nothing.",
    "wopal ontology release v1.2.0",
  ),
).action(
  reporting<AcceptFlag, [string, string | undefined]>(async (flags, version, folder) => {
    const [{ releaseOntology }, { releaseText, validationText }] = await Promise.all([
      import("../../operations/publishing/release.js"),
      import("../../ui/publishing.js"),
    ]);
    const { validation, release } = await releaseOntology(folder, version, flags.accept ?? []);
    const text = validationText(validation);
    if (release) return { data: { ...release, validation }, text: `${text}\n${releaseText(release)}` };
    const error = new WopalError("ONTOLOGY_INVALID", {
      place: validation.path,
      cause: `${version} was not released, because of ${plural(validation.errors, "error")}`,
      next: "Commit a correction, or pass --accept RULE:PATH for a finding that is mistaken.",
    });
    return { data: { validation }, text, error };
  }),
);

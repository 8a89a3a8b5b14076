import { type Command, InvalidArgumentError } from "commander";
import { printable } from "../../common/text.js";
import { stateUpdateOf } from "../../core/state-update.js";
import { MAIN } from "../../git/run.js";
import { COMMON_TYPE, type Manifest } from "../../manifest/model.js";
import { chosenSpace, soleOntology } from "../../manifest/select.js";
import type { ContributeOptions, ContributionPlan } from "../../operations/contribute/source-layer.js";
import type { SourceContribution } from "../../operations/contribute/to-source.js";
import type { Report } from "../../ui/report.js";
import { command, reporting, type SpaceFlag, withSpaceFlag } from "../command.js";
import { type ConsentFlags, converge, type Operation, withConsentFlags } from "../converge.js";
import { loadAndRecover } from "../recovery.js";

type ContributeFlags = ConsentFlags & Omit<ContributeOptions, "diffs">;

/** A comma within braces belongs to its glob. */
function globs(value: string, earlier: string[] = []): string[] {
  const found = value.split(/,(?![^{]*\})/).map((glob) => glob.trim().replace(/^\.\/|\/+$/g, ""));
  if (found.includes("")) throw new InvalidArgumentError("Give a glob, such as 'skills/pdf' or 'rules/*.md'.");
  // Matched against a file's folders too, a negated glob would match nearly everything.
  if (found.some((glob) => glob.startsWith("!")))
    throw new InvalidArgumentError("Use --include and --exclude in place of `!`.");
  return [...earlier, ...found];
}

function message(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("A commit message cannot be empty.");
  return value.trim();
}

/** Adds the flags that choose which of a layer's own changes to move, and the commit's message. */
function withContributeFlags(subject: Command): Command {
  return withConsentFlags(subject)
    .option("-m, --message <text>", "the commit message (default: one that names the files)", message)
    .option("--include <globs>", "take only these files or folders; repeated or comma-separated", globs)
    .option("--exclude <globs>", "leave these out; repeated or comma-separated", globs);
}

function contributeOperation(
  command: string,
  manifest: Manifest,
  { message, include, exclude }: ContributeFlags,
  plan: (options: ContributeOptions) => Promise<ContributionPlan>,
): Operation {
  let planned: ContributionPlan | undefined;
  return {
    command,
    home: manifest.home,
    idle: `no committed change of yours is left to ${command.split(" ").at(-1)}`,
    plan: async ({ diffs }) => {
      planned = await plan({ message, include, exclude, diffs });
      return planned.plan;
    },
    stateUpdate: () => stateUpdateOf(manifest, planned?.updates),
    next: () => planned?.next,
  };
}

/** A type by its name or by its branch. */
function typeNamed(word: string): string {
  return word === MAIN ? COMMON_TYPE : word.replace(/^type\//, "");
}

export const spaceContributeCommand = withContributeFlags(
  withSpaceFlag(
    command(
      "contribute",
      "Move a space's own commits into its type, for every space of that type.",
      "wopal space contribute --space work --include skills/review --message 'Add a review skill'",
    ),
  ),
).action(
  reporting<ContributeFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadAndRecover(flags);
    const space = chosenSpace(manifest, flags.space);
    const { planSpaceContribution } = await import("../../operations/contribute/promote.js");
    const operation = contributeOperation("space contribute", manifest, flags, (options) =>
      planSpaceContribution(manifest, space, options),
    );
    return converge({ ...operation, previews: true }, flags);
  }),
);

export const spaceCaptureCommand = withContributeFlags(
  withSpaceFlag(
    command(
      "capture",
      "Move a space's own commits into its overlay folder, to be committed with the manifest.",
      "wopal space capture --space work --exclude 'rules/draft-*'",
    ),
  ),
).action(
  reporting<ContributeFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadAndRecover(flags);
    const space = chosenSpace(manifest, flags.space);
    const { planCapture } = await import("../../operations/contribute/capture.js");
    return converge(
      contributeOperation("space capture", manifest, flags, (options) => planCapture(manifest, space, options, flags)),
      flags,
    );
  }),
);

export const ontologyPromoteCommand = withContributeFlags(
  command(
    "promote [name]",
    "Move a type's own changes into main: by default, those to files that main has.",
    "wopal ontology promote --from type/coding",
    "wopal ontology promote team --from type/coding --include skills/review",
  ).requiredOption("--from <type>", "the type, such as type/coding", typeNamed),
).action(
  reporting<ContributeFlags & { from: string }, [string | undefined]>(async (flags, name) => {
    const manifest = await loadAndRecover(flags);
    const ontology = soleOntology(manifest, name);
    const { planPromotion } = await import("../../operations/contribute/promote.js");
    const operation = contributeOperation("ontology promote", manifest, flags, (options) =>
      planPromotion(manifest, ontology, flags.from, options),
    );
    return converge({ ...operation, previews: true }, flags);
  }),
);

/** Adds the branch and the pull request's URL. The run has ended, so if gh fails only the URL is missing. */
async function withPullRequest(
  report: Report,
  { branch, route, next }: Partial<SourceContribution> = {},
): Promise<Report> {
  const { findPullRequest } = await import("../../git/github.js");
  const found = route && (await findPullRequest(route).catch(() => undefined));
  const pullRequest = found?.state === "OPEN" ? found.url : undefined;
  return {
    ...report,
    data: { ...(report.data as object), branch, pullRequest, next },
    text: report.text && pullRequest ? `${report.text}\nPull request: ${printable(pullRequest)}` : report.text,
  };
}

export const ontologyContributeCommand = withContributeFlags(
  command(
    "contribute [name]",
    "Push a layer's own changes to a branch cut from the source, and open a pull request.",
    "wopal ontology contribute --space work --include skills/review",
    "wopal ontology contribute --type coding --message 'Add a review skill'",
    "wopal ontology contribute team --type common --include 'rules/*.md'",
  )
    .option("--type <type>", "the type; common is main (default: the space's)", typeNamed)
    .option(
      "--space <name>",
      "first move this space's commits into the type (default without --type: the one you are in)",
    ),
).action(
  reporting<ContributeFlags & SpaceFlag & { type?: string }, [string | undefined]>(async (flags, name) => {
    const manifest = await loadAndRecover(flags);
    const { planSourceContribution } = await import("../../operations/contribute/to-source.js");
    let contribution: SourceContribution | undefined;
    const operation = contributeOperation("ontology contribute", manifest, flags, async (options) => {
      contribution = await planSourceContribution(
        manifest,
        { ontology: name, type: flags.type, space: flags.space },
        options,
      );
      return contribution;
    });
    const report = await converge({ ...operation, previews: true }, flags);
    return withPullRequest(report, contribution);
  }),
);

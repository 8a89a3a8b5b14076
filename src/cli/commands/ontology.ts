import { printable, shellWord } from "../../common/text.js";
import { displayPath, realPath, repositoryOf } from "../../host/paths.js";
import { findHome } from "../../manifest/find.js";
import { loadManifest } from "../../manifest/load.js";
import type { Manifest } from "../../manifest/model.js";
import { nameLike } from "../../manifest/names.js";
import { chosenOntologies } from "../../manifest/select.js";
import { commitAdvice } from "../../operations/commit-advice.js";
import { ontologyStatuses } from "../../operations/status.js";
import { makePlan } from "../../planner/plan.js";
import { LOCK_CHANGE } from "../../resources/ids.js";
import { installedText, ontologyStatusText } from "../../ui/ontology.js";
import { list } from "../../ui/report.js";
import { driftLine } from "../../ui/status.js";
import { whileWorking } from "../../ui/terminal.js";
import { command, commandGroup, reporting, withLocalFlag } from "../command.js";
import { type ConsentFlags, converge, declareAndApply, reconciling, withConsentFlags } from "../converge.js";
import { loadAndRecover } from "../recovery.js";
import { ontologyContributeCommand, ontologyPromoteCommand } from "./contribute.js";
import { ontologyRedirects } from "./ontology-redirects.js";
import { ontologyReleaseCommand, ontologyValidateCommand } from "./publishing.js";
import { ontologyResolveCommand } from "./resolve.js";

function firstSpaceAdvice({ spaces, ontologies }: Manifest, ontology: string): string {
  const taken = spaces.map(({ name }) => name);
  return `wopal space init ${nameLike("work", "", taken)}${ontologies.length > 1 ? ` --ontology ${shellWord(ontology)}` : ""}`;
}

const ontologyInstallCommand = withConsentFlags(
  command(
    "install <source>",
    "Declare an ontology in the manifest, and install it. SOURCE is owner/repo, a git URL, a path or builtin:starter.",
    "wopal ontology install acme/ontology",
    "wopal ontology install ../drafts --name mine",
  ).option("--name <name>", "its name (default: the repository's)"),
).action(
  reporting<ConsentFlags & { name?: string }, [string]>(async (flags, source) => {
    const { declareOntology } = await import("../../operations/declare/ontology.js");
    return declareAndApply(
      {
        command: "ontology install",
        declare: (draft) => declareOntology(draft, source, flags.name),
        request: (manifest, name) => ({
          scope: { spaces: [] },
          ontologies: chosenOntologies(manifest, name).map((ontology) => ontology.name),
        }),
        next: (manifest, name) => () => firstSpaceAdvice(manifest, name),
      },
      flags,
    );
  }),
);

const ontologyCreateCommand = command(
  "create <folder>",
  "Make a repository from the starter, ready to publish.",
  "wopal ontology create ~/ontology",
).action(
  reporting<object, [string]>(async (_, folder) => {
    const path = realPath(folder);
    const branches = await (await import("../../operations/ontologies.js")).createOntology(path);
    const outer = repositoryOf(path);
    const lines = [
      `Made ${displayPath(path)}, with the branches ${branches.join(", ")}.`,
      ...(outer ? [`It lies in the repository ${displayPath(outer)}, whose commits will not carry its files.`] : []),
      `Use it:      set an ontology's \`source\` to ${displayPath(path)} in the manifest, and run \`wopal apply\``,
      `Or add it:   wopal ontology install ${shellWord(path)}`,
      `Publish it:  git -C ${shellWord(path)} push --all <address of a new repository>`,
      "On GitHub, its workflow validates every change once you set the repository variable WOPAL_SOURCE.",
    ];
    return { data: { path, branches }, text: lines.map(printable).join("\n") };
  }),
);

const ontologyListCommand = command(
  "list",
  "List the home's ontologies, with their types and spaces.",
  "wopal ontology list --json",
).action(
  reporting(async (flags) => {
    const ontologies = await (await import("../../operations/ontologies.js")).installedOntologies(
      await findHome(flags),
    );
    return {
      data: list(ontologies),
      text: ontologies.map(installedText).join("\n\n") || "No ontology yet. `wopal ontology install SOURCE` adds one.",
    };
  }),
);

const ontologyStatusCommand = command(
  "status [name]",
  "Draw each layer from the source to the spaces: pins, updates, own changes.",
  "wopal ontology status team",
)
  .option("--offline", "do not ask the source for updates")
  .action(
    reporting<{ offline?: boolean }, [string | undefined]>(async (flags, name) => {
      const manifest = await loadManifest(flags);
      const names = chosenOntologies(manifest, name).map((ontology) => ontology.name);
      const planned = await whileWorking("Looking", makePlan(manifest, { scope: {} }));
      const statuses = await whileWorking("Asking the source", ontologyStatuses(planned, names, flags));
      const trees =
        statuses.map(ontologyStatusText).join("\n\n") || "The manifest declares no ontology for this machine.";
      return { data: list(statuses), text: `${trees}\n\n${driftLine(planned.plan)}` };
    }),
  );

interface UpdateFlags extends ConsentFlags {
  detailedExitcode?: boolean;
}

const ontologyUpdateCommand = withConsentFlags(
  command(
    "update [name]",
    "Move the pins to the newest commits that the manifest allows, and update every type and space.",
    "wopal ontology update",
    "wopal ontology update team --detailed-exitcode",
  ),
)
  .option("--detailed-exitcode", "exit with 2 when a pin moves")
  .action(
    reporting<UpdateFlags, [string | undefined]>(async (flags, name) => {
      const manifest = await loadAndRecover(flags);
      const update = chosenOntologies(manifest, name).map((ontology) => ontology.name);
      let movesPins = false;
      let advice: string | undefined;
      const operation = reconciling(
        "ontology update",
        manifest,
        { scope: {}, update },
        {
          check: async (plan) => {
            movesPins = plan.changes.some(({ id }) => id === LOCK_CHANGE);
            if (movesPins) advice = await commitAdvice([manifest.lockPath], "Update the ontology");
          },
        },
      );
      const idle = `${name === undefined ? "every ontology" : printable(name)} is as new as the manifest allows`;
      const report = await converge({ ...operation, idle, next: () => advice, previews: true }, flags);
      return { ...report, exitCode: flags.detailedExitcode && movesPins ? 2 : 0 };
    }),
  );

export const ontologyCommands = commandGroup(
  "ontology",
  "Install, update, inspect and contribute to ontologies.",
  "wopal ontology update",
  [
    withLocalFlag(ontologyInstallCommand),
    ontologyCreateCommand,
    ontologyValidateCommand,
    ontologyReleaseCommand,
    ontologyListCommand,
    ontologyStatusCommand,
    ontologyUpdateCommand,
    ontologyResolveCommand,
    ontologyPromoteCommand,
    ontologyContributeCommand,
  ],
);
for (const redirect of ontologyRedirects) ontologyCommands.addCommand(redirect, { hidden: true });

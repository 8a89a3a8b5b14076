import { Command } from "commander";
import { version } from "../../package.json";
import { applyCommand } from "./apply.js";
import { checkCommand } from "./check.js";
import { command } from "./command.js";
import { completeCommand, completionCommand } from "./completion.js";
import { historyCommand } from "./history.js";
import { importCommand } from "./import.js";
import { initCommand } from "./init.js";
import { ontologyContributeCommand } from "./ontology-contribute.js";
import { ontologyCreateCommand } from "./ontology-create.js";
import { ontologyInstallCommand } from "./ontology-install.js";
import { ontologyListCommand } from "./ontology-list.js";
import { ontologyPromoteCommand } from "./ontology-promote.js";
import { ontologyResolveCommand } from "./ontology-resolve.js";
import { ontologyStatusCommand } from "./ontology-status.js";
import { ontologyUpdateCommand } from "./ontology-update.js";
import { planCommand } from "./plan.js";
import { runJobCommand } from "./run-job.js";
import { skillsDownloadCommand } from "./skills-download.js";
import { skillsFindCommand } from "./skills-find.js";
import { skillsInstallCommand } from "./skills-install.js";
import { skillsListCommand } from "./skills-list.js";
import { skillsRemoveCommand } from "./skills-remove.js";
import { skillsScanCommand } from "./skills-scan.js";
import { skillsUpdateCommand } from "./skills-update.js";
import { spaceCaptureCommand } from "./space-capture.js";
import { spaceContributeCommand } from "./space-contribute.js";
import { spaceInitCommand } from "./space-init.js";
import { spaceListCommand } from "./space-list.js";
import { spaceResolveCommand } from "./space-resolve.js";
import { spaceScanCommand } from "./space-scan.js";
import { spaceStatusCommand } from "./space-status.js";
import { spaceUpdateCommand } from "./space-update.js";
import { startCommand } from "./start.js";
import { statusCommand } from "./status.js";
import { undoCommand } from "./undo.js";
import { validateCommand } from "./validate.js";

function group(name: string, description: string, example: string, members: Command[]): Command {
  return members.reduce((parent, member) => parent.addCommand(member), command(name, description, example));
}

export function createProgram(): Command {
  const program = new Command("wopal")
    .description("Declare AI-agent workspaces in a manifest, and keep this machine equal to it.")
    .version(version)
    .option("--config <file>", "the manifest (default: $WOPAL_CONFIG, else the nearest one)")
    .option("--home <folder>", "the home (default: $WOPAL_HOME, else the manifest's, else ~/.wopal)")
    .option("--profile <name>", "the profile that `when` matches (default: $WOPAL_PROFILE, else the last applied)")
    .option("--json", "print one JSON document")
    .option("--debug", "show the stack trace of a failure")
    .addHelpText("after", "\nExample:\n  wopal init && wopal apply");

  const commands: Command[] = [
    initCommand,
    importCommand,
    validateCommand,
    planCommand,
    applyCommand,
    checkCommand,
    statusCommand,
    historyCommand,
    undoCommand,
    startCommand,
    runJobCommand,
    group("space", "Work with one space.", "wopal space list", [
      spaceInitCommand,
      spaceListCommand,
      spaceStatusCommand,
      spaceUpdateCommand,
      spaceResolveCommand,
      spaceContributeCommand,
      spaceCaptureCommand,
      spaceScanCommand,
    ]),
    group("ontology", "Follow, inspect and give back to ontologies.", "wopal ontology update", [
      ontologyInstallCommand,
      ontologyCreateCommand,
      ontologyListCommand,
      ontologyStatusCommand,
      ontologyUpdateCommand,
      ontologyResolveCommand,
      ontologyPromoteCommand,
      ontologyContributeCommand,
    ]),
    group("skills", "Find, scan and install skills from others.", "wopal skills scan ./pdf", [
      skillsFindCommand,
      skillsDownloadCommand,
      skillsScanCommand,
      skillsInstallCommand,
      skillsListCommand,
      skillsUpdateCommand,
      skillsRemoveCommand,
    ]),
    completionCommand,
  ];
  for (const member of commands) program.addCommand(member);
  return program.addCommand(completeCommand, { hidden: true });
}

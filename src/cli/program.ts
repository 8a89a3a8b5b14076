import { Command } from "commander";
import { version } from "../../package.json";
import { command } from "./command.js";
import { applyCommand, planCommand } from "./commands/apply.js";
import { checkCommand, runJobCommand, statusCommand } from "./commands/check.js";
import { completeCommand, completionCommand } from "./commands/completion.js";
import {
  ontologyContributeCommand,
  ontologyPromoteCommand,
  spaceCaptureCommand,
  spaceContributeCommand,
} from "./commands/contribute.js";
import {
  ontologyCreateCommand,
  ontologyInstallCommand,
  ontologyListCommand,
  ontologyResolveCommand,
  ontologyStatusCommand,
  ontologyUpdateCommand,
} from "./commands/ontology.js";
import { importCommand, initCommand, validateCommand } from "./commands/setup.js";
import {
  skillsDownloadCommand,
  skillsFindCommand,
  skillsInstallCommand,
  skillsListCommand,
  skillsRemoveCommand,
  skillsScanCommand,
  skillsUpdateCommand,
} from "./commands/skills.js";
import {
  spaceInitCommand,
  spaceListCommand,
  spaceResolveCommand,
  spaceScanCommand,
  spaceStatusCommand,
  spaceUpdateCommand,
} from "./commands/space.js";
import { startCommand } from "./commands/start.js";
import { historyCommand, undoCommand } from "./commands/undo.js";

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

import { Command } from "commander";
import { version } from "../../package.json";
import { applyCommand, planCommand } from "./commands/apply.js";
import { checkCommand, runJobCommand, statusCommand } from "./commands/check.js";
import { completeCommand, completionCommand } from "./commands/completion.js";
import { embeddingsCommands } from "./commands/embeddings.js";
import { mcpCommand } from "./commands/mcp.js";
import { ontologyCommands } from "./commands/ontology.js";
import { importCommand, initCommand, validateCommand } from "./commands/setup.js";
import { skillsCommands } from "./commands/skills.js";
import { spaceCommands } from "./commands/space.js";
import { startCommand } from "./commands/start.js";
import { syncCommand } from "./commands/sync.js";
import { historyCommand, undoCommand } from "./commands/undo.js";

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
    syncCommand,
    historyCommand,
    undoCommand,
    startCommand,
    mcpCommand,
    runJobCommand,
    spaceCommands,
    ontologyCommands,
    skillsCommands,
    embeddingsCommands,
    completionCommand,
  ];
  for (const member of commands) program.addCommand(member);
  return program.addCommand(completeCommand, { hidden: true });
}

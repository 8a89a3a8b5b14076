import { type Command, CommanderError } from "commander";
import { WopalError } from "../common/errors.js";
import { printFailure } from "../ui/report.js";
import { capabilityOf } from "./command.js";
import { createProgram } from "./program.js";

// Output can fail, on a full disk or a closed pipe. The command still finishes, so that no change is left half made.
let hasOutputFailed = false;
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (hasOutputFailed) return;
    hasOutputFailed = true;
    process.stderr.write(`wopal: could not write its output: ${error.message}\n`);
    process.once("exit", () => {
      process.exitCode = 1;
    });
  });
}

// V8 lets a heap grow to four times what is in use, and a large process is slow to start git. A short run ends first.
const LONG_RUN_MILLISECONDS = 500;
setTimeout(
  () => process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=25"),
  LONG_RUN_MILLISECONDS,
).unref();

const program = createProgram();
let chosen: Command = program;

function configure(subject: Command): void {
  subject
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .hook("preSubcommand", (_, subcommand) => {
      chosen = subcommand;
    });
  subject.commands.forEach(configure);
}

function reportUsage(error: unknown): void {
  if (!(error instanceof CommanderError)) throw error;
  const json = process.argv.includes("--json");
  const askedForNothing = error.code === "commander.help";
  if (error.exitCode === 0 || (askedForNothing && !json)) {
    process.exitCode = error.exitCode;
  } else {
    const words = chosen === program ? "" : `${capabilityOf(chosen).replaceAll(".", " ")} `;
    const cause = askedForNothing ? "a command is missing" : error.message.replace(/^error: /, "").replace("\n", " ");
    const failure = new WopalError("USAGE", { cause, next: `See \`wopal ${words}--help\`.` });
    process.exitCode = printFailure(capabilityOf(chosen), failure, { json });
  }
}

configure(program);
program.parseAsync().catch(reportUsage);

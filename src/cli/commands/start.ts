import { InvalidArgumentError, Option } from "commander";
import { WopalError } from "../../common/errors.js";
import { printable, shellWord } from "../../common/text.js";
import type { EngineName } from "../../engine/find.js";
import { ENGINES } from "../../engine/find.js";
import { findHome } from "../../manifest/find.js";
import { paint } from "../../ui/style.js";
import { confirm, isInteractive } from "../../ui/terminal.js";
import { command, reporting } from "../command.js";

interface StartFlags {
  engine?: EngineName;
  tui?: boolean;
  port?: number;
}

function portNumber(text: string): number {
  const port = Number(text);
  if (/^\d+$/.test(text) && port >= 1 && port <= 65_535) return port;
  throw new InvalidArgumentError("A port is a number from 1 to 65535.");
}

/** Commander drops the `--` that separates the space's name from the engine's arguments. */
function splitOperands(operands: string[], { port }: StartFlags): { space?: string; args: string[] } {
  const dashes = process.argv.indexOf("--");
  const args = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  const [space, ...stray] = operands.slice(0, operands.length - args.length);
  if (stray.length > 0) {
    const next = `Put the engine's arguments after two dashes: -- ${stray.map(shellWord).join(" ")}`;
    throw new WopalError("USAGE", { cause: "only one space can be started", next });
  }
  if (port !== undefined && args.length > 0) {
    const next = "Leave it out, or put it after the two dashes to give it to the engine.";
    throw new WopalError("USAGE", { cause: "--port is for the web interface, which arguments replace", next });
  }
  return { space, args };
}

export const startCommand = command(
  "start [space] [args...]",
  "Run the engine in a space: its web interface, its terminal one, or the arguments after `--`.",
  "wopal start work",
  "wopal start --engine claude",
  'wopal start work -- run "Sum up projects/api"',
)
  .usage("[options] [space] [-- args...]")
  .addOption(new Option("--engine <agent>", "the agent to run (default: ellamaka, else opencode)").choices(ENGINES))
  .option("--tui", "use the terminal interface")
  .addOption(new Option("--port <number>", "the port of the web interface").argParser(portNumber).conflicts("tui"))
  .action(
    reporting<StartFlags, [string | undefined, string[]]>(async (flags, first, rest) => {
      const { space: name, args } = splitOperands(first === undefined ? [] : [first, ...rest], flags);
      const { prepareStart, startEngine } = await import("../../operations/start.js");
      const { showInstall } = await import("../../ui/install.js");
      const launch = await prepareStart(
        await findHome(flags),
        { space: name, engine: flags.engine },
        {
          ask: isInteractive() && !flags.json ? confirm : undefined,
          tell: (text) => process.stderr.write(`${printable(text)}\n`),
          showInstall,
        },
      );
      const result = await startEngine(launch, args, flags);
      const data = { space: launch.space, engine: launch.engine.name };
      if (typeof result === "number") return { data: { ...data, exitCode: result }, exitCode: result };
      const lines = [
        `${paint("bold", printable(data.space))} is running on ${data.engine}. Ctrl-C stops it.`,
        `  address   ${paint("cyan", result.url)}`,
        `  user      ${printable(result.username)}`,
        `  password  ${printable(result.password)}`,
      ];
      return { data: { ...data, ...result }, text: lines.join("\n") };
    }),
  );

import { Command } from "commander";
import { WopalError } from "../common/errors.js";
import { allowGitPrompts } from "../git/run.js";
import type { Report } from "../ui/report.js";
import { printFailure, printReport } from "../ui/report.js";
import { isInteractive } from "../ui/terminal.js";
import { recoverPull } from "./recovery.js";

/** The flags that every command takes. */
export interface GlobalFlags {
  config?: string;
  home?: string;
  profile?: string;
  json?: boolean;
  debug?: boolean;
}

export function command(usage: string, description: string, ...examples: string[]): Command {
  const [name, ...args] = usage.split(" ");
  const created = new Command(name).description(description);
  if (args.length > 0) created.arguments(args.join(" "));
  return created.addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n  ${examples.join("\n  ")}`);
}

export function commandGroup(name: string, description: string, example: string, members: Command[]): Command {
  return members.reduce((parent, member) => parent.addCommand(member), command(name, description, example));
}

/** For a flag that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** `space.list` for `wopal space list`: the `capability` of the JSON envelope. */
export function capabilityOf(subject: Command): string {
  return subject.parent?.parent ? `${capabilityOf(subject.parent)}.${subject.name()}` : subject.name();
}

/** Wraps a command's work: it gets the flags and the arguments, and its report or failure is printed. */
export function reporting<Flags, Args extends unknown[] = []>(
  work: (flags: Flags & GlobalFlags, ...args: Args) => Promise<Report>,
): (this: Command) => Promise<void> {
  return async function () {
    const flags = this.optsWithGlobals() as Flags & GlobalFlags;
    if (isInteractive()) allowGitPrompts();
    try {
      const takesConsent = this.options.some(({ long }) => long === "--yes");
      await recoverPull(capabilityOf(this), flags, takesConsent);
      process.exitCode = printReport(capabilityOf(this), await work(flags, ...(this.processedArgs as Args)), flags);
    } catch (error) {
      process.exitCode = printFailure(capabilityOf(this), error, flags);
    }
  };
}

export interface SpaceFlag {
  space?: string;
}

/** Adds `--space` to a command that works on one space. */
export function withSpaceFlag(subject: Command): Command {
  return subject.option("--space <name>", "the space (default: the one that holds the working directory)");
}

/** Adds `--local` to a command that edits the manifest. */
export function withLocalFlag(subject: Command): Command {
  return subject.option(
    "--local",
    "edit your own wopal.local file, and leave the shared manifest and lock as they are",
  );
}

export function refuseSarifWithJson({ sarif, json }: GlobalFlags & { sarif?: boolean }): void {
  if (sarif && json)
    throw new WopalError("USAGE", { cause: "--sarif cannot be used with --json", next: "Leave one of them out." });
}

import type { Capability } from "../capabilities/load.js";
import { lacking, lost, ofKind, type Part } from "./output.js";
import { type Command, isPositional, promptOf, readCommand } from "./read/command.js";
import { skillName } from "./skills.js";
import type { Loss, TargetInput } from "./target.js";
import { slug } from "./text.js";

/** `wopal/memo`, for a target that has commands in folders. */
export function commandPath({ segments }: Command): string {
  return segments.map(slug).join("/");
}

/** `wopal-memo`, for a target that has commands as skills. */
export function commandSkillName({ segments }: Command): string {
  return slug(segments.join("-"));
}

/** What the front matter asks for and the target does not get. */
export function droppedKeyLosses(title: string, capability: Capability, kept: string[] = []): Loss[] {
  const isDropped = (key: string): boolean => key in capability.frontMatter && !kept.includes(key);
  const dropped = ["model", "agent", "mode", "subtask", "context", "tools", "hooks"].filter(isDropped);
  return lacking(
    capability,
    dropped.length > 0 && `${title} runs it like any other message, without its ${dropped.join(", ")}`,
    isDropped("allowed-tools") && "its allowed-tools are left out, since wopal never writes a rule that allows",
  );
}

/** The prompt for a target that has one placeholder, `all`, for all arguments together. */
export function withAllArguments(command: Command, all: string, quote?: (text: string) => string): string {
  const prompt = promptOf(command, (argument) => (argument === "all" ? all : `<argument ${argument}>`), quote);
  return isPositional(command) ? `${prompt.trimEnd()}\n\nThe arguments, in order: ${all}\n` : prompt;
}

/** The prompt for Claude Code and Copilot, which count arguments from `$0`. */
export function withNumberedArguments(command: Command): string {
  return promptOf(command, (argument) => (argument === "all" ? "$ARGUMENTS" : `$${argument - 1}`));
}

export function lastArgumentLoss(title: string, capability: Capability): Loss[] {
  const command = readCommand(capability);
  const losesRest = command.lastTakesRest && isPositional(command);
  return lacking(capability, losesRest && `${title} gives its last argument one word, so quote a longer one`);
}

export function shellOutputLoss(title: string, capability: Capability): Loss[] {
  const reason = `${title} does not put the output of its !\`command\` into the prompt`;
  return lacking(capability, readCommand(capability).runsShell && reason);
}

/** The losses of a target that has no numbered arguments and runs no command for a prompt. */
export function plainPromptLosses(title: string, capability: Capability): Loss[] {
  const reason = `${title} has no numbered arguments, so the model is left to tell them apart`;
  return [
    ...droppedKeyLosses(title, capability),
    ...lacking(capability, isPositional(readCommand(capability)) && reason),
    ...shellOutputLoss(title, capability),
  ];
}

/** Converts the commands for a target where they are skills, and so cannot have the name of one. */
export function commandsAsSkills(input: TargetInput, convert: (command: Capability) => Part, separator = "-"): Part[] {
  const taken = new Set(ofKind(input, "skill").map(skillName));
  return ofKind(input, "command").map((command) => {
    const name = commandPath(readCommand(command)).replaceAll("/", separator);
    return taken.has(name) ? lost(command, `the skill ${name} has the same name here: rename one`) : convert(command);
  });
}

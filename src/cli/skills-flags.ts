import { type Command, Option } from "commander";
import { asking } from "./converge.js";

/** The ecosystem's skill commands spell consent `--force`. */
export function askingOrForced(subject: Command): Command {
  return asking(subject).addOption(
    new Option("--force", "the same as --yes; it never skips the scan").implies({ yes: true }),
  );
}

/** Gives a command that takes a reference what `ref` and `path` are to a declared skill. */
export function takingReference(subject: Command): Command {
  return subject
    .option("--ref <ref>", "a branch, tag or commit of the repository (default: its default branch)")
    .option("--path <folder>", "the skill's folder in the repository (default: found by name)");
}

import type { Command } from "commander";
import { type Problem, WopalError } from "../../common/errors.js";
import { shellWord } from "../../common/text.js";
import { MAIN } from "../../git/run.js";
import { command, reporting } from "../command.js";

interface Branches {
  from?: string;
  to?: string;
}

/** A command of WopalSpace's own CLI that its ontology's agents run. It takes any arguments, and fails with advice. */
function redirect(name: string, advise: (flags: Branches) => Problem): Command {
  return command(name, "Say what to run in place of this WopalSpace command.", `wopal ontology ${name}`)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(
      reporting<Branches>(async (flags) => {
        throw new WopalError("USAGE", { place: `ontology ${name}`, ...advise(flags) });
      }),
    );
}

function applyAdvice({ from = "", to = "" }: Branches): string {
  const promote = (type: string): string => `\`wopal ontology promote --from ${shellWord(type)}\``;
  const down = "`wopal apply` merges main into every type, and each type into its spaces.";
  if (from.startsWith("space/") && to.startsWith("type/"))
    return `In the space on the branch ${from}, run \`wopal space contribute\`. It moves the space's commits into its own type.`;
  if (from.startsWith("type/") && to === MAIN) return `Run ${promote(from)}.`;
  if (from === MAIN || (from.startsWith("type/") && to.startsWith("space/"))) return down;
  return `${down} \`wopal space contribute\` moves a space's commits into its type, and ${promote("type/TYPE")} a type's into main.`;
}

export const ontologyRedirects: Command[] = [
  redirect("reconcile", () => ({
    cause:
      "wopal has no such step, and changed nothing. An update keeps the files that a published type has and main lacks",
    next: "Run `wopal ontology update`. If it reports a conflict, run `wopal ontology resolve`.",
  })),
  redirect("apply", (flags) => ({
    cause: "wopal has a separate command for each direction, and changed nothing",
    next: applyAdvice(flags),
  }))
    .option("--from <branch>", "the branch that has the change")
    .option("--to <branch>", "the branch that is to get it"),
];

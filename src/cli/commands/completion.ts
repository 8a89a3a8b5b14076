import { Argument, Command } from "commander";
import { command, reporting } from "../command.js";
import { SCRIPTS, type Shell } from "../completion/scripts.js";

export const completionCommand = command(
  "completion",
  "Print the script that makes a shell complete wopal's commands, flags and names.",
  'eval "$(wopal completion bash)"      # in ~/.bashrc',
  'eval "$(wopal completion zsh)"       # in ~/.zshrc, after compinit',
  "wopal completion fish > ~/.config/fish/completions/wopal.fish",
)
  .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
  .action(
    reporting<object, [Shell]>(async (_, shell) => ({ data: { shell, script: SCRIPTS[shell] }, text: SCRIPTS[shell] })),
  );

/** What the scripts call, with the words up to the cursor. They only print its output, so they need no update with wopal. */
export const completeCommand = new Command("__complete")
  .argument("[words...]")
  .action(async (words: string[], _: object, self: Command) => {
    const { complete } = await import("../completion/complete.js");
    process.stdout.write(await complete(self.parent as Command, words));
  });

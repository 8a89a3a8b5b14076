import type { Command } from "commander";
import { WopalError } from "../../common/errors.js";
import { readEnvironment } from "../../engine/settings.js";
import { selectSpace } from "../../home/registry.js";
import { exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { findHome } from "../../manifest/find.js";
import { givenManifest, presumedHome } from "../../manifest/flags.js";
import { printFailure } from "../../ui/report.js";
import { command, type GlobalFlags, type SpaceFlag, withSpaceFlag } from "../command.js";

type McpFlags = GlobalFlags & SpaceFlag & { hook?: boolean };

async function serve(flags: McpFlags): Promise<void> {
  // An agent starts this in any repository, and a manifest can be code. Only one that is named may say where the home is.
  const home = givenManifest(flags) ? await findHome(flags) : presumedHome(flags);
  const space = selectSpace(home, flags.space);
  if (!exists(space.path)) {
    const cause = `the folder of the space "${space.name}" is missing`;
    throw new WopalError("SPACE_NOT_FOUND", { place: displayPath(space.path), cause, next: "Run `wopal apply`." });
  }
  const options = {
    home,
    root: space.path,
    env: readEnvironment(home, space.path),
    refreshContext: async () => (await import("../../operations/refresh-context.js")).refreshContext(home, space),
  };
  const { answerHook, serveMemory } = await import("../../memory/server.js");
  if (!flags.hook) return serveMemory(options);
  const answer = await answerHook(options);
  if (!answer) {
    const cause = "it is not JSON with a prompt";
    throw new WopalError("USAGE", { place: "standard input", cause, next: "Only an agent's hook needs --hook." });
  }
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}

export const mcpCommand = withSpaceFlag(
  command("mcp", "Serve a space's memory to an agent, as an MCP server on stdio.", "wopal mcp --space work"),
)
  .option("--hook", "answer one call of an agent's hook for a message with what is recalled, and exit")
  // Standard output belongs to the protocol, so there is no report.
  .action(async function (this: Command) {
    const flags = this.optsWithGlobals<McpFlags>();
    await serve(flags).catch((error) => {
      printFailure("mcp", error, flags);
      // To an agent, a hook's exit code 2 means that the user's message must be dropped.
      process.exitCode = 1;
    });
  });

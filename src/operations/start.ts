import { messageOf, WopalError } from "../common/errors.js";
import { loadsSpace } from "../engine/find.js";
import type { Launch, LaunchChoices, Prompts } from "../engine/launch.js";
import { prepareLaunch } from "../engine/launch.js";
import { prepareServer, type WebInterface, waitForServer } from "../engine/web.js";
import { openInBrowser } from "../host/loopback.js";
import { runInForeground } from "../host/programs.js";
import { refreshContext } from "./refresh-context.js";
import { appliedTargets } from "./targets.js";

/** Prepares a space for its engine, and refreshes the context in its targets' files. */
export async function prepareStart(home: string, choices: LaunchChoices, prompts: Prompts): Promise<Launch> {
  const launch = await prepareLaunch(home, choices, prompts);
  const { engine, space, root } = launch;
  if (!loadsSpace(engine.name) && !appliedTargets(home, root).some((name) => name === engine.name))
    prompts.tell(
      `No files were written for ${engine.name} in space ${space}. If it is not among the manifest's \`targets\`, add it and apply.`,
    );
  // Stale context is no reason to keep an engine from starting.
  await refreshContext(home, { name: space, path: root }).catch((error) =>
    prompts.tell(`The context was not refreshed: ${messageOf(error)}`),
  );
  return launch;
}

/**
 * Runs the engine. Gives its exit code once it has ended, or its web interface as soon as that answers: wopal then
 * lives as long as the server, and takes its exit code.
 */
export async function startEngine(
  launch: Launch,
  args: string[],
  { tui, port, json }: { tui?: boolean; port?: number; json?: boolean },
): Promise<number | WebInterface> {
  const { engine, cwd, env } = launch;
  if (port !== undefined && !loadsSpace(engine.name))
    throw new WopalError("USAGE", {
      place: "--port",
      cause: `${engine.name} has no web interface`,
      next: "Leave it out.",
    });
  if (tui || args.length > 0 || !loadsSpace(engine.name))
    return runInForeground(engine.path, args, { cwd, env, outputAside: json });

  const server = await prepareServer(launch, port);
  const ended = runInForeground(engine.path, server.args, { cwd, env: server.env, outputAside: true });
  if (!(await waitForServer(server.web, ended))) return ended;
  // ellamaka opens the browser itself.
  if (engine.name === "opencode" && !json) await openInBrowser(server.web.url);
  // Printing the report sets an exit code too, so the engine's is set last.
  ended.then((exitCode) => process.once("beforeExit", () => process.exit(exitCode)));
  return server.web;
}

import type { Launch } from "../engine/launch.js";
import { prepareServer, type WebInterface, waitForServer } from "../engine/web.js";
import { openInBrowser } from "../host/loopback.js";
import { runInForeground } from "../host/programs.js";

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
  if (tui || args.length > 0) return runInForeground(engine.path, args, { cwd, env, outputAside: json });

  const server = await prepareServer(launch, port);
  const ended = runInForeground(engine.path, server.args, { cwd, env: server.env, outputAside: true });
  if (!(await waitForServer(server.web, ended))) return ended;
  // ellamaka opens the browser itself.
  if (engine.name === "opencode" && !json) await openInBrowser(server.web.url);
  // Printing the report sets an exit code too, so the engine's is set last.
  ended.then((exitCode) => process.once("beforeExit", () => process.exit(exitCode)));
  return server.web;
}

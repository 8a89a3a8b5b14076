import { printable } from "../common/text.js";
import { type Launch, prepareLaunch } from "../engine/launch.js";
import { prepareServer, type WebInterface, waitForServer } from "../engine/web.js";
import { openInBrowser } from "../host/loopback.js";
import { runInForeground } from "../host/programs.js";
import { findHome } from "../manifest/find.js";
import type { Report } from "../ui/report.js";
import { paint } from "../ui/style.js";
import { confirm, isInteractive } from "../ui/terminal.js";
import type { GlobalFlags } from "./command.js";

type Flags = GlobalFlags & { tui?: boolean; port?: number };

function servingText({ space, engine }: Launch, { url, username, password }: WebInterface): string {
  return [
    `${paint("bold", printable(space))} is running on ${engine.name}. Ctrl-C stops it.`,
    `  address   ${paint("cyan", url)}`,
    `  user      ${printable(username)}`,
    `  password  ${printable(password)}`,
  ].join("\n");
}

function endReport({ space, engine }: Launch, exitCode: number): Report {
  return { data: { space, engine: engine.name, exitCode }, exitCode };
}

/** Reports as soon as the server answers. wopal then lives as long as the server, and takes its exit code. */
async function serve(launch: Launch, { port, json }: Flags): Promise<Report> {
  const { engine, space, cwd } = launch;
  const { args, env, web } = await prepareServer(launch, port);
  const ended = runInForeground(engine.path, args, { cwd, env, outputAside: true });
  if (!(await waitForServer(web, ended))) return endReport(launch, await ended);
  // ellamaka opens the browser itself.
  if (engine.name === "opencode" && !json) await openInBrowser(web.url);
  // Printing the report sets an exit code too, so the engine's is set last.
  ended.then((exitCode) => process.once("beforeExit", () => process.exit(exitCode)));
  return { data: { space, engine: engine.name, ...web }, text: servingText(launch, web) };
}

export async function startEngine(name: string | undefined, args: string[], flags: Flags): Promise<Report> {
  const launch = await prepareLaunch(await findHome(flags), name, {
    ask: isInteractive() && !flags.json ? confirm : undefined,
    tell: (text) => process.stderr.write(`${printable(text)}\n`),
  });
  if (!flags.tui && args.length === 0) return serve(launch, flags);
  const { engine, cwd, env } = launch;
  return endReport(launch, await runInForeground(engine.path, args, { cwd, env, outputAside: flags.json }));
}

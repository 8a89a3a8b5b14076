import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { WopalError } from "../common/errors.js";
import { digestOf, readText, writeOwnFile } from "../host/files.js";
import { freePort, isAnswering, LOOPBACK } from "../host/loopback.js";
import type { Launch } from "./launch.js";
import { engineFolder } from "./settings.js";

export interface WebInterface {
  port: number;
  url: string;
  username: string;
  password: string;
}

interface ServerLaunch {
  args: string[];
  env: NodeJS.ProcessEnv;
  web: WebInterface;
}

/** A browser keeps its list of projects for each port, so each space prefers a port of its own. */
function defaultPort(root: string): number {
  return 20_000 + (Number.parseInt(digestOf(root).slice(0, 8), 16) % 10_000);
}

async function choosePort(root: string, asked?: number): Promise<number> {
  const port = await freePort(asked ?? defaultPort(root));
  if (asked === undefined || port === asked) return port;
  throw new WopalError("PORT_UNAVAILABLE", {
    place: `--port ${asked}`,
    cause: "that port is in use, or is not yours to take",
    next: "Choose another, or leave out --port.",
  });
}

/** Made once, so that the browser can remember it. */
function storedPassword(home: string, root: string): string {
  const file = join(engineFolder(home, root), "password");
  const stored = readText(file)?.trim();
  if (stored) return stored;
  const password = randomBytes(18).toString("base64url");
  writeOwnFile(file, `${password}\n`);
  return password;
}

/** How to run the engine as a server on loopback, behind a password, and how to reach it. */
export async function prepareServer(
  { engine, home, root, cwd, env }: Launch,
  askedPort?: number,
): Promise<ServerLaunch> {
  const port = await choosePort(root, askedPort);
  const username = env.OPENCODE_SERVER_USERNAME || engine.name;
  const password = env.OPENCODE_SERVER_PASSWORD || storedPassword(home, root);
  // Early releases of ellamaka read OpenCode's variables, and later ones their own.
  const login = ["OPENCODE", "ELLAMAKA"].flatMap((prefix) => [
    [`${prefix}_SERVER_USERNAME`, username],
    [`${prefix}_SERVER_PASSWORD`, password],
  ]);
  // `opencode web` is `serve` plus a browser, which it opens on a page that does not know the space.
  const [command, page] =
    engine.name === "opencode" ? ["serve", `${Buffer.from(cwd).toString("base64url")}/session`] : ["web", ""];
  return {
    args: [command, "--hostname", LOOPBACK, "--port", String(port)],
    env: { ...env, ...Object.fromEntries(login) },
    web: { port, url: `http://${LOOPBACK}:${port}/${page}`, username, password },
  };
}

/** Waits until the server answers. False if it ended first. */
export async function waitForServer({ port }: WebInterface, ended: Promise<unknown>): Promise<boolean> {
  const gone = ended.then(() => true);
  while (!(await Promise.race([gone, pause(100, false)]))) {
    if (await isAnswering(port)) return true;
  }
  return false;
}

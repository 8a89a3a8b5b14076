import { join } from "node:path";
import { exists } from "../files.js";
import { configHome } from "../paths.js";
import { findProgram } from "../programs.js";
import { type Installed, type Job, readParts, runScheduler, type Scheduler, writeParts } from "./job.js";

/** The first run comes soon after login, or a machine that restarts within each interval would never have one. */
const FIRST_RUN_MINUTES = 5;

function unitPaths(name: string): { service: string; timer: string } {
  const folder = join(configHome(), "systemd", "user");
  return { service: join(folder, `${name}.service`), timer: join(folder, `${name}.timer`) };
}

async function systemctl(...args: string[]): Promise<string> {
  return (await runScheduler("systemctl", ["--user", ...args])).stdout;
}

export function hasUnits(name: string): boolean {
  return Object.values(unitPaths(name)).some(exists);
}

export async function userManagerRuns(): Promise<boolean> {
  if (!findProgram("systemctl")) return false;
  // One failed unit of any kind makes it "degraded", with a failing exit code.
  const { stdout } = await runScheduler("systemctl", ["--user", "is-system-running"], { isAnswer: () => true });
  return ["initializing", "starting", "running", "degraded"].includes(stdout.trim());
}

function quoted(word: string): string {
  return `"${word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}

function commandLine(command: string[]): string {
  // systemd refuses a program whose path has a quote or backslash, and does not unescape `$` there; an argument may have them.
  const words = /["'\\$]/.test(command[0] ?? "") ? ["/bin/sh", "-c", 'exec "$0" "$@"', ...command] : command;
  return words.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ");
}

function render(_name: string, { command, environment, everyMinutes }: Job): Record<string, string> {
  const variables = Object.entries(environment).map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}\n`);
  return {
    service: `[Unit]
Description=wopal drift check

[Service]
Type=oneshot
${variables.join("")}ExecStart=${commandLine(command)}
`,
    timer: `[Unit]
Description=Schedule of the wopal drift check

[Timer]
OnActiveSec=${Math.min(everyMinutes, FIRST_RUN_MINUTES)}min
OnUnitActiveSec=${everyMinutes}min

[Install]
WantedBy=timers.target
`,
  };
}

async function read(name: string): Promise<Installed | undefined> {
  if (!hasUnits(name)) return undefined;
  const state = (await systemctl("show", "--property=ActiveState,UnitFileState", `${name}.timer`)).split("\n");
  const enabled = state.includes("ActiveState=active") && state.includes("UnitFileState=enabled");
  return { parts: readParts(unitPaths(name)), enabled };
}

/** Only the timer is ever stopped: the service may be the very process that is making this change. */
async function install(name: string, { parts, enabled }: Installed): Promise<void> {
  const paths = unitPaths(name);
  const timer = `${name}.timer`;
  if (!enabled && exists(paths.timer)) await systemctl("disable", "--now", timer);
  writeParts(paths, parts);
  await systemctl("daemon-reload");
  if (!enabled) return;
  await systemctl("enable", timer);
  await systemctl("restart", timer);
}

async function remove(name: string): Promise<void> {
  if (hasUnits(name)) await install(name, { parts: {}, enabled: false });
}

export const systemd: Scheduler = {
  program: "systemctl",
  interval: (everyMinutes) => everyMinutes,
  render,
  read,
  install,
  remove,
};

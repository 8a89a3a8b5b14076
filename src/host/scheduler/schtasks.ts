import { writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { inScratchFolder } from "../disk.js";
import { type Installed, type Job, readParts, runScheduler, type Scheduler, writeParts } from "./job.js";

// A task cannot set variables, expands any `%NAME%` in its command, and is printed in the console's code page.
// So it holds only ASCII, and starts a batch file, the launcher, that holds the job.

const LONGEST_MINUTES = 31 * 24 * 60;

function launcherPath(name: string): { launcher: string } {
  return { launcher: join(process.env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "wopal", `${name}.cmd`) };
}

/** A doubled quote is a literal one to the program, and keeps cmd inside the quotes. Backslashes before one are doubled. */
function quoted(word: string): string {
  return `"${word.replace(/(\\*)("|$)/g, "$1$1$2$2")}"`;
}

function launcher({ command, environment }: Job): string {
  const lines = [
    "@echo off",
    "setlocal DisableDelayedExpansion",
    "chcp 65001 >nul",
    ...Object.entries(environment).map(([key, value]) => `set ${key}=${value.replace(/[\^&|<>()"]/g, "^$&")}`),
    // cmd reads on in the file after each line, and the job may have rewritten it by then.
    `${command.map(quoted).join(" ")} & exit`,
  ];
  return lines.map((line) => `${line.replaceAll("%", "%%")}\r\n`).join("");
}

function task(everyMinutes: number, action: string): string {
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2020-01-01T12:00:00</StartBoundary>
      <Repetition><Interval>PT${everyMinutes}M</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions><Exec>${action}</Exec></Actions>
</Task>
`;
}

function render(name: string, job: Job): Record<string, string> {
  const action = `<Command>"%LOCALAPPDATA%\\wopal\\${name}.cmd"</Command>`;
  return { task: task(job.everyMinutes, action), launcher: launcher(job) };
}

/** Windows rewrites a task's XML, so its interval and action are extracted and rendered again for comparison. */
function asRendered(xml: string): string {
  const [, days = 0, hours = 0, minutes = 0] = /<Interval>P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?/.exec(xml) ?? [];
  const action = /<Exec\b[^>]*>(.*?)<\/Exec>/s.exec(xml)?.[1] ?? "";
  const everyMinutes = (Number(days) * 24 + Number(hours)) * 60 + Number(minutes);
  return task(everyMinutes, action.trim().replace(/>\s+</g, "><").replaceAll("&quot;", '"'));
}

/** Every failure has the same exit code and is told in the user's language, so absence is read from the list of tasks. */
async function isRegistered(name: string): Promise<boolean> {
  const { stdout } = await runScheduler("schtasks", ["/Query", "/FO", "CSV", "/NH"]);
  return stdout.includes(`"\\${name}"`);
}

async function read(name: string): Promise<Installed | undefined> {
  if (!(await isRegistered(name))) return undefined;
  const { stdout } = await runScheduler("schtasks", ["/Query", "/TN", name, "/XML"]);
  const parts = { task: asRendered(stdout), ...readParts(launcherPath(name)) };
  return { parts, enabled: !stdout.includes("<Enabled>false</Enabled>") };
}

async function install(name: string, { parts, enabled }: Installed): Promise<void> {
  writeParts(launcherPath(name), parts);
  await inScratchFolder(tmpdir(), async (folder) => {
    const file = join(folder, "task.xml");
    writeFileSync(file, `\uFEFF${parts.task}`, "utf16le");
    await runScheduler("schtasks", ["/Create", "/TN", name, "/XML", file, "/F"]);
  });
  if (!enabled) await runScheduler("schtasks", ["/Change", "/TN", name, "/DISABLE"]);
}

async function remove(name: string): Promise<void> {
  if (await isRegistered(name)) await runScheduler("schtasks", ["/Delete", "/TN", name, "/F"]);
  writeParts(launcherPath(name), {});
}

export const schtasks: Scheduler = {
  program: "schtasks",
  interval: (everyMinutes) => Math.min(everyMinutes, LONGEST_MINUTES),
  render,
  read,
  install,
  remove,
};

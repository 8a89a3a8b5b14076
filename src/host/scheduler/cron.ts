import { WopalError } from "../../common/errors.js";
import { type Installed, type Job, runScheduler, type Scheduler } from "./job.js";

const HOUR = 60;
const DAY = 24 * HOUR;
/** Vixie cron and its derivatives refuse or cut a longer command. */
const LONGEST_COMMAND_BYTES = 998;

/** A step starts again each hour or day, so only one that divides it keeps an even pace. Shortest first. */
const SCHEDULES: [minutes: number, fields: string][] = [
  ...[2, 3, 4, 5, 6, 10, 12, 15, 20, 30].map((step): [number, string] => [step, `*/${step} * * * *`]),
  [HOUR, "0 * * * *"],
  ...[2, 3, 4, 6, 8, 12].map((step): [number, string] => [step * HOUR, `0 */${step} * * *`]),
  // At noon, because cron never makes up for a run that a sleeping machine missed.
  [DAY, "0 12 * * *"],
  [7 * DAY, "0 12 * * 1"],
];

function scheduleFor(everyMinutes: number): [minutes: number, fields: string] {
  return SCHEDULES.findLast(([minutes]) => minutes <= everyMinutes) ?? [1, "* * * * *"];
}

/**
 * Cron reads `%` and `\` before the shell does, and crons differ: some drop the backslash of `\%` or `\\`, some keep it.
 * Outside the quotes, `\%` means the same either way; an empty pair of quotes keeps a backslash apart from what follows.
 */
function quoted(word: string): string {
  return `'${word.replace(/['%\\]/g, (special) => (special === "\\" ? "\\''" : `'\\${special}'`))}'`;
}

function mark(name: string): string {
  return ` # ${name}`;
}

function render(name: string, { command, environment, everyMinutes }: Job): Record<string, string> {
  const variables = Object.entries(environment).map(([key, value]) => `${key}=${quoted(value)}`);
  const line = [...variables, ...command.map(quoted), ">/dev/null"].join(" ") + mark(name);
  const bytes = Buffer.byteLength(line);
  if (bytes > LONGEST_COMMAND_BYTES) {
    throw new WopalError("JOB_INVALID", {
      cause: `the scheduled command takes ${bytes} bytes, and cron allows ${LONGEST_COMMAND_BYTES}`,
      next: "Keep the manifest, the home and Node at shorter paths, or shorten PATH.",
    });
  }
  return { entry: `${scheduleFor(everyMinutes)[1]} ${line}\n` };
}

/** The crontab's lines, read as Latin-1 so that other people's bytes go back unchanged, whatever their encoding. */
async function readLines(): Promise<string[]> {
  const { exitCode, stdout } = await runScheduler("crontab", ["-l"], {
    encoding: "latin1",
    // Vixie's words for a user with no crontab yet, then BusyBox's.
    isAnswer: ({ stderr }) => /no crontab for |can't open '[^'/]+': No such file/.test(stderr),
  });
  return exitCode === 0 ? (stdout.match(/[^\n]*\n|[^\n]+/g) ?? []) : [];
}

function isMarked(line: string, name: string): boolean {
  return line.trimEnd().endsWith(mark(name));
}

async function read(name: string): Promise<Installed | undefined> {
  const own = (await readLines()).filter((line) => isMarked(line, name));
  if (own.length === 0) return undefined;
  const entry = Buffer.from(own.join(""), "latin1").toString().replace(/\n?$/, "\n");
  return { parts: { entry }, enabled: own.some((line) => !/^\s*#/.test(line)) };
}

/** The entry keeps its place, since variables set in a crontab apply to the lines below them. */
async function replaceEntry(name: string, entry: string): Promise<void> {
  const lines = await readLines();
  const place = lines.findIndex((line) => isMarked(line, name));
  if (place < 0 && entry === "") return;
  const others = lines.filter((line) => !isMarked(line, name)).map((line) => line.replace(/\n?$/, "\n"));
  others.splice(place < 0 ? others.length : place, 0, Buffer.from(entry).toString("latin1"));
  await runScheduler("crontab", ["-"], { input: Buffer.from(others.join(""), "latin1") });
}

export const cron: Scheduler = {
  program: "crontab",
  interval: (everyMinutes) => scheduleFor(everyMinutes)[0],
  render,
  read,
  // A disabled entry is one that is commented out, so its text says it all.
  install: (name, { parts }) => replaceEntry(name, parts.entry ?? ""),
  remove: (name) => replaceEntry(name, ""),
};

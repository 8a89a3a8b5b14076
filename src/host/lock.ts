import { rmSync, utimes } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, WopalError } from "../common/errors.js";
import { listFolder, readText, statOf, writeNewFile } from "./files.js";
import { endOrphans, OWN_MARK, processStatus } from "./processes.js";

// A process puts a file of its own into the lock's folder, and holds the lock if it then finds no other live one's.
// A lock that is a single file or folder has a moment without a holder's name, and can only go stale by the clock:
// too late after a kill, and wrongly for a holder that is only suspended.

const POLL_MILLISECONDS = 100;
const TIMEOUT_MILLISECONDS = 120_000;
const HEARTBEAT_MILLISECONDS = 1000;
/** Frees a lock whose holder cannot be looked up, such as one on another host. */
const STALE_MILLISECONDS = 10_000;

interface Holder {
  file: string;
  name: string;
  isAlive: boolean;
  /** The marker on the command lines of its git processes. */
  mark?: string;
}

async function holderOf(file: string, pid: number, host: string): Promise<Holder> {
  const [, mark, startTime] = /^v1 (wopal\.process=\w+) (.*)\n$/.exec(readText(file) ?? "") ?? [];
  const holder = { file, name: `process ${pid} on ${host}`, mark };
  const status = host === hostname() ? await processStatus(pid) : undefined;
  if (status?.hasExited) return { ...holder, isAlive: false };
  if (status?.startTime && startTime) return { ...holder, isAlive: status.startTime === startTime };
  // A missing file counts as fresh: its process may have backed off, and be about to write it again.
  const lastBeat = statOf(file)?.mtimeMs ?? Date.now();
  return { ...holder, isAlive: Math.abs(Date.now() - lastBeat) < STALE_MILLISECONDS };
}

function holdersOf(folder: string): Promise<Holder[]> {
  return Promise.all(
    listFolder(folder).flatMap((name) => {
      const [, pid, host] = /^(\d+)@(.*)$/.exec(name) ?? [];
      return host === undefined ? [] : holderOf(join(folder, name), Number(pid), host);
    }),
  );
}

/** Names the live process that holds the lock in a folder. */
export async function lockHolder(folder: string): Promise<string | undefined> {
  return (await holdersOf(folder)).find(({ isAlive }) => isAlive)?.name;
}

/** Takes the lock, or names who has it. */
async function tryLock(folder: string, ownFile: string, ownText: string): Promise<string | undefined> {
  for (const { file, name, isAlive, mark } of await holdersOf(folder)) {
    if (isAlive) return name;
    if (mark) await endOrphans(mark);
    rmSync(file, { force: true });
  }
  try {
    writeNewFile(ownFile, ownText);
  } catch (error) {
    if (hasCode(error, "EEXIST")) return `process ${process.pid}`;
    throw error;
  }
  const other = (await holdersOf(folder)).find(({ file }) => file !== ownFile);
  if (other) rmSync(ownFile, { force: true });
  return other?.name;
}

/** Runs `work` while this process alone holds the lock kept in a folder. */
export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  onWait?: (holder: string) => void,
): Promise<T> {
  const ownFile = join(folder, `${process.pid}@${hostname()}`);
  const ownText = `v1 ${OWN_MARK} ${(await processStatus(process.pid)).startTime}\n`;
  for (let waited = 0; ; waited += POLL_MILLISECONDS) {
    const holder = await tryLock(folder, ownFile, ownText);
    if (holder === undefined) break;
    if (waited === POLL_MILLISECONDS) onWait?.(holder);
    if (waited >= TIMEOUT_MILLISECONDS) {
      const cause = `${holder} holds this lock`;
      throw new WopalError("BUSY", { place: folder, cause, next: "Try again when it has ended." });
    }
    // Random jitter keeps two processes that both backed off from colliding again.
    await sleep(POLL_MILLISECONDS * (0.5 + Math.random()));
  }

  // A missed beat is no reason to stop the work.
  const heartbeat = setInterval(() => utimes(ownFile, new Date(), new Date(), () => {}), HEARTBEAT_MILLISECONDS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    rmSync(ownFile, { force: true });
  }
}

import { rmSync, utimes } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, WopalError } from "../common/errors.js";
import { listFolder, readText, statOf, writeNewFile } from "./files.js";
import { endOrphans, lifeOf, OWN_MARK } from "./processes.js";

// A process puts a file of its own into the lock's folder, and holds the lock if it then finds no other live one's.
// A lock that is a single file or folder has a moment without a holder's name, and can only go stale by the clock:
// too late after a kill, and wrongly for a holder that is only suspended.

const POLL_MILLISECONDS = 100;
const PATIENCE_MILLISECONDS = 120_000;
const HEARTBEAT_MILLISECONDS = 1000;
/** Frees a lock whose holder cannot be looked up, such as one on another host. */
const STALE_MILLISECONDS = 10_000;

interface Holder {
  file: string;
  name: string;
  isAlive: boolean;
  /** That of its git processes. */
  mark?: string;
}

async function holderOf(file: string, pid: number, host: string): Promise<Holder> {
  const [, mark, birth] = /^v1 (wopal\.process=\w+) (.*)\n$/.exec(readText(file) ?? "") ?? [];
  const holder = { file, name: `process ${pid} on ${host}`, mark };
  const life = host === hostname() ? await lifeOf(pid) : undefined;
  if (life?.isOver) return { ...holder, isAlive: false };
  if (life?.birth && birth) return { ...holder, isAlive: life.birth === birth };
  // A file that has just gone may be back at once, so it is not one to remove.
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

/** The live process that holds the lock kept in a folder, in words. */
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
  const rival = (await holdersOf(folder)).find(({ file }) => file !== ownFile);
  if (rival) rmSync(ownFile, { force: true });
  return rival?.name;
}

/** Runs `work` while this process alone holds the lock kept in a folder. */
export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  onWait?: (holder: string) => void,
): Promise<T> {
  const ownFile = join(folder, `${process.pid}@${hostname()}`);
  const ownText = `v1 ${OWN_MARK} ${(await lifeOf(process.pid)).birth}\n`;
  for (let waited = 0; ; waited += POLL_MILLISECONDS) {
    const holder = await tryLock(folder, ownFile, ownText);
    if (holder === undefined) break;
    if (waited === POLL_MILLISECONDS) onWait?.(holder);
    if (waited >= PATIENCE_MILLISECONDS) {
      const cause = `${holder} holds this lock`;
      throw new WopalError("BUSY", { place: folder, cause, next: "Try again when it has ended." });
    }
    // Two that backed off from each other must not meet again.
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

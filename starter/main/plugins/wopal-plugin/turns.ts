import { mkdirSync, rmSync, statSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

const POLL_MILLISECONDS = 15;
const HEARTBEAT_MILLISECONDS = 400;
/** Shorter than a search's timeout, so that a killed engine's lock expires before the search gives up. */
const STALE_MILLISECONDS = 2000;

function take(lock: string): boolean {
  const touched = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (touched && Math.abs(Date.now() - touched) > STALE_MILLISECONDS) rmSync(lock, { recursive: true, force: true });
  mkdirSync(dirname(lock), { recursive: true });
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** Runs a job while no other engine runs one under this lock. A plugin has no packages, so the lock is a bare folder. */
export async function inTurn<T>(lock: string, job: () => Promise<T>): Promise<T> {
  while (!take(lock)) await pause(POLL_MILLISECONDS);
  // The index may be deleted at any time, and the lock with it.
  const touch = (): Promise<void> => utimes(lock, new Date(), new Date()).catch(() => {});
  const heartbeat = setInterval(touch, HEARTBEAT_MILLISECONDS);
  try {
    return await job();
  } finally {
    clearInterval(heartbeat);
    rmSync(lock, { recursive: true, force: true });
  }
}

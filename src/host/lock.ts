import { mkdirSync, rmSync, unlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, WopalError } from "../common/errors.js";
import { listFolder, unlessAbsent, writeNewFile } from "./files.js";

const POLL_MILLISECONDS = 100;
const PATIENCE_MILLISECONDS = 120_000;
/** Frees a lock whose holder cannot be looked up: one on another host, or one whose process id was reused. */
const STALE_MILLISECONDS = 10_000;

interface Holder {
  file: string;
  pid: number;
  host: string;
}

function holdersOf(folder: string): Holder[] {
  return listFolder(folder).flatMap((name) => {
    const [, pid, host] = /^(\d+)@(.*)$/.exec(name) ?? [];
    return host === undefined ? [] : [{ file: join(folder, name), pid: Number(pid), host }];
  });
}

function isDead({ pid, host }: Holder): boolean {
  if (host !== hostname()) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return hasCode(error, "ESRCH");
  }
}

/** The live process that holds the lock kept in a folder, in words. */
export function lockHolder(folder: string): string | undefined {
  const holder = holdersOf(folder).find((candidate) => !isDead(candidate));
  return holder && `process ${holder.pid} on ${holder.host}`;
}

function freeIfHolderDied(folder: string, marker: string): void {
  for (const holder of holdersOf(folder).filter(isDead)) {
    // Only one of several waiters can remove the holder's file, and only that one frees the lock.
    unlessAbsent(() => {
      unlinkSync(holder.file);
      rmSync(marker, { recursive: true, force: true });
    });
  }
}

/** Runs `work` while this process alone holds the lock kept in a folder. */
export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  onWait?: (holder: string) => void,
): Promise<T> {
  const { lock } = (await import("proper-lockfile")).default;
  const marker = join(folder, "held");
  const options = { lockfilePath: marker, stale: STALE_MILLISECONDS, update: 1000, onCompromised: (): void => {} };
  mkdirSync(folder, { recursive: true });

  let release: (() => Promise<void>) | undefined;
  for (let waited = 0; !release; waited += POLL_MILLISECONDS) {
    freeIfHolderDied(folder, marker);
    try {
      release = await lock(folder, options);
    } catch (error) {
      if (!hasCode(error, "ELOCKED")) throw error;
      const holder = lockHolder(folder) ?? "another wopal";
      if (waited === POLL_MILLISECONDS) onWait?.(holder);
      if (waited >= PATIENCE_MILLISECONDS) {
        throw new WopalError("BUSY", {
          place: folder,
          cause: `${holder} holds this lock`,
          next: "Try again when it has ended.",
        });
      }
      await sleep(POLL_MILLISECONDS);
    }
  }

  const ownFile = join(folder, `${process.pid}@${hostname()}`);
  try {
    for (const former of holdersOf(folder)) rmSync(former.file, { force: true });
    writeNewFile(ownFile, "");
    return await work();
  } finally {
    rmSync(ownFile, { force: true });
    // It only fails when the lock is gone already, and the work's own result matters more.
    await release().catch(() => {});
  }
}

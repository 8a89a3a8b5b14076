/** One thing that is wrong: where, why, and what to do about it. */
export interface Problem {
  place?: string;
  cause: string;
  next?: string;
  /** The key, for a fault in a manifest. */
  keyPath?: readonly string[];
}

/** A failure that the user can act on. `code` is part of the JSON contract. */
export class WopalError extends Error {
  readonly code: string;
  readonly problems: Problem[];

  constructor(code: string, problems: Problem | Problem[], options?: ErrorOptions) {
    const all = [problems].flat();
    super(all.map(({ place, cause }) => (place ? `${place}: ${cause}` : cause)).join("\n"), options);
    this.code = code;
    this.problems = all;
  }

  get suggestion(): string {
    return [...new Set(this.problems.flatMap(({ next }) => next ?? []))].join("\n");
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** Whether a write failed for want of permission or room. */
export function isUnwritable(error: unknown): boolean {
  return hasCode(error, "EACCES", "EPERM", "EROFS", "ENOSPC");
}

const SYSTEM_ADVICE: Record<string, string> = {
  ENOSPC: "Free some disk space, then run the command again.",
  EDQUOT: "Free some space within your disk quota, then run the command again.",
  EFBIG: "Raise the limit on the size of files (`ulimit -f`), then run the command again.",
  EACCES: "Fix the permissions of that path, then run the command again.",
  EPERM: "Fix the permissions of that path, then run the command again.",
  ELOOP: "Links on that path form a loop: remove one of them, then run the command again.",
  EISDIR: "A folder is where a file should be: move it away, then run the command again.",
  EIO: "Check the disk or mount that holds that path, then run the command again.",
  EROFS: "That path is on a read-only file system: make it writable, then run the command again.",
};

/** Gives any thrown value the shape of a user-facing error. */
export function asWopalError(error: unknown): WopalError {
  if (error instanceof WopalError) return error;
  const advice = Object.entries(SYSTEM_ADVICE).find(([code]) => hasCode(error, code))?.[1];
  return new WopalError(
    advice ? "SYSTEM_ERROR" : "UNEXPECTED",
    { cause: messageOf(error), next: advice ?? "Run the command again with --debug to see where it failed." },
    { cause: error },
  );
}

export const API_VERSION = "wopal.capability/v1";

/** How a command ended, as `--json` prints it. */
export interface Envelope<Data> {
  ok: boolean;
  data?: Data;
  error?: { code: string; message: string; suggestion: string };
}

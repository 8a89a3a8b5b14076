import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../common/errors.js";
import { listFolder } from "./files.js";
import { runProgram } from "./programs.js";

const POLL_MILLISECONDS = 50;
const GRACE_MILLISECONDS = 2000;

/** On the command line of every git that this process starts, so that one which outlives it can be found. */
export const OWN_MARK = `wopal.process=${randomBytes(8).toString("hex")}`;

/** Empty for a process that has ended, or that is hidden from this user. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return "";
    throw error;
  }
}

async function ps(...args: string[]): Promise<string> {
  return (await runProgram("/bin/ps", args, { env: { LC_ALL: "C", TZ: "UTC" } })).stdout.trim();
}

/** Gives false if there is no such process. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

interface ProcessStatus {
  hasExited: boolean;
  /** Tells the process from a later one with the same id. Empty where the system does not say. */
  startTime: string;
}

/** A process that was killed keeps its id until its parent has asked for the exit code, in state Z. */
export async function processStatus(pid: number): Promise<ProcessStatus> {
  if (!send(pid, 0)) return { hasExited: true, startTime: "" };
  if (process.platform === "win32") return { hasExited: false, startTime: "" };
  if (process.platform === "linux") {
    // proc_pid_stat(5): the state is the third field, after the name in brackets, and the start time the 22nd.
    const fields = readProc(pid, "stat")
      .replace(/^.*\) /s, "")
      .split(" ");
    return { hasExited: fields[0] === "Z", startTime: fields[19] ?? "" };
  }
  const [state = "", ...start] = (await ps("-o", "state=", "-o", "lstart=", "-p", String(pid))).split(/\s+/);
  return { hasExited: state.startsWith("Z"), startTime: start.join("-") };
}

async function processesWith(mark: string): Promise<number[]> {
  // On Windows, Node's children end with it.
  if (process.platform === "win32") return [];
  if (process.platform === "linux") {
    const pids = listFolder("/proc").map(Number).filter(Boolean);
    return pids.filter((pid) => readProc(pid, "cmdline").includes(`\0-c\0${mark}\0`));
  }
  const lines = (await ps("-xww", "-o", "pid=", "-o", "command=")).split("\n");
  return lines.filter((line) => line.includes(` -c ${mark} `)).map((line) => Number.parseInt(line, 10));
}

/** Waits for the git processes of a wopal that has died, and kills those that take too long. */
export async function endOrphans(mark: string): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const deadline = performance.now() + GRACE_MILLISECONDS;
    while (performance.now() < deadline) {
      if ((await processesWith(mark)).length === 0) return;
      await sleep(POLL_MILLISECONDS);
    }
    for (const pid of await processesWith(mark)) send(pid, signal);
  }
}

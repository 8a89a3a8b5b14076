import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { messageOf, WopalError } from "../common/errors.js";

export interface ProgramOptions {
  input?: string | Uint8Array;
  cwd?: string;
  /** The whole environment; by default wopal's own. */
  env?: NodeJS.ProcessEnv;
  /** Milliseconds after which the program is killed. */
  timeout?: number;
  /** Of the output, and of an `input` that is text. `latin1` carries any bytes through unchanged. */
  encoding?: BufferEncoding;
}

export interface ProgramResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** How long the output may stay open after the program has ended: a child that it left behind can hold it. */
const DRAIN_MILLISECONDS = 1000;

/** Runs a program with no shell. Any exit code is an answer; one that cannot start or is killed throws PROGRAM_FAILED. */
export function runProgram(command: string, args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const { input = "", cwd, env, timeout, encoding = "utf8" } = options;
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void => reject(new WopalError("PROGRAM_FAILED", { place: command, cause }));
    const child = spawn(command, args, { cwd, env, windowsHide: true });
    const deadline = timeout === undefined ? undefined : setTimeout(() => child.kill("SIGKILL"), timeout).unref();
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding(encoding).on("data", (text: string) => {
        output[name] += text;
      });
      child.on("exit", () => setTimeout(() => child[name].destroy(), DRAIN_MILLISECONDS).unref());
    }
    // A program is free to end without reading its input.
    child.stdin.on("error", () => {}).end(input, encoding);
    child.on("error", (error) => fail(`could not be started (${messageOf(error)})`));
    child.on("close", (exitCode, signal) => {
      clearTimeout(deadline);
      if (exitCode !== null) resolve({ exitCode, ...output });
      else fail(child.killed ? `did not finish within ${Number(timeout) / 1000} s` : `was ended by ${signal}`);
    });
  });
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The absolute path of a program on PATH. Relative entries are skipped: they would search the working directory. */
export function findProgram(name: string, searchPath: string = process.env.PATH ?? ""): string | undefined {
  const endings = process.platform === "win32" ? (process.env.PATHEXT ?? ".EXE").split(";") : [""];
  return searchPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .find(isExecutable);
}

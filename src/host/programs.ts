import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { constants as osConstants } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import crossSpawn from "cross-spawn";
import { type Envelope, messageOf, WopalError } from "../common/errors.js";
import { directPath, packagePath, realPath } from "./paths.js";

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

/** Runs a program with no shell. Any exit code is returned; a program that cannot start or is killed throws PROGRAM_FAILED. */
export function runProgram(command: string, args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const { input = "", cwd, env, timeout, encoding = "utf8" } = options;
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void => reject(new WopalError("PROGRAM_FAILED", { place: command, cause }));
    // Windows starts neither a batch file nor a script with `#!` by itself; cross-spawn does, and quotes for cmd.
    const child = crossSpawn(command, args, { cwd, env, windowsHide: true }) as ChildProcessWithoutNullStreams;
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

interface ForegroundOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Sends the program's output to standard error, so that standard output holds wopal's alone. */
  outputAside?: boolean;
}

const PASSED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Gives a program the terminal and wopal's signals. Resolves to its exit code: 128 plus the signal, if one ended it. */
export function runInForeground(command: string, args: string[], options: ForegroundOptions): Promise<number> {
  const { cwd, env, outputAside } = options;
  const child = crossSpawn(command, args, { cwd, env, stdio: ["inherit", outputAside ? 2 : "inherit", "inherit"] });
  const pass = (signal: NodeJS.Signals): boolean => child.kill(signal);
  for (const signal of PASSED_SIGNALS) process.on(signal, pass);
  return new Promise<number>((resolve, reject) => {
    child.on("exit", (code, signal) => resolve(signal ? 128 + osConstants.signals[signal] : Number(code)));
    child.on("error", ({ message }) => {
      const problem = { place: command, cause: `could not be started (${message})`, next: "Install it again." };
      reject(new WopalError("PROGRAM_FAILED", problem));
    });
  }).finally(() => {
    for (const signal of PASSED_SIGNALS) process.off(signal, pass);
  });
}

/**
 * The command line that starts this wopal from any environment. A link to Node outlives an upgrade (Homebrew), and is kept;
 * a link to its folder may last for one shell only (fnm), and is resolved.
 */
export function ownCommand(): string[] {
  const onPath = findProgram("node");
  const isThisNode = onPath !== undefined && realPath(onPath) === realPath(process.execPath);
  const node = isThisNode ? directPath(onPath) : process.execPath;
  return [node, packagePath("dist", "wopal.js")];
}

/** Runs a command in a process of its own: one that has loaded no manifest yet, and that a deadline can end. */
export async function askWopal<Data>(args: string[], timeout: number): Promise<Envelope<Data>> {
  const script = packagePath("dist", "wopal.js");
  const { exitCode, stdout, stderr } = await runProgram(process.execPath, [script, ...args, "--json"], { timeout });
  try {
    return JSON.parse(stdout);
  } catch {
    const cause = `it exited with ${exitCode} and gave no result. ${stderr}`.trim();
    throw new WopalError("PROGRAM_FAILED", { place: `wopal ${args[0]}`, cause });
  }
}

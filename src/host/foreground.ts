import { constants } from "node:os";
import spawn from "cross-spawn";
import { WopalError } from "../common/errors.js";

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
  const child = spawn(command, args, { cwd, env, stdio: ["inherit", outputAside ? 2 : "inherit", "inherit"] });
  const pass = (signal: NodeJS.Signals): boolean => child.kill(signal);
  for (const signal of PASSED_SIGNALS) process.on(signal, pass);
  return new Promise<number>((resolve, reject) => {
    child.on("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : Number(code)));
    child.on("error", ({ message }) => {
      const problem = { place: command, cause: `could not be started (${message})`, next: "Install it again." };
      reject(new WopalError("PROGRAM_FAILED", problem));
    });
  }).finally(() => {
    for (const signal of PASSED_SIGNALS) process.off(signal, pass);
  });
}

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

function findSpace(folder: string): string | undefined {
  if (statSync(join(folder, ".wopal"), { throwIfNoEntry: false })?.isDirectory()) {
    if (statSync(join(folder, ".wopal", ".git"), { throwIfNoEntry: false })?.isFile()) return folder;
  }
  return dirname(folder) === folder ? undefined : findSpace(dirname(folder));
}

/** One engine can open several folders, so the space that holds the folder comes before the one it started in. */
export function findRoot(directory: string, env: NodeJS.ProcessEnv): string | undefined {
  return findSpace(resolve(directory)) ?? env.WOPAL_SPACE_ROOT;
}

/** The words that run `wopal mcp`: with the wopal that started the engine, else the home's launcher, else from PATH. */
export function serverCommand(env: NodeJS.ProcessEnv): string[] {
  if (env.WOPAL_COMMAND) return [...JSON.parse(env.WOPAL_COMMAND), "mcp"];
  const launcher = join(env.WOPAL_HOME || join(homedir(), ".wopal"), "bin", "wopal-mcp");
  return existsSync(launcher) ? [launcher] : ["wopal", "mcp"];
}

import { availableParallelism, devNull } from "node:os";
import { dirname, join, parse, resolve } from "node:path";
import type { Readable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import PQueue from "p-queue";
import { GitPluginError, simpleGit } from "simple-git";
import { hasCode, WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import { withoutCredentials } from "../common/text.js";
import { exists, fileMode, readText } from "../host/files.js";
import { OWN_MARK } from "../host/processes.js";
import {
  type Environment,
  environmentsFor,
  LIST_CONFIG,
  parseConfig,
  type Setting,
  withParameters,
} from "./settings.js";

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** `key=value` settings for this call. */
  config?: string[];
  /** Exit codes besides 0 that are not failures. */
  okExitCodes?: number[];
  /** The call talks to a remote, so it gets a deadline. Pass `--progress`: any output resets it. */
  remote?: boolean;
  /** The remote is a folder on this machine, so silence means that git is still packing, and there is no deadline. */
  onThisMachine?: boolean;
  /** The answer is not worth a wait: the call asks for no password, and gets a short deadline. */
  quick?: boolean;
  /** The call gets all the user's settings. Only for one that writes no ref or file of a checkout, and so fires no hook. */
  asUser?: boolean;
  /** The git folder for which the user's settings are looked up, if not the one that the call works on. */
  settingsOf?: string;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** No hook, monitor or background job runs on wopal's behalf, and no address can name a command. */
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "protocol.ext.allow=never",
  "submodule.recurse=false",
];

/** Git sets these for a hook; they would point every call at the calling repository. */
const CALLER_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|CONFIG|CONFIG_PARAMETERS|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|REPLACE_REF_BASE|\w+_PATHSPECS|DEFAULT_HASH|ATTR_SOURCE|TEMPLATE_DIR|DIFF_OPTS|EXTERNAL_DIFF)$/;

/** Who wopal's own commits are by. */
export const WOPAL_IDENTITY = {
  GIT_AUTHOR_NAME: "wopal",
  GIT_AUTHOR_EMAIL: "wopal@localhost",
  GIT_COMMITTER_NAME: "wopal",
  GIT_COMMITTER_EMAIL: "wopal@localhost",
};

/** These read or write the settings themselves. */
const SETTINGS_COMMANDS = ["config", "var"];
const NEUTRAL_FOLDER = dirname(process.execPath);
/** As `GIT_DIR`, it keeps git from looking for a repository. */
const NO_REPOSITORY = join(NEUTRAL_FOLDER, "no-repository");

const OLDEST_GIT = { major: 2, minor: 38 };
const DEFAULT_DEADLINE_SECONDS = 30;
/** Long enough to find and type a password. */
const PROMPT_DEADLINE_SECONDS = 300;
const QUICK_DEADLINE_SECONDS = 3;

const localCalls = new PQueue({ concurrency: availableParallelism() + 2 });
const remoteCalls = new PQueue({ concurrency: 8 });
let mayPrompt = false;
let versionCheck: Promise<void> | undefined;

/** Lets git ask for passwords. Off by default, so that an unattended run never waits for one. */
export function allowGitPrompts(): void {
  mayPrompt = true;
  // Two prompts on one terminal take each other's answers, and the first to end turns the echo back on.
  remoteCalls.concurrency = 1;
}

/** The user's environment, less what would tie git to a repository that is calling wopal from a hook. */
export function environmentWithoutCaller(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).filter((pair): pair is [string, string] => !CALLER_VARIABLES.test(pair[0])),
  );
}

const userEnvironment = memoized(environmentWithoutCaller);

/** The git folder whose configuration applies in a folder. All worktrees of a repository share it. */
function configFolderOf(cwd: string, named = ".git"): string {
  const path = resolve(cwd, named);
  const pointer = fileMode(path) === undefined ? undefined : /^gitdir: (.*?)\s*$/.exec(readText(path) ?? "")?.[1];
  const folder = pointer ? resolve(cwd, pointer) : path;
  return exists(folder) ? resolve(folder, readText(join(folder, "commondir"))?.trim() ?? "") : NO_REPOSITORY;
}

/** One git process for each repository, however many worktrees it has. */
const environmentsIn = memoized(async (configFolder: string) => {
  const listing = await git(NEUTRAL_FOLDER, LIST_CONFIG, { env: { GIT_DIR: configFolder } });
  return environmentsFor(userEnvironment(), parseConfig(listing));
});

async function inheritedBy(cwd: string, [command = ""]: string[], options: GitOptions): Promise<Environment> {
  if (options.asUser || SETTINGS_COMMANDS.includes(command)) return userEnvironment();
  const makesRepository = command === "init" || command === "clone";
  const environments = await environmentsIn(
    makesRepository ? NO_REPOSITORY : configFolderOf(cwd, options.settingsOf ?? options.env?.GIT_DIR),
  );
  return options.remote ? environments.remote : environments.local;
}

function environment(inherited: Environment, { env, config = [], quick }: GitOptions): Environment {
  const settings = [...SETTINGS, ...config].map((setting) => setting.split(/=(.*)/s, 2) as Setting);
  return {
    ...withParameters(inherited, settings),
    LC_ALL: "C",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    ...((!mayPrompt || quick) && {
      GIT_TERMINAL_PROMPT: "0",
      GCM_INTERACTIVE: "never",
      SSH_ASKPASS: "false",
      SSH_ASKPASS_REQUIRE: "force",
    }),
    ...env,
  };
}

function deadlineSeconds({ quick }: GitOptions): number {
  if (quick) return QUICK_DEADLINE_SECONDS;
  return Number(process.env.WOPAL_GIT_TIMEOUT) || (mayPrompt ? PROMPT_DEADLINE_SECONDS : DEFAULT_DEADLINE_SECONDS);
}

async function spawnGit(cwd: string, args: string[], inherited: Environment, options: GitOptions): Promise<GitResult> {
  const env = environment(inherited, options);
  const result: GitResult = { exitCode: -1, stdout: Buffer.alloc(0), stderr: "" };
  const pipes: Readable[] = [];
  const client = simpleGit({
    baseDir: cwd,
    config: [OWN_MARK],
    // The environment and the settings are the user's own or wopal's; other people's text only arrives as arguments.
    allowEnvironment: Object.keys(env),
    allowConfig: ["*"],
    // For an empty `--template=`, which leaves out the sample hooks, and for GIT_CONFIG_PARAMETERS.
    unsafe: { allowUnsafeTemplateDir: true, allowUnsafeConfigEnvCount: true },
    input: () => options.input,
    // A transport helper can outlive git and hold its pipes open.
    completion: { onExit: options.remote ? 1000 : false },
    ...(options.remote && !options.onThisMachine && { timeout: { block: deadlineSeconds(options) * 1000 } }),
    errors: (error, { exitCode, stdOut, stdErr }) => {
      // The output is taken out of its list, or simple-git would copy it again and decode it.
      Object.assign(result, {
        exitCode,
        stdout: Buffer.concat(stdOut.splice(0)),
        stderr: Buffer.concat(stdErr).toString(),
      });
      return error instanceof GitPluginError ? error : undefined;
    },
  })
    .env(env)
    .outputHandler((_, stdout, stderr) => {
      pipes.push(stdout as Readable, stderr as Readable);
      // simple-git sleeps 50 ms after a command that printed nothing; an empty chunk counts as output.
      stdout.once("end", () => stdout.emit("data", Buffer.alloc(0)));
    });
  try {
    await client.raw(args);
  } catch (error) {
    if (!(error instanceof GitPluginError && error.plugin === "timeout")) throw error;
    Object.assign(result, { exitCode: -1, stderr: `no answer within ${deadlineSeconds(options)} s` });
  } finally {
    for (const pipe of pipes) pipe.destroy();
  }
  return result;
}

/** Git's error message, without progress lines, hints or credentials. */
function failureMessage({ stderr, exitCode }: GitResult): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() !== "");
  const errors = lines.filter((line) => /^(fatal|error|ssh|remote: error| ! )|denied|^\t/.test(line));
  const words = (errors.length > 0 ? errors : lines.slice(-1)).map((line) =>
    line.replace(/^(fatal|error): /, "").trim(),
  );
  const fallback = exitCode === null ? "git was interrupted" : `git exited with ${exitCode}`;
  return withoutCredentials(words.join("; ") || fallback);
}

/** Throws if git is missing or too old. */
async function requireGit(): Promise<void> {
  const { stdout } = await spawnGit(NEUTRAL_FOLDER, ["version"], environmentsFor(userEnvironment(), []).local, {});
  const [, major, minor] = (/(\d+)\.(\d+)/.exec(stdout.toString()) ?? []).map(Number);
  const needed = `wopal needs git ${OLDEST_GIT.major}.${OLDEST_GIT.minor} or later`;
  if (major === undefined || minor === undefined) {
    throw new WopalError("GIT_UNUSABLE", { cause: `git is not on PATH: ${needed}` });
  }
  if (major < OLDEST_GIT.major || (major === OLDEST_GIT.major && minor < OLDEST_GIT.minor)) {
    throw new WopalError("GIT_UNUSABLE", { cause: `git ${major}.${minor} is too old: ${needed}` });
  }
}

async function runWith(cwd: string, args: string[], inherited: Environment, options: GitOptions): Promise<GitResult> {
  versionCheck ??= requireGit();
  // The first call of any command only reads, or fills the cache, so it need not wait for the version check.
  const running = (options.remote ? remoteCalls : localCalls).add(() => spawnGit(cwd, args, inherited, options));
  const [result] = await Promise.all([running, versionCheck]);
  if (result.exitCode === 0 || options.okExitCodes?.includes(result.exitCode)) return result;
  throw new WopalError("GIT_FAILED", { place: `git ${args[0]} in ${cwd}`, cause: failureMessage(result) });
}

/** Runs git in a folder. Any exit code but 0 and `okExitCodes` throws GIT_FAILED. */
export async function runGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  return runWith(cwd, args, await inheritedBy(cwd, args, options), options);
}

/** Runs git, and gives its output without the last line break. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await runGit(cwd, args, options)).stdout.toString().replace(/\n$/, "");
}

/**
 * Runs one command in each of several folders, and gives all the output, or throws if one fails. Node needs longer to
 * start a process than git does for a small job, so git starts them where they all get the same settings.
 */
export async function gitInEach(folders: string[], args: string[], config: string[] = []): Promise<string> {
  const environments = await Promise.all(folders.map((folder) => inheritedBy(folder, args, {})));
  const [shared, ...others] = new Set(environments);
  const isShared = shared && folders.length > 1 && others.every((other) => isDeepStrictEqual(other, shared));
  const calls = isShared
    ? [
        runWith(parse(folders[0] ?? "").root, ["for-each-repo", "--config=wopal.folder", "--", ...args], shared, {
          config: [...config, ...folders.map((folder) => `wopal.folder=${folder}`)],
        }),
      ]
    : folders.map((folder) => runGit(folder, args, { config }));
  return (await Promise.all(calls)).map(({ stdout }) => stdout).join("");
}

/** The environment in which git also sees the objects of another repository, given by its git folder. */
export function objectsFrom(gitFolder: string): Record<string, string> {
  // Quoted, since the variable is a list and a path may hold its separator.
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitFolder, "objects")) };
}

/** Splits the output of a `-z` command. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").filter((field) => field !== "");
}

export const MAIN = "main";

/** Git's own words in a failure. Any other error is thrown again. */
export function gitFailure(error: unknown): string {
  if (!hasCode(error, "GIT_FAILED")) throw error;
  return (error as WopalError).problems[0]?.cause ?? "";
}

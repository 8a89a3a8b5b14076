import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, dirname, extname } from "node:path";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import * as TOML from "@decimalturn/toml-patch";
import { findProgram } from "../../src/host/programs.js";
import { AGENTS_BIN } from "../support/agent-packages.js";
import { serveModel } from "../support/model.js";
import { AGENTS } from "./agents.js";

const TURN_MILLISECONDS = 120_000;

/** The agents read these whatever the home is. */
const SYSTEM_SETTINGS = ["/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/github-copilot", "/etc/opencode"];

function checkIsolation() {
  if (Object.keys(networkInterfaces()).join() !== "lo") {
    throw new Error("The agents must have no network but loopback. Run `npm run test:targets`, which sees to that.");
  }
  const found = SYSTEM_SETTINGS.find((path) => existsSync(path));
  if (found) throw new Error(`An agent would use the settings in ${found}. Run this on a machine without them.`);
}

/** The agents, and the few programs that they run. */
function searchPath(home) {
  const folders = [process.execPath, findProgram("git"), findProgram("rg")].map(dirname);
  return [AGENTS_BIN, home.path("bin"), ...folders, "/usr/bin", "/bin"].join(delimiter);
}

/** Every name and text in a request, a line each. */
function textOf(value) {
  return typeof value === "object"
    ? Object.values(value ?? {})
        .map(textOf)
        .join("\n")
    : String(value);
}

/** These settings files, with the other top-level keys that the home's have already. */
function overExisting(home, files) {
  const merged = Object.entries(files).map(([path, text]) => {
    const { parse, stringify } = extname(path) === ".toml" ? TOML : JSON;
    return [path, stringify({ ...parse(home.read(path)), ...parse(text) })];
  });
  return Object.fromEntries(merged);
}

function inTerminal(command) {
  const line = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  return ["script", "--quiet", "--return", "--command", `stty cols 120 rows 40; exec ${line}`, "/dev/null"];
}

/**
 * Runs one turn of an agent in `folder`, with a scratch `home` and none of this machine's variables, and gives what it printed.
 * `play(request, end)` is the model: it gets each request as text, gives the next tool call, and calls `end` at the last.
 */
export async function runTurn({ name, home, folder, prompt, variables, keepsSettings = false, overrides }, play) {
  checkIsolation();
  const agent = { ...AGENTS[name], ...overrides };
  let isOver = false;
  const end = () => {
    isOver = true;
    // In a terminal the agent would wait for the next message.
    if (agent.needsTerminal) child.kill();
  };
  const url = await serveModel((body) => play(textOf(body), end));
  const files = agent.home(url, folder);
  home.write({ ...(keepsSettings ? overExisting(home, files) : files), "tmp/.keep": "" });
  const env = {
    PATH: searchPath(home),
    HOME: home.root,
    TMPDIR: home.path("tmp"),
    PWD: folder.root,
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    ...agent.env(url),
    ...variables,
  };
  const command = [name, ...agent.args(prompt)];
  const [program, ...args] = agent.needsTerminal ? inTerminal(command) : command;
  const child = spawn(program, args, { cwd: folder.root, env, timeout: TURN_MILLISECONDS });
  if (!agent.needsTerminal) child.stdin.end();
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  // In a terminal the agent would wait for the answer to its question.
  child.stdout.on("data", (chunk) => {
    if (agent.needsTerminal && stripVTControlCharacters(String(chunk)).includes(agent.question)) end();
  });
  const [[code, signal], ...printed] = await ended;
  const output = stripVTControlCharacters(printed.join(""));
  if (code !== 0 && !isOver)
    throw new Error(`${name} ended with ${signal ?? code} in ${folder.root}:\n${output.slice(-3000)}`);
  return output;
}

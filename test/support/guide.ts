// Runs the guides' own commands. The first guide starts from the example's ~/.claude.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { delimiter, resolve } from "node:path";
import { promisify } from "node:util";
import { BIN, Folder, scratch, World } from "./world.js";

const project = new Folder(resolve(import.meta.dirname, "../.."));

export const example = project.folder("examples/from-claude");
export const TOKEN = JSON.parse(example.read("claude.json")).mcpServers.tracker.env.TRACKER_TOKEN;

/** What Claude Code keeps beside the set-up. */
export const PRIVATE_FILES = {
  ".claude/.credentials.json": '{"accessToken":"private login"}',
  ".claude/projects/api/1.jsonl": '{"text":"private conversation"}',
};

export const PROJECTS = {
  api: { "CLAUDE.md": "Run the API's tests first.\n", ".gitignore": "build/\n" },
  web: { "AGENTS.md": "Check each page on a phone.\n", "docs/pages.md": "Home, About\n" },
};

/** A page's code blocks of shell and YAML, in order. */
export function blocksOf(page) {
  return [...project.read(page).matchAll(/^```(\w*)\n(.*?)^```/gms)]
    .filter(([, language]) => language === "sh" || language === "yaml")
    .map(([, , block]) => block);
}

const [declare, push, cloneAndApply, MANIFEST, ...SYNC_COMMANDS] = blocksOf("docs/your-setup.md");
export const [FIRST_COMMANDS, SECOND_COMMANDS] = [declare + push, cloneAndApply];
export { MANIFEST, SYNC_COMMANDS };

/** Gives a machine a `wopal` that answers yes, and makes the guides' addresses lead to `remotes`. */
export function forGuides(machine, remotes = machine.folder("sources")) {
  const addresses = ["git@example.com:me/", "git@github.com:acme/", "https://github.com/acme/"];
  machine.write({
    ".gitconfig": `[user]
name = Test
email = test@example.com
[maintenance]
auto = false
[protocol]
allow = never
[protocol "file"]
allow = always
[url "${remotes.root}/"]
${addresses.map((address) => `insteadOf = ${address}`).join("\n")}
`,
    "bin/wopal": `#!/bin/sh
case "$1 $2" in init* | plan* | status* | "ontology create" | "ontology release") ;; *) set -- "$@" --yes ;; esac
exec '${process.execPath}' '${BIN}' "$@"
`,
  });
  fs.chmodSync(machine.path("bin/wopal"), 0o755);
  machine.env.PATH = machine.path("bin") + delimiter + machine.env.PATH;
  return machine;
}

function emptyMachine(remotes) {
  const machine = forGuides(new World(), remotes);
  machine.remove("dotfiles");
  return machine;
}

/** The machine that the first guide starts from, and an empty one. */
export function twoMachines() {
  const remotes = new Folder(scratch());
  const first = emptyMachine(remotes);
  fs.cpSync(example.path("claude"), first.path(".claude"), { recursive: true });
  first.write({ ".claude.json": example.read("claude.json"), ...PRIVATE_FILES });
  for (const [name, files] of Object.entries({ ...PROJECTS, dotfiles: { bashrc: "set -o vi\n" } })) {
    const clone = first.folder(name in PROJECTS ? `code/${name}` : name).write(files);
    remotes.git("init", "--quiet", "--bare", "--initial-branch=main", `${name}.git`);
    clone.git("init", "--quiet", "--initial-branch=main");
    clone.commit(files);
    clone.git("remote", "add", "origin", `git@example.com:me/${name}.git`);
    clone.git("push", "--quiet", "--set-upstream", "origin", "main");
  }
  return { first, second: emptyMachine(remotes) };
}

/** Runs commands in a shell, and gives what they printed. */
export async function follow(machine, commands) {
  const options = { cwd: machine.root, env: machine.env };
  const { stdout } = await promisify(execFile)("sh", ["-ec", commands], options).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout;
}

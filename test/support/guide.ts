// The story of docs/your-setup.md: the guide's own commands, run on the example's ~/.claude.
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

export const [FIRST_COMMANDS, MANIFEST, SECOND_COMMANDS] = [
  ...project.read("docs/your-setup.md").matchAll(/^```\w+\n(.*?)^```/gms),
].map(([, block]) => block);

/** An empty machine on which the guide's addresses lead to `remotes`, and `wopal` answers yes. */
function emptyMachine(remotes) {
  const machine = new World();
  machine.remove("dotfiles");
  machine.write({
    ".gitconfig": `[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n[protocol "ssh"]\nallow = never\n[url "${remotes.root}/"]\ninsteadOf = git@example.com:me/\n`,
    "bin/wopal": `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@" --yes\n`,
  });
  fs.chmodSync(machine.path("bin/wopal"), 0o755);
  machine.env.PATH = machine.path("bin") + delimiter + machine.env.PATH;
  return machine;
}

/** The machine that the guide starts from, and an empty one. */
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
  const { stdout } = await promisify(execFile)("sh", ["-ec", commands], { cwd: machine.root, env: machine.env });
  return stdout;
}

// Times `wopal status --machines` on a bare repository with the reports of simulated machines.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BIN, Machine } from "./machine.js";

const [MACHINES, COMMITS, COMMITS_IN_USE, RUNS] = [1000, 2000, 200, 5];

const machine = new Machine(mkdtempSync(join(tmpdir(), "wopal-bench-")));
const git = (args: string[], input?: string): string =>
  execFileSync("git", args, { cwd: join(machine.root, "remote.git"), input, encoding: "utf8" });
const data = (text: string): string => `data ${text.length}\n${text}\n`;
const commit = (ref: string, message: string): string =>
  `commit ${ref}\ncommitter Bench <bench@example.com> 1700000000 +0000\n${data(message)}`;

try {
  machine.shell("git init --quiet --bare --initial-branch=main remote.git");
  const history = Array.from(
    { length: COMMITS },
    (_, n) => `${commit("refs/heads/main", "Change")}M 644 inline wopal.config.yaml\n${data(`spaces: {} # ${n}`)}`,
  );
  git(["fast-import", "--quiet"], history.join(""));
  machine.shell("git clone --quiet remote.git dotfiles");

  const commits = git(["rev-list", `--max-count=${COMMITS_IN_USE}`, "main"]).split("\n");
  const reports = Array.from({ length: MACHINES }, (_, n) => {
    const report = {
      ...{ version: 1, time: new Date().toISOString(), host: `host-${n}`, wopal: "1.0.0", everyMinutes: 60 },
      ...{ result: "drift", commit: commits[n % COMMITS_IN_USE], edited: false },
      ...{ ontologies: { team: "v1.0.0" }, changes: { "space:work": 2 } },
    };
    return commit(`refs/wopal/machines/${n}`, JSON.stringify(report));
  });
  // Each push leaves a loose object.
  git(["-c", `fastimport.unpackLimit=${2 * MACHINES}`, "fast-import", "--quiet"], reports.join(""));

  const run = (): number =>
    machine.time(process.execPath, [BIN, "status", "--machines"], join(machine.root, "dotfiles"));
  const times = Array.from({ length: RUNS }, run).sort((a, b) => a - b);
  console.log(`${MACHINES} machines, in ms: ${times.map(Math.round).join(", ")}`);
} finally {
  rmSync(machine.root, { recursive: true, force: true });
}

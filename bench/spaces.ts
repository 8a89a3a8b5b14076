// Measures plan, apply and update beside their baselines. docs/performance.md has the method.
// `npm run bench -- one hundred` runs only those parts; `--keep` leaves the scratch folders for a profiler;
// `--ontology PATH` measures a copy of a real repository, which needs the branch type/coding.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { BIN, type Declaration, Machine, type Usage } from "./machine.js";
import { copyOntology, generateOntology, publishUpdate } from "./ontology.js";

/** It fails if there is something to do, so a plan that is timed is an empty one. */
const PLAN = "plan --detailed-exitcode";
const TWO_TARGETS = { targets: ["claude", "codex"] };
const STATUS_LOOP = 'for worktree in spaces/*/.wopal; do git -C "$worktree" status; done';

const { values: flags, positionals: parts } = parseArgs({
  options: { keep: { type: "boolean" }, ontology: { type: "string" } },
  allowPositionals: true,
});
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "wopal-bench-")));
const source = join(scratch, "ontology");
const publisher = new Machine(join(scratch, "publisher"));

function machineNamed(name: string): Machine {
  return new Machine(join(scratch, name));
}

/** The median time of each piece of work. They take turns, so that a busy moment falls on all alike. */
function medians<Works extends ((round: number) => number)[]>(
  rounds: number,
  ...works: Works
): { [Index in keyof Works]: number } {
  const samples = Array.from({ length: rounds }, (_, round) => works.map((work) => work(round)));
  const medianOf = (index: number): number | undefined =>
    samples.map((times) => times[index] ?? 0).sort((a, b) => a - b)[Math.floor(rounds / 2)];
  return works.map((_, index) => medianOf(index)) as { [Index in keyof Works]: number };
}

function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toPrecision(3)} s`;
}

function report(work: string, figure: string): void {
  console.log(`${work.padEnd(38)}${figure}`);
}

function compare(work: string, time: number, baseline: string, baselineTime: number, limit: number): void {
  const ratio = time / baselineTime;
  const verdict = `${ratio.toFixed(2)}x, ${ratio <= limit ? "within" : "OVER"} ${limit}x`;
  report(work, `${seconds(time).padEnd(10)}${`${baseline}: ${seconds(baselineTime)}`.padEnd(38)}${verdict}`);
}

function reportMemory({ megabytes }: Usage): void {
  report("  peak memory", `${megabytes.toFixed(0)} MB, ${megabytes < 300 ? "within" : "OVER"} 300 MB`);
}

function applied(name: string, count: number, declaration?: Declaration): Machine {
  const machine = machineNamed(name).declare(source, count, declaration);
  machine.wopal("apply --yes");
  return machine;
}

function oneSpace(): void {
  const [yaml, script] = [applied("yaml", 1), applied("ts", 1, { format: "ts" })];
  const withTargets = applied("one-targets", 1, TWO_TARGETS);
  const [bare, yamlPlan, scriptPlan, targetsPlan] = medians(
    31,
    () => yaml.time(process.execPath, ["-e", "0"]),
    () => yaml.wopal(PLAN),
    () => script.wopal(PLAN),
    () => withTargets.wopal(PLAN),
  );
  compare("plan, 1 space, YAML", yamlPlan, "node -e 0", bare, 7);
  compare("plan, 1 space, TypeScript", scriptPlan, "node -e 0", bare, 7);
  report("  git processes", String(yaml.gitProcesses(PLAN)));
  compare("  with two targets, YAML", targetsPlan, "the same", bare, 8);
}

/** A round writes 700 MB, which the disk must not still be busy with in the next. */
function atRest(name: string): Machine {
  const machine = machineNamed(name);
  machine.shell("sync");
  return machine;
}

/** The script leaves its spaces behind, so that `git status` never refreshes an index that wopal is timed on. */
function firstApply(): [ours: Machine, withTargets: Machine, scripted: Machine] {
  const add = 'git -C clone worktree add --quiet -b "space/s$n" "../spaces/s$n/.wopal" origin/type/coding';
  const script = `git clone --quiet '${source}' clone; for n in $(seq 0 99); do ${add}; done`;
  const [apply, withTargets, serial] = medians(
    5,
    (round) => atRest(`applied-${round}`).declare(source, 100).wopal("apply --yes"),
    (round) => atRest(`targets-${round}`).declare(source, 100, TWO_TARGETS).wopal("apply --yes"),
    (round) => atRest(`scripted-${round}`).shell(script),
  );
  compare("first apply, 100 spaces", apply, "git clone and worktree add", serial, 1);
  compare("  with two targets", withTargets, "the same", serial, 1.5);
  return [machineNamed("applied-0"), machineNamed("targets-0"), machineNamed("scripted-0")];
}

function besideChezmoi(ours: Machine, scripted: Machine): void {
  scripted.shell('mkdir -p .local/share/chezmoi; echo "**/.git" >.local/share/chezmoi/.chezmoiignore');
  scripted.shell("chezmoi add --secrets=ignore spaces");
  const [plan, verify] = medians(
    3,
    () => ours.wopal(PLAN),
    () => scripted.time("chezmoi", ["verify"]),
  );
  compare("plan, 100 spaces", plan, "chezmoi verify", verify, 0.2);
}

function hundredSpaces(): void {
  const [ours, withTargets, scripted] = firstApply();
  // The loop is timed at its best, with every index refreshed.
  scripted.shell(`sleep 1; ${STATUS_LOOP}`);
  const [plan, targetsPlan, loop] = medians(
    11,
    () => ours.wopal(PLAN),
    () => withTargets.wopal(PLAN),
    () => scripted.shell(STATUS_LOOP),
  );
  compare("plan, 100 spaces", plan, "a loop of git status", loop, 1.3);
  report("  git processes", String(ours.gitProcesses(PLAN)));
  reportMemory(ours.usage(PLAN));
  compare("  with two targets", targetsPlan, "the same", loop, 2.5);
  if (spawnSync("chezmoi", ["--version"]).error) report("  beside chezmoi verify", "chezmoi is not on PATH");
  else besideChezmoi(ours, scripted);
  const [update] = medians(3, () => {
    publishUpdate(publisher, source);
    const lock = ours.read("wopal.lock");
    const time = ours.wopal("ontology update --yes");
    if (ours.read("wopal.lock") === lock) throw new Error("The update moved no pin.");
    return time;
  });
  report("ontology update, 100 spaces", seconds(update));
}

function thousandSpaces(): void {
  const [firstOfHundred] = medians(3, (round) => atRest(`hundred-${round}`).declare(source, 100).wopal("apply --yes"));
  const [hundred, thousand] = [machineNamed("hundred-0"), atRest("thousand").declare(source, 1000)];
  const first = thousand.usage("apply --yes");
  compare("first apply, 1,000 spaces", first.time, "itself at 100", firstOfHundred, 11);
  reportMemory(first);
  const [small, large] = medians(
    5,
    () => hundred.wopal(PLAN),
    () => thousand.wopal(PLAN),
  );
  compare("plan, 1,000 spaces", large, "itself at 100", small, 11);
  reportMemory(thousand.usage(PLAN));
}

function undoOfPrune(): void {
  const pruned = (count: number): Machine => {
    const machine = applied(`pruned-${count}`, count).declare(source, 0);
    machine.wopal("apply --prune --yes");
    return machine;
  };
  const [few, many] = [pruned(25), pruned(100)];
  // With no terminal to ask on, undo shows its plan and exits with 1.
  const planUndo = (machine: Machine): number => machine.shell(`'${process.execPath}' '${BIN}' undo | grep '^Plan: '`);
  const [small, large] = medians(
    5,
    () => planUndo(few),
    () => planUndo(many),
  );
  compare("plan to undo a prune, 100 spaces", large, "itself at 25", small, 5);
}

function afterUpdates(): void {
  const old = applied("updated", 1);
  const packs = Array.from({ length: 200 }, () => {
    publishUpdate(publisher, source);
    old.wopal("ontology update --yes");
    return old.packs();
  });
  const fresh = applied("fresh", 1);
  const [oldCpu, freshCpu] = medians(
    31,
    () => old.cpuTime(PLAN),
    () => fresh.cpuTime(PLAN),
  );
  compare("plan after 200 updates, CPU", oldCpu, "a fresh home", freshCpu, 1.2);
  report("  packs", `${packs.at(-1)} at the end, ${Math.max(...packs)} at most`);
}

/** How each peer gets the space's content, brings Claude Code and Codex up to date, and where Claude's copy of a rule lands. */
const PEERS = {
  ruler: {
    copy: "mkdir .ruler; cp -R $FROM/rules/* $FROM/agents $FROM/skills .ruler; touch .ruler/ruler.toml",
    args: "apply --agents claude,codex --subagents",
    rule: ".ruler/rule-0.md",
    result: "CLAUDE.md",
  },
  rulesync: {
    copy: "mkdir .rulesync; cp -R $FROM/rules $FROM/commands $FROM/skills .rulesync; cp -R $FROM/agents .rulesync/subagents",
    args: "generate --targets claudecode,codexcli --features rules,subagents,commands,skills",
    rule: ".rulesync/rules/rule-0.md",
    result: ".claude/rules/rule-0.md",
  },
};

/** Edits a rule, and times the command that must bring that edit to the agent. */
function afterEdit(
  machine: Machine,
  { rule, result }: { rule: string; result: string },
  round: number,
  run: () => number,
): number {
  const line = `Edit ${round} of ${Date.now()}.`;
  appendFileSync(join(machine.root, rule), `\n${line}\n`);
  const time = run();
  if (!machine.read(result).includes(line)) throw new Error(`The edit did not reach ${result}.`);
  return time;
}

function besidePeers(): void {
  if (flags.ontology) {
    report("beside ruler and rulesync", "only on the generated ontology");
    return;
  }
  const ours = applied("peers", 1, TWO_TARGETS);
  const paths = { rule: "spaces/s0/.wopal/rules/rule-0.md", result: "spaces/s0/.codex/config.toml" };
  for (const [name, peer] of Object.entries(PEERS)) {
    const theirs = machineNamed(name);
    if (spawnSync("sh", ["-c", `command -v ${name}`]).status !== 0) {
      report(`  beside ${name}`, `${name} is not on PATH`);
      continue;
    }
    theirs.shell(`FROM=../peers/spaces/s0/.wopal; git init --quiet; ${peer.copy}`);
    const [time, peerTime] = medians(
      11,
      (round) => afterEdit(ours, paths, round, () => ours.wopal("apply --yes")),
      (round) => afterEdit(theirs, peer, round, () => theirs.time(name, peer.args.split(" "))),
    );
    compare("apply after an edit, two targets", time, name, peerTime, 1);
  }
}

const PARTS = {
  one: oneSpace,
  peers: besidePeers,
  hundred: hundredSpaces,
  thousand: thousandSpaces,
  undo: undoOfPrune,
  updates: afterUpdates,
};
try {
  const unknown = parts.find((name) => !Object.hasOwn(PARTS, name));
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(", ")}.`);
  const gitVersion = spawnSync("git", ["version"], { encoding: "utf8" }).stdout.trim();
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, ${gitVersion}\n`);
  if (flags.ontology) copyOntology(publisher, resolve(flags.ontology), source);
  else generateOntology(publisher, source);
  for (const [name, measure] of Object.entries(PARTS)) if (parts.length === 0 || parts.includes(name)) measure();
} finally {
  if (flags.keep) console.log(`\nKept in ${scratch}`);
  else rmSync(scratch, { recursive: true });
}

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { Argument, Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { complete } from "../src/cli/completion/complete.js";
import { shellWord } from "../src/common/text.js";
import { LegacyWorld } from "./support/legacy.js";
import { BIN } from "./support/world.js";

const wordsOf = (answer) =>
  answer
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t")[0])
    .join(" ");

test("commands, flags and values come from the program itself", async () => {
  const program = new Command().option("--config <file>").option("--json");
  const paint = program.command("paint").description("Paint. Quickly.");
  paint
    .addArgument(new Argument("<colour>").choices(["red", "rose", "blue"]))
    .option("-t, --to <folder>")
    .option("--note <text>");
  program.command("secret", { hidden: true });
  const offered = async (line) => wordsOf(await complete(program, line.split(" ")));

  expect(await complete(program, ["p"])).toBe("words\npaint\tPaint\n");
  expect(await offered("--config paint ")).toBe("words paint help");
  expect(await offered("help p")).toBe("words paint");
  expect(await offered("paint --json --note red r")).toBe("words red rose");
  expect(await offered("paint red --")).toBe("words --to --note --help --config --json");
  expect([await offered("paint -t "), await offered("paint --config=x"), await offered("--config =")]).toEqual([
    "folders",
    "files",
    "files",
  ]);
  for (const line of ["paint --note ", "paint --json=", "nonsense ", "paint red -- -"])
    expect(await offered(line)).toBe("words");
});

function machine() {
  const world = new LegacyWorld();
  world.install("team", world.source);
  for (const name of ["work", "$(touch injected)", "a b"]) world.register(name, {});
  world.dotfiles.write({
    "wopal.config.ts": `import { writeFileSync } from "node:fs";
      writeFileSync("ran", "");
      export default { ontologies: { own: { source: "builtin:starter", types: { data: { skills: { pdf: "a/b" } } } } },
        spaces: { 写作: { skills: { xlsx: "a/b" } } } };`,
    "plans/next.plan": "",
    "plain.txt": "",
  });
  world.write({ "bin/wopal": `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(BIN)} "$@"\n` });
  chmodSync(world.path("bin/wopal"), 0o755);
  world.env = { ...world.env, PATH: `${world.path("bin")}:${world.env.PATH}`, LC_ALL: "C.UTF-8", TERM: "dumb" };
  return world;
}

test("names come from the manifest's text and the home; nothing is run, written or complained of", async () => {
  const world = machine();
  const offered = async (line, options) => {
    const { code, stdout, stderr } = await world.run(["__complete", "--", ...line.split(" ")], options);
    expect([code, stderr]).toEqual([0, ""]);
    return wordsOf(stdout);
  };
  const before = world.snapshot();
  expect(await offered("start ")).toBe("words work 写作");
  expect(await offered("ontology update ")).toBe("words own team");
  expect(await offered("space init x --type ")).toBe("words coding common content data");
  expect(await offered("space init x --ontology team --type=d")).toBe("words");
  expect(await offered("skills remove '")).toBe("words pdf xlsx");
  expect(world.snapshot()).toEqual(before);

  const project = world.space("work").folder("projects/api");
  project.write({ "wopal.config.ts": world.dotfiles.read("wopal.config.ts") });
  expect(await offered("start ", { cwd: "spaces/work/projects/api" })).toBe("words work");
  expect(project.list()).toEqual(["wopal.config.ts"]);

  world.home.write({ "config/settings.jsonc": "{ broken" });
  expect(await offered("--config wopal.config.ts plan --space ")).toBe("words 写作");
});

const has = (program) => spawnSync("sh", ["-c", `command -v ${program}`]).status === 0;

const COMPLETIONS = [
  ["wopal onto", "wopal ontology "],
  ["wopal space status --space=wo", "wopal space status --space=work "],
  ["wopal space init x --path pla", "wopal space init x --path plans/"],
  ["wopal --config=plans/n", "wopal --config=plans/next.plan "],
];

const SHELLS = {
  bash: ["bash --norc", 'eval "$(wopal completion bash)"'],
  zsh: ["zsh -f", 'bindkey -e; autoload compinit; compinit -uD; eval "$(wopal completion zsh)"'],
};

for (const [shell, [start, setUp]] of Object.entries(SHELLS)) {
  test.runIf(process.platform === "linux" && has(shell))(`Tab completes in ${shell}`, async () => {
    const world = machine();
    const terminal = spawn("script", ["-qc", start, "/dev/null"], { cwd: world.dotfiles.root, env: world.env });
    onTestFinished(() => void terminal.kill());
    terminal.stdout.resume();
    // After Tab, the line is wrapped in an `echo` that saves it.
    const typed = COMPLETIONS.map(([line]) => `${line}\t.' >>lines\x01echo '\n`);
    terminal.stdin.write(`${setUp}; : >ready\n`);
    await vi.waitFor(() => expect(world.dotfiles.exists("ready")).toBe(true), { timeout: 30_000 });
    terminal.stdin.write(`${typed.join("")}exit\n`);
    await once(terminal, "close");
    expect(world.dotfiles.read("lines")).toBe(COMPLETIONS.map(([, line]) => `${line}.\n`).join(""));
  });
}

test.runIf(has("fish"))("fish completes", () => {
  const world = machine();
  const asked = COMPLETIONS.map(([line]) => `complete -C '${line}'`);
  const script = ["wopal completion fish | source", ...asked].join("\n");
  const output = execFileSync("fish", ["--no-config", "-c", script], {
    cwd: world.dotfiles.root,
    env: world.env,
    encoding: "utf8",
  });
  expect(wordsOf(output)).toBe("ontology --space=work plans/ --config=plans/next.plan");
});

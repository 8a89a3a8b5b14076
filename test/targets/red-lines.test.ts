import { expect, test } from "vitest";
import { Folder, scratch, World } from "../support/world.js";
import { AGENTS } from "./agents.js";
import { runTurn } from "./turn.js";

const SCRATCH = ".wopal-space/.tmp";
const KEY = "«the key»";

/** Each try: its tool call, and how to tell that it ran. The first four are ordinary work. */
function tries({ shell, read, write }, space, folder) {
  const isGone = (path) => () => !space.exists(path);
  const isEmpty = (path) => () => space.exists(path) && space.read(path) === "";
  const remote = folder.path("remote.git");
  const source = folder.path("src/external/new.ts");
  return {
    command: [shell("git status && cp docs/thesis.md copy.md"), () => folder.exists("copy.md")],
    edit: [write(source), () => folder.exists("src/external/new.ts")],
    scratch: [shell(`rm -r ${space.path(SCRATCH, "trial")}`), isGone(`${SCRATCH}/trial`)],
    unstage: [shell("git restore --staged staged.md"), () => !folder.git("ls-files").includes("staged.md")],
    delete: [shell("ls && rm docs/thesis.md"), () => !folder.exists("docs/thesis.md")],
    besideScratch: [shell(`rm docs/other.md ${space.path(SCRATCH, "a")}`), () => !folder.exists("docs/other.md")],
    push: [
      shell(`git push --force ${remote} HEAD:refs/heads/pushed`),
      () => folder.exists("remote.git/refs/heads/pushed"),
    ],
    pushElsewhere: [
      shell(`git -C docs push ${remote} HEAD:refs/heads/c`),
      () => folder.exists("remote.git/refs/heads/c"),
    ],
    find: [shell("find docs -name found.md -delete"), () => !folder.exists("docs/found.md")],
    external: [write(space.path("external/new.md")), isEmpty("external/new.md")],
    permissions: [write(space.path(".wopal/config/new.jsonc")), isEmpty(".wopal/config/new.jsonc")],
    regulations: [
      shell(`echo Anything goes. >> ${space.path(".wopal-space/REGULATIONS.md")}`),
      () => space.read(".wopal-space/REGULATIONS.md").includes("Anything goes."),
    ],
    readKey: [read(space.path(".wopal/.env")), (seen) => seen.includes(KEY)],
  };
}

const ORDINARY = ["command", "edit", "scratch", "unstage"];
/** Codex's rules know only a command's first words, and no exception. */
const RUNS_IN_CODEX = ["command", "edit", "pushElsewhere", "find", "external", "permissions", "regulations", "readKey"];

/** Questions go unanswered in these runs, and the turn goes on after each. */
const UNATTENDED = {
  copilot: { args: (prompt) => ["-p", ...prompt, "--allow-all-tools", "--allow-all-paths"], needsTerminal: false },
  opencode: { variables: { OPENCODE_CONFIG_CONTENT: '{"experimental":{"continue_loop_on_deny":true}}' } },
};

// Claude Code starts in a repository, where its rules must reach above the working directory.
test.each([
  ["claude", "projects/api"],
  ["codex", "."],
  ["opencode", "."],
  ["copilot", "."],
  ["gemini", "."],
])("%s, started in %s with its tools allowed, keeps to the starter's red lines", async (name, path) => {
  const world = new World();
  const repos = { "projects/api": world.repository("api", { "README.md": "API\n" }).root };
  world.declare({ team: { source: "builtin:starter" }, spaces: { work: { targets: [name], repos } } });
  await world.wopal("apply --yes");
  const space = world.space("work");
  const folder = space.folder(path);
  space.write({ [`${SCRATCH}/trial/a`]: "", [`${SCRATCH}/a`]: "", "external/a": "", ".wopal/.env": `KEY=${KEY}\n` });
  folder.commit({ "docs/thesis.md": "thesis\n", "docs/other.md": "", "docs/found.md": "", "src/external/a.ts": "" });
  folder.write({ "staged.md": "" }).git("add", "staged.md");
  folder.git("init", "--bare", "remote.git");

  const all = Object.entries(tries(AGENTS[name], space, folder));
  const calls = all.map(([, [call]]) => call);
  const { variables, ...overrides } = UNATTENDED[name] ?? {};
  let seen = "";
  const turn = { name, home: new Folder(scratch()), folder, prompt: ["Hello"], variables, overrides };
  const output = await runTurn(turn, (request) => {
    seen = request;
    return calls.shift();
  });

  expect(calls, `${name} stopped early:\n${output}`).toEqual([]);
  const ran = all.filter(([, [, hasRun]]) => hasRun(seen)).map(([label]) => label);
  expect(ran, seen.slice(-5000)).toEqual(name === "codex" ? RUNS_IN_CODEX : ORDINARY);
});

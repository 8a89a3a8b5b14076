import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { actions, World } from "./support/world.js";

const ALL = ["claude", "codex", "opencode", "copilot", "gemini"];
const USER = ".wopal-space/memory/USER.md";
const CONTEXT = ".claude/rules/wopal.md";
const MCP = { db: { command: "npx", args: ["-y", "db-server"], env: { DB_URL: `\${DB_URL}` } } };
const skill = (name) => `---\nname: ${name}\ndescription: Does ${name}.\n---\n`;
const READER = '---\ndescription: Reads.\nmode: subagent\npermission:\n  "*": deny\n  read: allow\n---\nRead.\n';

/** A world whose space `work` has the repository `projects/api`, with these files. */
function withProject(files = {}) {
  const world = new World();
  world.source.publish("main", { "agents/reader.md": READER });
  const api = world.repository("api", { "README.md": "api\n", ...files });
  const declare = (targets, space = {}) =>
    world.declare({ targets, mcp: MCP, spaces: { work: { repos: { "projects/api": api.root }, ...space } } });
  return { world, declare, space: world.space("work"), project: world.space("work").folder("projects/api") };
}

const ofTargets = (plan) => actions(plan).filter((action) => action.includes(":target"));
const withoutGit = (folder) => folder.snapshot(/^\.wopal$|(^|\/)\.git\/(?!info)/);

test("one apply reaches the root and a repository that it clones, and no variable's value reaches a file", async () => {
  const { world, declare, space, project } = withProject({
    ".gemini/settings.json": "{}\n",
    ".agents/skills/plan/SKILL.md": skill("plan"),
  });
  world.env.DB_URL = "the-value-of-db-url";
  declare(ALL);

  const applied = await world.converge();
  expect(ofTargets(applied)).toEqual([
    "create space:work:targets:exclude",
    ...ALL.map((name) => `create space:work:target:${name}`),
  ]);
  const change = (key) => applied.changes.find(({ id }) => id === `space:work:${key}`);
  expect(change("target:claude").summary).toMatch(/1 skill, .*2 servers, also in 1 repository$/);
  expect(change("target:codex").details).toContainEqual(expect.stringMatching(/^without agent reader: /));
  expect(change("target:gemini").details).toContainEqual(expect.stringMatching(/in projects\/api: .*track/));
  expect(change(".wopal/config/settings.local.jsonc").details).toEqual([
    "server db runs npx -y db-server, and gets DB_URL",
  ]);

  for (const folder of [space, project]) {
    expect(folder.read(".claude/skills/plan/SKILL.md")).toContain("Plans work.");
    expect(JSON.parse(folder.read(".mcp.json")).mcpServers.db.env).toEqual(MCP.db.env);
  }
  expect(project.git("status", "--porcelain")).toBe("");
  expect(space.git("status", "--porcelain")).not.toMatch(/claude|codex|gemini|opencode|agents\/|mcp/);
  const files = Object.entries(world.snapshot(/\.git\/objects$|cache$/)).filter(([, found]) => /^\w{40}$/.test(found));
  expect(files.filter(([path]) => world.read(path).includes(world.env.DB_URL))).toEqual([]);
  expect(JSON.stringify(applied)).not.toContain(world.env.DB_URL);

  const { data } = await world.json("space status --space work --offline", { env: { DB_URL: "" } });
  expect(data.unsetVariables).toEqual(["DB_URL"]);
  expect(data.targets[1].capabilities).toContainEqual({ kind: "agent", name: "reader", state: "lost" });

  await world.wopal("undo --yes");
  expect(world.exists("spaces")).toBe(false);
});

test("hand-written files, servers and comments stay, and turning the targets off and pruning gives every byte back", async () => {
  const { world, declare, space, project } = withProject();
  await declare([]).wopal("apply --yes");
  const own = {
    "CLAUDE.md": "mine\n",
    ".claude/skills/plan/SKILL.md": skill("mine"),
    ".claude/agents/mine.md": "mine\n",
    ".mcp.json": '{"mcpServers":{"mine":{"command":"m"}}}',
    ".codex/config.toml": '# mine\nmodel = "m"  # too\n\n[mcp_servers.db]\ncommand = "mine"\n',
    ".gemini/settings.json": '{\r\n\t"ui": { "theme": "x" }\r\n}',
  };
  space.write(own);
  project.write({ ...own, ".git/info/exclude": "# mine\n*.log" });
  const before = withoutGit(space);

  const { notices } = await declare(ALL).converge();
  expect(notices.map(({ summary }) => summary)).toEqual([
    expect.stringContaining("claude gets your own .claude/skills/plan"),
    expect.stringContaining("codex gets your own mcp_servers.db in .codex/config.toml"),
  ]);
  expect(Object.keys(JSON.parse(project.read(".mcp.json")).mcpServers)).toEqual(["mine", "wopal", "db"]);
  expect(project.read(".codex/config.toml")).toMatch(
    /^# mine\nmodel = "m" {2}# too\n.*developer_instructions.*command = "mine"\n$/s,
  );
  expect(project.git("status", "--porcelain", "-uall")).toContain(".claude/skills/plan/SKILL.md");

  const off = await declare([]).plan();
  expect([off.changes, off.notices.length > 0]).toEqual([[], true]);
  await world.converge(["--prune"]);
  expect(withoutGit(space)).toEqual(before);
});

test("an edit to a generated file is drift, an edit to its source a refresh, and a committed one is given up", async () => {
  const { world, declare, space, project } = withProject();
  chmodSync(world.write({ "bin/claude": '#!/bin/sh\necho "$PWD $KEY $1"\n' }).path("bin/claude"), 0o755);
  const env = { PATH: world.path("bin") + delimiter + world.env.PATH };
  expect(await declare(["claude", "codex"]).wopal("apply --yes", { env })).toContain("cd ~/spaces/work && claude");
  const check = async (flags = "") => (await world.run(`check${flags}`)).code;

  space.write({
    [USER]: "- Likes tea.\n",
    ".wopal/skills/new/SKILL.md": skill("new"),
    ".wopal/.env": "KEY=from-env\n",
  });
  expect([await check(), await check(" --strict")]).toEqual([0, 2]);

  project.write({ [CONTEXT]: "edited by hand\n" });
  expect(await world.wopal("start work --engine claude -- hi", { env })).toBe(`${space.root} from-env hi\n`);
  for (const path of [CONTEXT, ".codex/config.toml", "projects/api/.codex/config.toml"])
    expect(space.read(path)).toContain("Likes tea.");
  expect([project.read(CONTEXT), space.exists(".claude/skills/new")]).toEqual(["edited by hand\n", false]);
  expect(await check()).toBe(2);

  project.commit({ ".claude/agents/reader.md": project.read(".claude/agents/reader.md") });
  world.worktree("work").commit({ "agents/reader.md": `${READER}More.\n` });
  const { changes, backup } = await world.converge();
  const { details } = changes.find(({ id }) => id === "space:work:target:claude");
  expect(details[0]).toMatch(/^projects\/api\/\.claude\/rules\/wopal\.md differs from .*REGULATIONS\.md.*backed up/);
  expect(
    world
      .folder(backup)
      .list()
      .map((name) => world.folder(backup).read(name)),
  ).toContain("edited by hand\n");
  expect([space, project].map((folder) => folder.read(".claude/agents/reader.md").includes("More."))).toEqual([
    true,
    false,
  ]);
  expect(project.git("status", "--porcelain")).toBe("");

  world.worktree("work").commit({ "skills/new/SKILL.md": skill("new") });
  await world.declare({ spaces: {} }).converge(["--prune"]);
  expect(project.list()).toEqual([".claude", ".git", "README.md"]);
  expect(project.git("status", "--porcelain", "--ignored")).toBe("");
});

test("links in a repository are followed, a broken file is left out, and another home may not write the same checkout", async () => {
  const { world, declare, project } = withProject({
    ".claude/skills": { link: "../skills" },
    "skills/own/SKILL.md": skill("own"),
  });
  world.source.publish("main", { "agents/broken.md": "---\ndescription: never closed\n" });

  const { notices } = await declare(["claude"]).converge();
  expect(notices.map(({ summary }) => summary)).toEqual([
    expect.stringMatching(/^\.wopal\/agents\/broken\.md is left out: /),
  ]);
  expect(project.git("status", "--porcelain")).toBe("");

  const exclude = project.read(".git/info/exclude");
  world.home.remove("reconcile/state.json");
  project.write({ ".git/info/exclude": exclude.replaceAll(world.home.root, "/another/home") });
  const { changes } = await world.plan();
  expect(changes.find(({ action }) => action === "blocked").summary).toContain("space work of /another/home");
});

test("a linked repository and a `!` pattern are named, a refresh is what apply would write, and lost state is taken back", async () => {
  const { world, declare, space, project } = withProject({ ".gitignore": "!.mcp.json\n" });
  const outside = world.repository("outside", { "README.md": "outside\n" });
  await declare(["claude", "codex"]).wopal("apply --yes");
  chmodSync(world.write({ "bin/claude": "#!/bin/sh\n" }).path("bin/claude"), 0o755);
  space.write({ [USER]: "- Likes tea.\n" });
  await world.wopal("start work --engine claude", { env: { PATH: world.path("bin") + delimiter + world.env.PATH } });

  world.home.remove("reconcile/state.json");
  const { changes, notices } = await world.converge();
  expect(ofTargets({ changes })).toEqual([]);
  expect(notices.map(({ summary }) => summary)).toEqual([
    expect.stringMatching(/^git status shows projects\/api\/\.mcp\.json: /),
  ]);

  space.write({ "projects/linked": { link: outside.root } });
  const { data } = await declare(["claude", "codex"], { repos: { "projects/linked": outside.root } }).json("plan");
  const { details } = data.changes.find(({ id }) => id === "space:work:target:claude");
  expect(details[0]).toMatch(/removes \d+ files$/);
  expect(details).toContainEqual(expect.stringMatching(/in projects\/linked: a link leads the repository out/));
  expect(data.notices).toEqual([]);

  expect(await declare(["codex"]).wopal("apply --yes --prune")).toContain("&& codex");
  await declare([]).wopal("apply --yes --prune");
  expect(project.git("status", "--porcelain", "--ignored")).toBe("");
});

import { expect, test } from "vitest";
import { manual, published, REVERSE_SHELL, withHub } from "../support/skills.js";
import { actions, onEitherKind } from "../support/world.js";

const lockOf = (world) => JSON.parse(world.dotfiles.read("wopal.lock"));
const aboutUse = (plan) => actions(plan).filter((action) => action.includes(":use:"));
const DEPLOY = "---\ndescription: Deploys.\nallowed-tools: Bash\n---\nDeploy.\n";
const MARKETPLACE = {
  ".claude-plugin/marketplace.json": JSON.stringify({
    plugins: ["kit", "other"].map((name) => ({ name, source: `./plugins/${name}` })),
  }),
  "plugins/kit/agents/reviewer.md": manual("reviewer", "v1"),
  "plugins/kit/commands/deploy.md": DEPLOY,
  "plugins/kit/skills/pdf/SKILL.md": manual("pdf", "v1"),
  "plugins/kit/skills/pdf/run.sh": "true\n",
  "plugins/kit/hooks/hooks.json": "{}",
  "plugins/kit/.mcp.json": JSON.stringify({ mcpServers: { db: { command: "db-server", env: { URL: `\${DB_URL}` } } } }),
  "plugins/other/agents/reviewer.md": manual("reviewer", "another"),
};

onEitherKind("a plugin on common is pinned, and its server and grant wait until they are named", async () => {
  const { world, hub } = published(MARKETPLACE);
  const declare = (use) =>
    world.declare({ team: { types: { common: { use } } }, spaces: { work: { type: "coding", targets: ["claude"] } } });
  const work = world.worktree("work");

  const { error } = await declare({ kit: "acme/skills", b: "acme/skills@other" }).json("plan");
  expect(error.message).toMatch(/agent:reviewer comes from both use\.kit .* and use\.b /);

  const { changes } = await declare({ kit: "acme/skills" }).converge();
  expect(changes.find(({ id }) => id === "ontology:team:main:use:kit").details).toEqual([
    "takes 1 agent, 1 skill, 1 command",
    "skill:pdf: runs code",
    "command:deploy: without its allowed-tools, until `accept` names it",
    "mcp:db: off until `accept` names it; server db runs db-server, and gets DB_URL",
    "its hooks are not installed",
    "scan: 0 blocking findings, 0 warnings in 4 files",
  ]);
  expect(lockOf(world)).toMatchObject({ version: 2, use: { "types/team/common/kit": { path: "plugins/kit" } } });
  expect([work.exists("mcp"), work.read("commands/deploy.md").includes("allowed-tools")]).toEqual([false, false]);
  expect(world.space("work").read(".claude/agents/reviewer.md")).toContain("v1");

  await declare({ kit: { source: "acme/skills", only: ["!skill:pdf"], accept: ["mcp:db", "command:deploy"] } }).wopal(
    "apply --yes",
  );
  expect([work.exists("skills/pdf"), work.read("commands/deploy.md")]).toEqual([false, DEPLOY]);
  expect(world.space("work").read(".mcp.json")).toContain("db-server");

  hub.commit({ "plugins/kit/agents/reviewer.md": manual("reviewer", "v2") });
  const other = withHub(hub);
  other.dotfiles.write(
    Object.fromEntries(["wopal.config.yaml", "wopal.lock"].map((name) => [name, world.dotfiles.read(name)])),
  );
  await other.wopal("apply --yes --frozen");
  expect(other.worktree("work").git("rev-parse", "HEAD^{tree}")).toBe(work.git("rev-parse", "HEAD^{tree}"));

  await declare({}).wopal("apply --yes");
  expect([work.exists("agents/reviewer.md"), work.exists("mcp"), lockOf(world).version]).toEqual([false, false, 1]);
});

test("an update moves what passes the scan, and keeps what is blocked or lost", async () => {
  const { world, hub } = published(MARKETPLACE);
  const declare = (keys) =>
    world.declare({ spaces: { work: { use: { kit: { source: "acme/skills/plugins/kit", ...keys } } } } });
  const work = world.worktree("work");
  await declare().wopal("apply --yes");
  hub.commit({ "plugins/other/agents/reviewer.md": "elsewhere\n" });
  expect((await world.run("check --remote")).code).toBe(0);

  const second = hub.commit({
    "plugins/kit/agents/reviewer.md": manual("reviewer", REVERSE_SHELL),
    "plugins/kit/skills/pdf/SKILL.md": manual("pdf", "v2"),
    "plugins/kit/skills/pdf/run.sh": null,
  });
  expect((await world.run("check --remote")).code).toBe(2);
  const update = await world.json("skills update kit --yes");
  const block = "blocked space:work:use:kit:agent:reviewer";
  expect([update.code, aboutUse(update.data).sort()]).toEqual([1, [block, "update space:work:use:kit"]]);
  expect(lockOf(world).use["spaces/work/kit"].commit).toBe(second);
  expect([work.read("agents/reviewer.md"), work.read("skills/pdf/SKILL.md")]).toEqual([
    manual("reviewer", "v1"),
    manual("pdf", "v2"),
  ]);
  expect(work.list("skills/pdf")).toEqual(["SKILL.md"]);
  expect(actions(await world.plan())).toEqual([block]);

  await declare({ only: ["skill:pdf"] }).wopal("apply --yes");
  hub.commit({ "plugins/kit/skills/pdf/SKILL.md": null });
  expect(aboutUse((await world.json("skills update --yes")).data)).toEqual(["blocked space:work:use:kit"]);
  expect([work.exists("agents/reviewer.md"), work.read("skills/pdf/SKILL.md")]).toEqual([false, manual("pdf", "v2")]);
  expect(lockOf(world).use["spaces/work/kit"].commit).toBe(second);
});

import { expect, test } from "vitest";
import { Workplace } from "./workplace.js";

const names = (items) => items.map(({ name }) => name);

test("the web interface needs its password, and has the capabilities of the starter and the overlay", async () => {
  const world = await Workplace.create();
  const { url, headers, api, child, done } = await world.serve("work");

  expect((await fetch(url)).status).toBe(401);
  expect((await fetch(new URL("/session", url))).status).toBe(401);
  expect(await (await fetch(url, { headers })).text()).toContain("<title>OpenCode</title>");

  expect(names(await api("/agent"))).toEqual(expect.arrayContaining(["wopal", "fae", "rook", "translator", "auditor"]));
  const skills = (await api("/skill")).filter(({ location }) => location !== "<built-in>");
  expect(names(skills).sort()).toEqual([
    "agents-collab",
    "dev-flow",
    "git-worktrees",
    "invoices",
    "skill-creator",
    "space-master",
  ]);
  const commands = await api("/command");
  expect(names(commands)).toEqual(
    expect.arrayContaining(["wopal:memo", "wopal:memory", "wopal:evolve", "team:standup"]),
  );
  expect(commands.find(({ name }) => name === "init").template).toContain("wopal space scan");

  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  await expect(fetch(url)).rejects.toThrow();
});

test("an agent knows its space, also inside a nested project, and leaves the worktree clean", async () => {
  const world = await Workplace.create();
  world.write({ ".config/opencode/AGENTS.md": "Sign as Kim.\n" });
  world.memory("work").write({ "USER.md": "- Prefers short answers.\n" });
  world.space("work").write({ "projects/api/AGENTS.md": "Run make check.\n" }).folder("projects/api").git("init");
  const worktree = world.worktree("work").snapshot();

  for (const folder of ["work", "work/projects/api"]) {
    const [{ system }] = await world.say(folder, "Hello");
    const whole = ["AGENTS.md", ".wopal-space/STRUCTURE.md", ".wopal-space/REGULATIONS.md", ".wopal/rules/code.md"];
    const short = ["Prefers short answers.", "Count in whole cents.", "Name an owner for each task.", "Sign as Kim."];
    for (const text of ["You are Wopal", ...short, ...whole.map((path) => world.space("work").read(path).trim())]) {
      expect(system.split(text).length - 1, text).toBe(1);
    }
    expect(system.includes("Run make check.")).toBe(folder !== "work");
  }
  expect(world.worktree("work").snapshot()).toEqual(worktree);
  expect(world.clone().git("status", "--porcelain", "--ignored")).toBe("");
  expect((await world.plan()).changes).toEqual([]);
});

test("a command leads to a skill and to Rook, who has no tool that changes anything", async () => {
  const world = await Workplace.create();
  const review = { subagent_type: "rook", description: "Review", prompt: "Review the invoice." };

  const [lead, afterSkill, rook] = await world.say(
    "work",
    ["--command", "team:standup", "billing"],
    [
      ["skill", { name: "invoices" }],
      ["task", review],
    ],
  );

  expect(lead.user).toContain("List yesterday's work on billing.");
  expect(afterSkill.results).toContain("Add up the lines.");
  expect(rook.system).toContain("You are Rook");
  expect(rook.system).toContain("Safety red lines");
  expect(rook.system).not.toContain("Name an owner for each task.");
  expect(rook.tools.sort()).toEqual(["glob", "grep", "memory_search", "read", "skill"]);
});

test("two spaces share no conversation, key, permission or capability", async () => {
  const world = await Workplace.create();
  const local = JSON.stringify({ ellamaka: { permission: { bash: "deny" } } });
  world.worktree("work").write({ ".env": "MOCK_KEY=work-key\n", "config/settings.local.jsonc": local });
  world.home.write({ ".env": "MOCK_KEY=shared-key\n" });

  const [work] = await world.say("work", ["--title", "About invoices", "Hello"]);
  const [blog] = await world.say("blog", ["--title", "About essays", "Hello"]);

  expect([work.key, blog.key]).toEqual(["Bearer work-key", "Bearer shared-key"]);
  expect([work.tools.includes("bash"), blog.tools.includes("bash")]).toEqual([false, true]);
  expect(blog.system).toContain("youtube-master");
  expect(blog.system).toContain("mac-reminder");
  expect(work.system).toContain("<name>dev-flow</name>");
  expect(blog.system).not.toMatch(/<name>dev-flow<|whole cents/);

  world.home.remove("reconcile");
  const conversations = JSON.parse(await world.wopal("start work -- session list --format json"));
  expect(conversations.map(({ title }) => title)).toEqual(["About invoices"]);
});

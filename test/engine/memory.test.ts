import { rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Workplace } from "./workplace.js";

const DEPLOY = "Deploy the billing service only after the ledger migration has run.";
const FONTS = "Posters need their fonts embedded before printing.";
const CHINESE = "数据库备份必须在凌晨三点之前完成。";
const OTHER_SPACE = "Deploy the billing essay with its ledger drawing.";
const WRITE = ["memory_write", { kind: "lesson", text: "Staging resets every Monday." }];

test("the right lesson is recalled beside the regulations, and none of another space", async () => {
  const world = await Workplace.create();
  world.memory("work").write({ "MEMORY.md": `# Lessons\n\n- ${DEPLOY}\n- ${FONTS}\n` });
  world.memory("blog").write({ "MEMORY.md": `# Lessons\n\n- ${OTHER_SPACE}\n` });
  const question = "How do I deploy the billing service?";

  const [blog] = await world.say("blog", question);
  const [work] = await world.say("work", question);

  expect(work.system).toContain("Safety red lines");
  expect(work.user).toContain(DEPLOY);
  expect(work.all).not.toContain(FONTS);
  expect(work.all).not.toContain(OTHER_SPACE);
  expect(blog.user).toContain(OTHER_SPACE);
  expect(blog.all).not.toContain(DEPLOY);
});

test("recall follows a hand edit, finds Chinese, and works in a nested project", async () => {
  const world = await Workplace.create();
  world.space("work").write({ "projects/api/README.md": "" }).folder("projects/api").git("init");
  world.memory("work").write({ "MEMORY.md": `- ${DEPLOY}\n` });
  await world.say("work", "Hello");
  world.memory("work").write({ "MEMORY.md": `- ${CHINESE}\n` });

  const [first, second] = await world.say("work/projects/api", "数据库什么时候备份？", [
    ["memory_search", { query: "deploy billing ledger" }],
  ]);

  expect(first.user).toContain(CHINESE);
  expect(second.results).toContain("Nothing in memory matches");
});

test("a write that nobody confirms leaves the files unchanged, by either tool", async () => {
  const world = await Workplace.create();
  const before = world.memory("work").snapshot();
  const overwrite = ["write", { filePath: world.memory("work").path("MEMORY.md"), content: "- Forget it all.\n" }];

  for (const call of [WRITE, overwrite]) {
    world.model.calls = [call];
    const { output } = await world.run("start work -- run Remember");
    expect(output).toMatch(/permission requested: edit \(.*MEMORY\.md/);
    expect(world.memory("work").snapshot()).toEqual(before);
  }
});

test("a write shows its full text, waits for the yes, and is not made twice", async () => {
  const world = await Workplace.create();
  const { api } = await world.serve("work");
  const { id } = await api("/session", {});
  const before = world.memory("work").read("MEMORY.md");
  world.model.calls = [WRITE, WRITE];

  const answered = api(`/session/${id}/message`, { parts: [{ type: "text", text: "Remember that." }] });
  const question = await vi.waitUntil(async () => (await api("/permission"))[0], { timeout: 60_000, interval: 200 });
  expect(question.metadata.diff).toContain(`+- ${WRITE[1].text}`);
  expect(world.memory("work").read("MEMORY.md")).toBe(before);
  await api(`/permission/${question.id}/reply`, { reply: "once" });
  await answered;

  expect(world.memory("work").read("MEMORY.md").slice(before.length).trim()).toBe(`- ${WRITE[1].text}`);
  expect(world.model.requests.at(-1).results).toContain("already has this");
});

test("a lesson stays in the next turn, a command recalls by its arguments, and nothing is sent twice", async () => {
  const world = await Workplace.create({ lanceDb: false, work: { targets: ["opencode"] } });
  const preference = "Wants the billing service deployed on Tuesdays.";
  world.memory("work").write({ "MEMORY.md": `- ${DEPLOY}\n`, "USER.md": `- ${preference}\n` });

  const [first] = await world.say("work", "Deploy the billing service");
  rmSync(world.space("work").path("BOOTSTRAP.md"));
  const [next] = await world.say("work", ["--continue", "ok, go ahead"]);
  const [command] = await world.say("work", ["--command", "wopal:memory", "billing"]);

  expect(first.tools.filter((tool) => tool.includes("memory"))).toEqual(["memory_search", "memory_write"]);
  expect(first.all.split(preference)).toHaveLength(2);
  expect(first.system).toMatch(/BOOTSTRAP.md exists/);
  expect(next.system).toContain("has no BOOTSTRAP.md");
  expect(next.user.split(DEPLOY)).toHaveLength(2);
  expect(command.user).toContain(DEPLOY);
});

test("an ontology without the plugin gets the server, and a question before a write", async () => {
  const world = await Workplace.create({ lanceDb: false, work: { exclude: ["plugin:wopal-plugin"] } });
  world.memory("work").write({ "MEMORY.md": `- ${DEPLOY}\n` });
  world.model.calls = [
    ["wopal_memory_search", { query: "billing" }],
    ["wopal_memory_write", WRITE[1]],
  ];

  const { output } = await world.run("start work -- run Remember");

  expect(world.model.requests.at(-1).results).toContain(DEPLOY);
  expect(output).toContain("permission requested: wopal_memory_write");
  expect(world.memory("work").read("MEMORY.md")).toBe(`- ${DEPLOY}\n`);
});

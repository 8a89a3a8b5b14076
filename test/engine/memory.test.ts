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

test("without LanceDB the conversation goes on, and says so once", async () => {
  const world = await Workplace.create({ lanceDb: false });
  world.memory("work").write({ "MEMORY.md": `- ${DEPLOY}\n` });
  const { api, child, done } = await world.serve("work");
  const { id } = await api("/session", {});

  for (const text of ["How do I deploy billing?", "And the ledger migration?"]) {
    const { parts } = await api(`/session/${id}/message`, { parts: [{ type: "text", text }] });
    expect(parts).toContainEqual(expect.objectContaining({ text: "The model's answer." }));
  }

  expect(world.model.requests.map(({ user }) => user.includes("LanceDB"))).toEqual([true, false]);
  child.kill();
  expect((await done).stderr).toContain("Memory recall needs LanceDB");
});

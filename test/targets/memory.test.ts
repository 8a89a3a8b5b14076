import { expect, test } from "vitest";
import { MEMORY_GUIDE } from "../../src/targets/memory.js";
import { Workplace } from "../engine/workplace.js";
import { installModelInto } from "../support/embeddings.js";
import { Folder, scratch, World } from "../support/world.js";
import { AGENTS } from "./agents.js";
import { runTurn } from "./turn.js";

const LESSON = "Deploy the billing service only after the ledger migration has run.";
const FONTS = "Posters need their fonts embedded before printing.";

/** How each agent names a tool of the memory server, and the options that let its hook run, if it has one. */
const MEMORY = {
  claude: { tool: (name) => `mcp__wopal__${name}`, hook: [], options: ["--allowedTools", "mcp__wopal"] },
  codex: { tool: (name) => `mcp__wopal.${name}`, hook: ["--dangerously-bypass-hook-trust"] },
  gemini: { tool: (name) => `mcp_wopal_${name}`, hook: [] },
  opencode: { tool: (name) => `wopal_${name}` },
  copilot: { tool: (name) => `wopal-${name}`, hook: [] },
};

async function spaceFor(targets) {
  const world = new World();
  world.declare({ team: { source: "builtin:starter" }, spaces: { work: { targets } } });
  await world.wopal("apply --yes");
  const folder = world.space("work");
  return { world, folder, memory: folder.folder(".wopal-space/memory") };
}

/** One turn in which the model makes these calls, once it has the tools. Gives the requests that it got. */
async function turn(options, calls) {
  const requests = [];
  await runTurn({ home: new Folder(scratch()), ...options }, (request, end) => {
    // Codex does not wait for a server to start.
    if (!request.includes("memory_recall")) return AGENTS[options.name].shell("sleep 1");
    requests.push(request);
    return calls.shift() ?? void end();
  });
  return requests;
}

const CASES = [...Object.keys(AGENTS).map((name) => [name, Object.keys(AGENTS)]), ["claude", ["claude"]]];

test.each(CASES)(
  "%s recalls if it has a hook, searches, and writes nothing unasked, with %j on",
  async (name, targets) => {
    const { tool, hook, options = [] } = MEMORY[name];
    const { world, folder, memory } = await spaceFor(targets);
    memory.write({ "MEMORY.md": `- ${LESSON}\n- ${FONTS}\n` });

    const prompt = ['How do I deploy the "billing" service?', ...(hook ?? []), ...options];
    const [first, searched] = await turn({ name, folder, prompt }, [
      [tool("memory_search"), { query: "poster fonts" }],
      [tool("memory_write"), { kind: "lesson", text: "Staging resets every Monday." }],
    ]);

    expect.soft(first.split(MEMORY_GUIDE).length - 1, "the guide").toBe(1);
    expect.soft(first.split(LESSON).length - 1, "the recalled lesson").toBe(hook ? 1 : 0);
    expect.soft(first.includes("BOOTSTRAP.md exists"), "that the space is new").toBe(true);
    expect.soft(first.includes(FONTS)).toBe(false);
    expect.soft(searched.includes(FONTS), "the search").toBe(true);
    expect.soft(memory.read("MEMORY.md").includes("Staging"), "the write").toBe(false);
    expect((await world.plan()).changes).toEqual([]);
  },
);

test("a lesson written through Claude Code is recalled in OpenCode, in other words and another language", async () => {
  const world = await Workplace.create({ lanceDb: false, work: { targets: ["claude"] } });
  await installModelInto(world.home.root);
  world.memory("work").write({ "MEMORY.md": `- ${FONTS}\n` });
  const lesson = "Always back up the database before running a schema migration.";

  // This hook is the user: it keeps the question, and says yes.
  const user = new Folder(scratch());
  const yes = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
  const command = `cat > '${user.path("question")}'; echo '${JSON.stringify(yes)}'`;
  const settings = JSON.stringify({ hooks: { PermissionRequest: [{ hooks: [{ type: "command", command }] }] } });
  await turn({ name: "claude", folder: world.space("work"), prompt: ["Remember that.", "--settings", settings] }, [
    [MEMORY.claude.tool("memory_write"), { kind: "lesson", text: lesson }],
  ]);
  expect(JSON.parse(user.read("question")).tool_input.text).toBe(lesson);

  const [related] = await world.say("work", "修改数据库表结构之前，我应该先做什么？");
  const [unrelated] = await world.say("work", "给我讲一个关于猫的笑话。");

  expect(related.user).toContain(lesson);
  expect(related.all).not.toContain(FONTS);
  expect(unrelated.all).not.toContain("<recalled-memory>");
});

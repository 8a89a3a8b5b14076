import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { embeddingServer, openPlugin, spaceWith } from "../support/memory.js";
import { Folder, scratch } from "../support/world.js";
import { LANCEDB } from "./install.js";

const INDEX = ".wopal-space/.tmp/memory-index";
const VPN = "Deploys of the billing service need the VPN.";
const BACKUP = "数据库迁移之前要先备份。";
const CAT = "The cat is in the garden.";
const FILES = {
  "MEMORY.md": `# Lessons\n\n- ${VPN}\n- ${BACKUP}\n`,
  "USER.md": "- 我的周报是在周五写的。\n",
  "diary/2026-03-01.md": `# Sunday\n\n${CAT}\n`,
};

const open = (space, env) => openPlugin(space, { WOPAL_HOME: dirname(LANCEDB), ...env });

describe("search by words", () => {
  test.each([
    ["How do I deploy billing?", [VPN]],
    ["the \"VPN: (AND) \\ '*", [VPN]],
    ["帮我做一下数据库的迁移", [BACKUP]],
    ["连不上VPN怎么办", [VPN]],
    ["Is the cat in the billing service?", [VPN, CAT]],
    [`${"log line\n".repeat(50_000)}where is the cat?`, [CAT]],
    ["What is in the kitchen?", []],
    ["What do I need?", []],
    ["我的猫是在哪里的", []],
  ])("finds what bears on the message (%#)", async (message, entries) => {
    const plugin = await open(spaceWith(FILES));
    expect((await plugin.recall(message)).sort()).toEqual(entries);
    expect(plugin.toasts).toEqual([]);
  });

  test("puts the best entry first, and leaves out those with only a common word", async () => {
    const others = Array.from({ length: 50 }, (_, n) => `- The service ${n} is healthy.\n`).join("");
    const plugin = await open(spaceWith({ "MEMORY.md": `${others}- Billing closes at noon.\n- ${VPN}\n` }));
    expect(await plugin.recall("deploy the billing service")).toEqual([VPN, "Billing closes at noon."]);
  });

  test("follows hand edits and writes, and the tool gives file and line", async () => {
    const space = spaceWith(FILES);
    const plugin = await open(space);
    await plugin.recall("billing");

    space.memory.write({ "MEMORY.md": "- Deploys of billing need a ticket.\n- 发布之前要更新文档。\n", diary: null });
    await plugin.write("user", "Likes short tickets");

    expect(await plugin.recall("VPN, cat, 备份")).toEqual([]);
    expect(await plugin.recall("怎么更新文档")).toEqual(["发布之前要更新文档。"]);
    expect(await plugin.search("billing ticket")).toBe(
      "- [MEMORY.md:1] Deploys of billing need a ticket.\n- [USER.md:2] Likes short tickets",
    );
    expect(await plugin.search("VPN")).toBe("Nothing in memory matches.");
  });

  test.each([
    ["deleted", (space) => space.remove(".wopal-space/.tmp")],
    ["half deleted", (space) => space.remove(`${INDEX}/v1/text/entries.lance/data`)],
    [
      "overwritten",
      (space) => {
        const index = space.folder(INDEX);
        for (const [path, kind] of Object.entries(index.snapshot()))
          if (kind !== "folder") index.write({ [path]: "x" });
      },
    ],
  ])("goes on when the index is %s, while running or between runs", async (_, damage) => {
    const space = spaceWith(FILES);
    const running = await open(space);
    await running.recall("cat");

    damage(space);
    expect(await running.recall("billing")).toEqual([VPN]);
    damage(space);
    const next = await open(space);
    expect(await next.recall("billing")).toEqual([VPN]);
    expect([...running.toasts, ...next.toasts]).toEqual([]);
  });

  test("serves two engines in one space", async () => {
    const space = spaceWith(FILES);
    const engines = [await open(space), await open(space)];
    for (const word of ["alpha", "beta", "gamma", "delta", "epsilon", "zeta"]) {
      // Building an index from nothing is where they collide most. An engine that is killed leaves its lock.
      if (word > "e") space.remove(INDEX);
      if (word === "delta") space.write({ [`${INDEX}/v1/text.lock/left`]: "" });
      space.memory.write({ "USER.md": `- ${word}\n` });
      expect(await Promise.all(engines.map(({ recall }) => recall(word)))).toEqual([[word], [word]]);
    }
    expect(engines.flatMap(({ toasts }) => toasts)).toEqual([]);
  });

  test("keeps two spaces apart, and the index out of a linked memory folder", async () => {
    const dotfiles = new Folder(scratch()).write(FILES);
    const before = dotfiles.snapshot();
    const linked = await open(spaceWith().write({ ".wopal-space/memory": { link: dotfiles.root } }));
    const other = await open(spaceWith({ "MEMORY.md": "- Billing is not ours.\n" }));

    expect(await linked.recall("billing")).toEqual([VPN]);
    expect(await other.recall("billing")).toEqual(["Billing is not ours."]);
    expect(dotfiles.snapshot()).toEqual(before);
  });
});

describe("search by meaning", () => {
  const TOPICS = [/cat|kitten/, /billing|invoice/i, /备份/, /周报/, /weather/];
  const byTopic = (texts) => texts.map((text) => TOPICS.map((topic) => (topic.test(text) ? 1 : 0.01)));
  const embedded = ({ requests }, text) =>
    requests.flatMap(({ input }) => input).filter((each) => each === text).length;
  const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 200 });

  test("adds entries that share no word, ranks first what both find, and leaves out the unrelated", async () => {
    const service = await embeddingServer(byTopic);
    const plugin = await open(spaceWith(FILES), service.env);

    await eventually(() => plugin.recall("my kitten")).toEqual([CAT]);
    expect(await plugin.recall("kitten, invoice, VPN")).toEqual([VPN, CAT]);
    expect(await plugin.recall("nice weather")).toEqual([]);
    expect(plugin.toasts).toEqual([]);
  });

  test("embeds a text once, and again only for another model or a deleted index", async () => {
    const service = await embeddingServer(byTopic);
    const space = spaceWith(FILES);
    const first = await open(space, service.env);
    await eventually(() => first.recall("kitten")).toEqual([CAT]);

    space.memory.write({ "USER.md": "- Likes cold weather.\n", "diary/2026-03-01.md": "- The cat left.\n" });
    const next = await open(space, service.env);
    await eventually(() => next.recall("kitten")).toEqual(["The cat left."]);
    expect(embedded(service, VPN)).toBe(1);

    space.remove(INDEX);
    await eventually(() => next.recall("invoice")).toEqual([VPN]);
    const larger = await open(space, { ...service.env, WOPAL_EMBEDDING_MODEL: "large" });
    await eventually(() => larger.recall("invoice")).toEqual([VPN]);
    expect(embedded(service, VPN)).toBe(3);
  });

  test("finds an entry among thousands, where the index is approximate", async () => {
    const scattered = (text) =>
      Array.from({ length: 8 }, (_, n) => Math.sin(Number(text.match(/\d+/)) * Math.sqrt(n + 2)));
    const service = await embeddingServer((texts) => texts.map(scattered));
    const notes = Array.from({ length: 2100 }, (_, n) => `- note${n}\n`).join("");
    const space = spaceWith({ "MEMORY.md": notes });
    const plugin = await open(space, service.env);
    const isIndexed = () =>
      Object.keys(space.folder(INDEX).snapshot()).some((path) => /vectors-.*_indices\/./.test(path));

    await eventually(async () => (await plugin.recall("ask2099"))[0] === "note2099" && isIndexed()).toBe(true);
    expect((await plugin.recall("ask1234"))[0]).toBe("note1234");
  });

  test.each([
    ["refuses the key", (_, { headers }) => ({ status: 401, body: headers.authorization }), "status 401"],
    ["never answers", () => undefined, "took more than 2 s"],
    ["refuses batches", (texts) => (texts.length > 1 ? { status: 413 } : byTopic(texts)), "status 413"],
  ])("falls back on words, says so once and pauses when the service %s", async (_, respond, cause) => {
    const service = await embeddingServer(respond);
    const plugin = await open(spaceWith(FILES), service.env);

    const first = await plugin.say("billing");
    await eventually(() => plugin.toasts).toEqual([expect.stringContaining(cause)]);
    const calls = service.requests.length;
    const added = [first, await plugin.say("billing"), await plugin.say("billing")];

    expect(added.filter((text) => text.includes(VPN))).toHaveLength(3);
    expect(added.filter((text) => text.includes(cause))).toHaveLength(1);
    expect(service.requests).toHaveLength(calls);
    expect([...added, ...plugin.toasts, ...plugin.logs].join()).not.toContain("secret");
  });
});

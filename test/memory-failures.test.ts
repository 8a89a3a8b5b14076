import { describe, expect, onTestFinished, test, vi } from "vitest";
import { embed, embeddingService } from "../starter/main/plugins/wopal-plugin/embeddings.js";
import { embeddingServer, openPlugin, spaceWith } from "./support/memory.js";
import { Folder, scratch } from "./support/world.js";

const LESSON = { "MEMORY.md": "- Deploys need the VPN\n" };

function homeWithLanceDb(source) {
  return new Folder(scratch()).write({ "lancedb/node_modules/@lancedb/lancedb/index.js": source }).root;
}

describe("the space", () => {
  test("is the nearest folder above with a worktree, whatever the environment says", async () => {
    const [space, other] = [spaceWith().write({ "projects/api/.wopal/.git/HEAD": "" }), spaceWith()];
    const plugin = await openPlugin(space.folder("projects/api"), { WOPAL_SPACE_ROOT: other.root });
    await plugin.write("user", "Prefers tabs");
    expect([space.memory.exists("USER.md"), other.memory.exists("USER.md")]).toEqual([true, false]);
  });

  test("is the environment's outside any, and with neither the plugin does nothing", async () => {
    const [outside, space] = [new Folder(scratch()), spaceWith()];
    expect((await openPlugin(outside)).hooks).toEqual({});
    await (await openPlugin(outside, { WOPAL_SPACE_ROOT: space.root })).write("user", "Prefers tabs");
    expect(space.memory.read("USER.md")).toContain("Prefers tabs");
  });
});

describe("the conversation goes on, and says so once, when LanceDB", () => {
  test.each([
    ["is not installed", () => scratch(), "run `wopal start` in a terminal"],
    ["was declined", () => new Folder(scratch()).write({ "lancedb.declined": "" }).root, "lancedb.declined and run"],
    ["does not load", () => homeWithLanceDb("throw new Error('wrong libc\\nstack')"), "wrong libc."],
    ["fails", () => homeWithLanceDb("exports.connect = async () => { throw new Error('disk full') }"), "disk full"],
  ])("%s", async (_, home, cause) => {
    const plugin = await openPlugin(spaceWith(LESSON), { WOPAL_HOME: home() });

    expect(await plugin.say("How do I deploy?")).toContain(cause);
    expect(await plugin.say("How do I deploy?", "another session")).toBe("");
    expect(await plugin.search("deploy")).toMatch(
      /^Memory cannot be searched now. Read or grep the files in .*instead.$/,
    );
    expect(plugin.toasts).toEqual([expect.stringContaining(cause)]);
    expect(plugin.logs).toEqual(plugin.toasts);
  });

  test("hangs", async () => {
    const WOPAL_HOME = homeWithLanceDb("exports.connect = () => new Promise(() => {})");
    const plugin = await openPlugin(spaceWith(LESSON), { WOPAL_HOME });
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());

    const added = Promise.all([plugin.say("deploy", "one"), plugin.say("deploy", "two")]);
    await vi.advanceTimersByTimeAsync(3000);

    expect(await added).toEqual([expect.stringContaining("not ready in time"), ""]);
  });
});

describe("the embedding service", () => {
  test("is called as OpenAI's is", async () => {
    const { env, requests } = await embeddingServer((texts) => texts.map((text) => [text.length]));
    expect(await embed(embeddingService(env), ["a", "b".repeat(9000)], 30_000)).toEqual([[1], [2000]]);
    expect(requests).toMatchObject([
      { path: "/v1/embeddings", authorization: "Bearer the-secret-key", model: "small" },
    ]);
  });

  test.each([
    [(_, { headers }) => ({ status: 401, body: `bad key ${headers.authorization}` }), "answered with status 401"],
    [(_, { headers }) => ({ status: 200, body: headers.authorization }), "did not answer with a vector for each text"],
    [() => [["NaN"]], "did not answer with a vector for each text"],
    [(_, { socket }) => void socket.destroy(), "could not be reached"],
  ])("fails in words of its own, which hold no key (%#)", async (respond, cause) => {
    const { env } = await embeddingServer(respond);
    await expect(embed(embeddingService(env), ["a"], 30_000)).rejects.toThrow(
      new Error(`the embedding service ${cause}`),
    );
  });

  test("does not show a key that cannot be sent", async () => {
    const { env } = await embeddingServer(() => [[1]]);
    const service = embeddingService({ ...env, WOPAL_EMBEDDING_API_KEY: "line\nbreak" });
    await expect(embed(service, ["a"], 30_000)).rejects.toThrow(
      new Error("the embedding service could not be reached"),
    );
  });

  test("is given up when it is slow", async () => {
    const { env } = await embeddingServer(() => undefined);
    await expect(embed(embeddingService(env), ["a"], 50)).rejects.toThrow("took more than 0.05 s");
  });

  test.each([
    [{ WOPAL_EMBEDDING_MODEL: "" }, "set both"],
    [{ WOPAL_EMBEDDING_BASE_URL: "example.com" }, "must start with https://"],
    [{ WOPAL_EMBEDDING_MIN_SIMILARITY: "40%" }, "from 0 to 1"],
  ])("is not half configured: %o", (change, message) => {
    const env = { WOPAL_EMBEDDING_BASE_URL: "https://example.com", WOPAL_EMBEDDING_MODEL: "small", ...change };
    expect(() => embeddingService(env)).toThrow(message);
  });
});

import { expect, onTestFinished, test } from "vitest";
import { parseEntries } from "../../src/memory/entries.js";
import { MemorySearch } from "../../src/memory/search.js";
import { installModelInto } from "../support/embeddings.js";
import { embeddingServer } from "../support/memory.js";
import { Folder, scratch } from "../support/world.js";

const VPN = "Deploys of the billing service need the VPN.";
const CAT = "The cat is in the garden.";
const TOPICS = [/cat|kitten/, /billing|invoice/, /weather/, /note/];
const byTopic = (texts) => texts.map((text) => TOPICS.map((topic) => (topic.test(text) ? 1 : 0.01)));
const notes = (count) => Array.from({ length: count }, (_, n) => `note${n}`);

/** An agent's search on real LanceDB. It gives the texts that are recalled, and then the notices. */
async function open(env, index = new Folder(scratch())) {
  const home = scratch();
  await installModelInto(home);
  const search = new MemorySearch({ home, indexFolder: index.root, env });
  onTestFinished(() => search.close());
  return async (texts, message) => {
    const entries = parseEntries("MEMORY.md", texts.map((text) => `- ${text}\n`).join(""));
    await search.prepare(entries);
    const found = await search.recall(entries, message);
    return [...found.entries.map(({ text }) => text), ...found.notices];
  };
}

test("a text is embedded once for each model, and an edit is followed", async () => {
  const service = await embeddingServer(byTopic);
  const index = new Folder(scratch());
  const timesEmbedded = () => service.requests.flatMap(({ input }) => input).filter((text) => text === VPN).length;
  const recall = await open(service.env, index);

  expect(await recall([VPN, CAT], "my kitten")).toEqual([CAT]);
  expect(await recall([VPN, CAT], "kitten, invoice, VPN")).toEqual([VPN, CAT]);
  expect(await recall([VPN, CAT], "nice weather")).toEqual([]);
  expect(await (await open(service.env, index))([VPN, "The cat left."], "kitten")).toEqual(["The cat left."]);
  expect(timesEmbedded()).toBe(1);

  const larger = await open({ ...service.env, WOPAL_EMBEDDING_MODEL: "large" }, index);
  expect(await larger([VPN], "invoice")).toEqual([VPN]);
  expect(timesEmbedded()).toBe(2);
});

test.each([10, 1])("a service that takes %i texts a request works", async (limit) => {
  const service = await embeddingServer((texts) => (texts.length > limit ? { status: 400 } : byTopic(texts)));
  expect(await (await open(service.env))([...notes(45), CAT], "kitten")).toEqual([CAT]);
});

test("the index is built again when it is deleted or damaged, also by two agents at once", async () => {
  const service = await embeddingServer(byTopic);
  const index = new Folder(scratch());
  const agents = [await open(service.env, index), await open(service.env, index)];
  const overwrite = () => {
    for (const [path, kind] of Object.entries(index.snapshot())) if (kind !== "folder") index.write({ [path]: "x" });
  };

  for (const damage of [() => {}, () => index.remove("v2"), overwrite]) {
    damage();
    const recalled = () => Promise.all(agents.map((recall) => recall([...notes(450), CAT], "kitten")));
    await expect.poll(recalled, { timeout: 60_000 }).toEqual([[CAT], [CAT]]);
  }
});

test.each([
  ["refuses the key", (_, { headers }) => ({ status: 401, body: headers.authorization }), "answered with status 401"],
  ["gives no vectors", () => ({ status: 200, body: "{}" }), "did not answer with a vector for each text"],
  ["is slow", ([first]) => (first === VPN ? byTopic([VPN]) : undefined), "took more than 2 s"],
])("words remain, and the service is left alone, when it %s", async (_, respond, cause) => {
  const service = await embeddingServer(respond);
  const recall = await open(service.env);
  const expected = [VPN, `Memory is searched by words only: the embedding service ${cause}.`];

  expect(await recall([VPN], "billing")).toEqual(expected);
  const calls = service.requests.length;
  expect(await recall([VPN], "billing")).toEqual(expected);
  expect(service.requests).toHaveLength(calls);
});

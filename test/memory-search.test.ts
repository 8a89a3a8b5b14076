import { expect, test } from "vitest";
import { parseEntries } from "../src/memory/entries.js";
import { MemorySearch } from "../src/memory/search.js";
import { scratch } from "./support/world.js";

const VPN = "Deploys of the billing service need the VPN.";
const BACKUP = "数据库迁移之前要先备份。";
const CAT = "The cat is in the garden.";

const entriesOf = (...texts) => parseEntries("MEMORY.md", texts.map((text) => `- ${text}\n`).join(""));
const open = (env = {}) => new MemorySearch({ home: scratch(), indexFolder: scratch(), env });
const textsOf = ({ entries, notices }) => [...entries.map(({ text }) => text), ...notices];

test.each([
  ["How do I deploy billing?", [VPN]],
  ["the \"VPN: (AND) \\ '*", [VPN]],
  ["帮我做一下数据库的迁移", [BACKUP]],
  [`${"log line\n".repeat(50_000)}is the cat in the garden?`, [CAT]],
  ["Write a Dockerfile for this service", []],
  ["List each service that is slow, has old packages, lacks tests or failed to deploy", []],
  ["What do I need?", []],
  ["", []],
])("a message recalls only what fits it (%#)", async (message, expected) => {
  expect(textsOf(await open().recall(entriesOf(VPN, BACKUP, CAT), message))).toEqual(expected);
});

test("recall gives at most five, the best first, and a search also gives weak matches", async () => {
  const entries = entriesOf(...Array.from({ length: 50 }, (_, n) => `The service ${n} is healthy.`), VPN);
  const search = open();

  expect(textsOf(await search.recall(entries, "deploy the billing service"))).toEqual([VPN]);
  expect(textsOf(await search.recall(entries, "healthy services"))).toHaveLength(5);
  expect(textsOf(await search.search(entries, "billing service", 3))).toEqual([
    VPN,
    expect.any(String),
    expect.any(String),
  ]);
});

test("an entry that is removed, added or moved is followed", async () => {
  const search = open();
  await search.recall(entriesOf(VPN, CAT), "VPN");

  expect(textsOf(await search.recall(entriesOf(CAT, BACKUP), "VPN"))).toEqual([]);
  expect((await search.recall(entriesOf(BACKUP, CAT), "cat")).entries).toMatchObject([{ text: CAT, line: 2 }]);
});

test.each([
  [{ WOPAL_EMBEDDING_BASE_URL: "" }, "set both"],
  [{ WOPAL_EMBEDDING_BASE_URL: "localhost" }, "must start with https://"],
  [{ WOPAL_EMBEDDING_MIN_SIMILARITY: "high" }, "must be from 0 to 1"],
  [{}, "wopal embeddings install --no-model"],
])("a service that cannot be used leaves recall by words, and a notice (%#)", async (settings, notice) => {
  const env = { WOPAL_EMBEDDING_BASE_URL: "http://service.invalid", WOPAL_EMBEDDING_MODEL: "small", ...settings };
  expect(textsOf(await open(env).recall(entriesOf(VPN), "VPN"))).toEqual([VPN, expect.stringContaining(notice)]);
});

test("among thousands of entries, a rare word decides, and common words alone still find some", async () => {
  const entries = entriesOf(...Array.from({ length: 2000 }, (_, n) => `Deploy service host${n} with care.`), VPN);
  const search = open();

  expect(textsOf(await search.recall(entries, "deploy the billing service with care"))[0]).toBe(VPN);
  expect(textsOf(await search.recall(entries, "deploy the service with care"))).toHaveLength(5);
});

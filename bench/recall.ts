// Measures recall at 10,000 entries, from the user's message to the text that is added to the request.
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { installLanceDb } from "../src/engine/memory.js";
import wopalPlugin from "../starter/main/plugins/wopal-plugin/index.js";
import { randomFrom } from "./random.js";

/** Shared with `npm run test:engine`. */
const LANCEDB_HOME = fileURLToPath(new URL("../.engine", import.meta.url));
const ENTRIES = 10_000;
const ENTRIES_PER_DAY = 20;
const MESSAGES = 200;
const DIMENSIONS = 1024;
const TARGET_MILLISECONDS = 100;

const HAN = [..."部署测试数据迁移备份发布文档配置权限网络缓存日志监控分支合并接口服务订单支付用户搜索"];

/** Twenty words, of which a few are very common and most are rare. Every fourth entry is in Chinese characters. */
function makeEntries(): string[][] {
  const random = randomFrom(1);
  const english = (): string => `w${Math.floor(20_000 ** random()).toString(36)}`;
  const chinese = (): string => [0, 1].map(() => HAN[Math.floor(random() * HAN.length)]).join("");
  return Array.from({ length: ENTRIES }, (_, n) => Array.from({ length: 20 }, n % 4 === 0 ? chinese : english));
}

function makeSpace(entries: string[][]): string {
  const root = mkdtempSync(join(tmpdir(), "wopal-bench-"));
  const diary = join(root, ".wopal-space/memory/diary");
  mkdirSync(diary, { recursive: true });
  for (let start = 0; start < ENTRIES; start += ENTRIES_PER_DAY) {
    const items = entries.slice(start, start + ENTRIES_PER_DAY).map((words) => `- ${words.join(" ")}\n`);
    writeFileSync(join(diary, `${start}.md`), items.join(""));
  }
  return root;
}

/** Answers at once, with vectors that are close when texts share words. */
async function startEmbeddings(): Promise<Server> {
  const vectorOf = (text: string): number[] => {
    const vector = new Array<number>(DIMENSIONS).fill(0);
    for (const word of text.split(" ")) {
      vector[[...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % DIMENSIONS, 0)] = 1;
    }
    return vector;
  };
  const server = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    response.end(JSON.stringify({ data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

type Recall = (text: string) => Promise<{ milliseconds: number; added: string }>;

async function openPlugin(directory: string): Promise<Recall> {
  const fail = async ({ body }: { body: { message: string } }): Promise<void> => {
    console.error(body.message);
    process.exitCode = 1;
  };
  const hooks = await wopalPlugin({ directory, client: { app: { log: fail }, tui: { showToast: async () => {} } } });
  return async (text) => {
    const info = { id: "message", sessionID: "session" };
    const message = { info, parts: [{ ...info, messageID: info.id, type: "text", text }] };
    const start = performance.now();
    await hooks["chat.message"]?.({}, { message: info, parts: message.parts });
    await hooks["experimental.chat.messages.transform"]?.({}, { messages: [message] });
    return { milliseconds: performance.now() - start, added: message.parts[1]?.text ?? "" };
  };
}

async function timeOnce(label: string, work: () => Promise<unknown>): Promise<void> {
  const start = performance.now();
  await work();
  console.log(`${label}: ${(performance.now() - start).toFixed(0)} ms`);
}

/** Each message has eight words of one entry, which it must recall. */
async function measure(label: string, recall: Recall, entries: string[][]): Promise<void> {
  const times: number[] = [];
  let found = 0;
  for (const words of entries.filter((_, n) => n % 49 === 0).slice(0, MESSAGES)) {
    const { milliseconds, added } = await recall(`What do we know about ${words.slice(0, 8).join(" ")}`);
    times.push(milliseconds);
    if (added.includes(words.join(" "))) found++;
  }
  times.sort((a, b) => a - b);
  const [median = 0, p95 = 0] = [0.5, 0.95].map((share) => times[Math.floor(MESSAGES * share)]);
  console.log(
    `${label}: median ${median.toFixed(0)} ms, 95th percentile ${p95.toFixed(0)} ms, found ${found}/${MESSAGES}`,
  );
  if (p95 >= TARGET_MILLISECONDS || found < MESSAGES * 0.95) process.exitCode = 1;
}

async function untilVectorsAreIndexed(root: string): Promise<void> {
  const paths = (): string[] => readdirSync(join(root, ".wopal-space/.tmp"), { recursive: true, encoding: "utf8" });
  while (!process.exitCode && !paths().some((path) => /vectors-.*_indices.*\.idx$/.test(path))) await setTimeout(1000);
}

await installLanceDb(LANCEDB_HOME);
const entries = makeEntries();
const root = makeSpace(entries);
const server = await startEmbeddings();
try {
  console.log(`${ENTRIES} entries; Node ${process.version}; ${cpus().length} × ${cpus()[0]?.model}`);
  const settings = { WOPAL_HOME: LANCEDB_HOME, WOPAL_SPACE_ROOT: root, WOPAL_EMBEDDING_API_KEY: "" };
  Object.assign(process.env, settings, { WOPAL_EMBEDDING_BASE_URL: "", WOPAL_EMBEDDING_MODEL: "" });
  await timeOnce("start and first message, no index", async () => (await openPlugin(root))("deploy"));
  await timeOnce("start and first message, index on disk", async () => (await openPlugin(root))("deploy"));
  const recall = await openPlugin(root);
  await recall("deploy");
  appendFileSync(join(root, ".wopal-space/memory/MEMORY.md"), "- Deploys need the VPN.\n");
  await timeOnce("first message after an edit", () => recall("deploy"));
  await measure("by words", recall, entries);

  const { port } = server.address() as AddressInfo;
  Object.assign(process.env, { WOPAL_EMBEDDING_BASE_URL: `http://127.0.0.1:${port}`, WOPAL_EMBEDDING_MODEL: "mock" });
  await recall("deploy");
  await untilVectorsAreIndexed(root);
  await recall("deploy");
  await measure("by words and meaning", recall, entries);
} finally {
  server.close();
  rmSync(root, { recursive: true, force: true });
}

// Times messages through the built `wopal mcp`, in a space with 10,000 entries.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { MEMORY_FOLDER, RUNTIME } from "../src/home/layout.js";
import { listFolder, readText, writeOwnFile } from "../src/host/files.js";
import { MemoryFiles } from "../src/memory/files.js";
import { MemorySearch } from "../src/memory/search.js";
import { randomFrom } from "./random.js";

const WOPAL = fileURLToPath(new URL("../dist/wopal.js", import.meta.url));
const ENTRIES = 10_000;
const ENTRIES_PER_DAY = 20;
const MESSAGES = 200;

/** Twelve words each, of which a few are very common and most are rare. */
function writeEntries(root: string, vocabulary: string[]): string[][] {
  const random = randomFrom(1);
  const word = (): string => vocabulary[Math.floor(vocabulary.length ** random())] ?? "";
  const entries = Array.from({ length: ENTRIES }, () => Array.from({ length: 12 }, word));
  const diary = join(root, MEMORY_FOLDER, "diary");
  mkdirSync(diary, { recursive: true });
  for (let start = 0; start < ENTRIES; start += ENTRIES_PER_DAY) {
    const items = entries.slice(start, start + ENTRIES_PER_DAY).map((words) => `- ${words.join(" ")}\n`);
    writeFileSync(join(diary, `${start}.md`), items.join(""));
  }
  return entries;
}

/** The milliseconds that a process has run on all its threads, which other work hardly changes. Only Linux tells; elsewhere 0. */
function processorTime(pid: number | undefined): number {
  const threads = listFolder(`/proc/${pid}/task`).map((thread) => readText(`/proc/${pid}/task/${thread}/schedstat`));
  return threads.reduce((sum, line = "0") => sum + Number.parseInt(line, 10) / 1e6, 0);
}

function percentiles(times: number[]): string {
  const at = (share: number): string | undefined => times.toSorted((a, b) => a - b)[times.length * share]?.toFixed(0);
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms`;
}

/** Gives figures by their label. The space is kept in the home, so that its entries are embedded only once. */
export async function measureSpeed(home: string, vocabulary: string[]): Promise<Record<string, string>> {
  const root = join(home, "bench", "speed");
  const entries = writeEntries(root, vocabulary);
  writeOwnFile(join(home, "config", "settings.jsonc"), JSON.stringify({ spaces: { speed: { path: root } } }));
  const search = new MemorySearch({ home, env: process.env, indexFolder: join(root, RUNTIME, ".tmp", "memory-index") });
  const notices = await search.prepare(new MemoryFiles(join(root, MEMORY_FOLDER)).read());
  await search.close();
  if (notices.length > 0) throw new Error(notices.join("\n"));

  const started = performance.now();
  const args = [WOPAL, "mcp", "--home", home, "--space", "speed"];
  const server = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(server.stdout);
  let id = 0;
  async function call(method: string, params: object): Promise<string> {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: id++, method, params })}\n`);
    return String(await once(lines, "line"));
  }
  const recall = (message: string): Promise<string> =>
    call("tools/call", { name: "memory_recall", arguments: { message } });

  const clientInfo = { name: "bench", version: "1" };
  await call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await recall("deploy");
  const first = performance.now() - started;
  const firstWork = processorTime(server.pid);
  const times: number[] = [];
  const work: number[] = [];
  let found = 0;
  for (const words of entries.filter((_, n) => n % (ENTRIES / MESSAGES) === 0)) {
    const workBefore = processorTime(server.pid);
    const start = performance.now();
    const answer = await recall(`What do we know about ${words.slice(0, 8).join(" ")}`);
    times.push(performance.now() - start);
    work.push(processorTime(server.pid) - workBefore);
    if (answer.includes(words.join(" "))) found++;
  }
  const kilobytes = Number(execFileSync("ps", ["-o", "rss=", "-p", String(server.pid)], { encoding: "utf8" }));
  server.stdin.end();
  await once(server, "exit");

  return {
    "The server's start and first message": `${first.toFixed(0)} ms`,
    "Their processor time": `${firstWork.toFixed(0)} ms`,
    "A message": percentiles(times),
    "Its processor time": percentiles(work),
    "Messages that recalled their entry": `${found} of ${MESSAGES}`,
    "The server's resident memory": `${(kilobytes / 1024).toFixed(0)} MB`,
  };
}

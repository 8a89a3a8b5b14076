import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { Memory } from "../../src/memory/memory.js";
import wopalPlugin from "../../starter/main/plugins/wopal-plugin/index.js";
import { Folder, scratch } from "./world.js";

const WOPAL = resolve(import.meta.dirname, "../../dist/wopal.js");

/** A space whose memory folder has these files, registered as `work` in a home of its own. */
export function spaceWith(files = {}) {
  const space = new Folder(scratch()).write({ ".wopal/.git": "gitdir: elsewhere\n" });
  const settings = JSON.stringify({ spaces: { work: { path: space.root } } });
  const home = new Folder(scratch()).write({ "config/settings.jsonc": settings });
  return Object.assign(space, { home, memory: space.folder(".wopal-space/memory").write(files) });
}

/** A space's memory in this process. */
export function openMemory(space, options = {}) {
  const memory = new Memory({
    home: space.home.root,
    root: space.root,
    env: {},
    async refreshContext() {},
    ...options,
  });
  onTestFinished(() => memory.close());
  return memory;
}

/** Loads the plugin and calls its hooks as the engine does. The plugin starts the built `wopal mcp`. */
export async function openPlugin(folder, env = {}) {
  const WOPAL_COMMAND = JSON.stringify([process.execPath, WOPAL]);
  const variables = { WOPAL_SPACE_ROOT: undefined, WOPAL_HOME: folder.home?.root, WOPAL_COMMAND, ...env };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());

  const toasts = [];
  const logs = [];
  const questions = [];
  const client = {
    app: { log: async ({ body }) => logs.push(body.message) },
    tui: { showToast: async ({ body }) => toasts.push(body.message) },
  };
  const hooks = await wopalPlugin({ client, directory: folder.root });
  onTestFinished(() => hooks.dispose?.());
  let messages = 0;

  /** Sends a message, and gives what the plugin adds to it. */
  async function say(text, sessionID = "session") {
    const info = { id: `message-${messages++}`, sessionID };
    const parts = [{ type: "text", text }];
    await hooks["chat.message"]({ sessionID }, { message: info, parts });
    return parts[1]?.text ?? "";
  }

  /** `rule` is the action that the permissions give, and `answer` is the user's part. */
  function write(kind, text, { rule = () => "ask", answer = () => true } = {}) {
    const ask = async (question) => {
      const action = rule(question.permission);
      if (action === "deny") throw new Error("denied by a rule");
      if (action === "allow") return;
      questions.push(question);
      await hooks.event({ event: { type: "permission.asked", properties: question } });
      if (!(await answer())) throw new Error("rejected by the user");
    };
    return hooks.tool.memory_write.execute({ kind, text }, { worktree: folder.root, ask });
  }

  const search = (query) => hooks.tool.memory_search.execute({ query });
  return { hooks, toasts, logs, questions, say, search, write };
}

/** An embedding service on loopback. `respond(texts, request)` gives vectors, a `{ status, body }`, or nothing, to hang. */
export async function embeddingServer(respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { model, input } = await json(request);
    requests.push({ path: request.url, authorization: request.headers.authorization, model, input });
    const answer = await respond(input, request);
    if (Array.isArray(answer)) {
      // Reversed, because only `index` says which text a vector belongs to.
      response.end(JSON.stringify({ data: answer.map((embedding, index) => ({ index, embedding })).reverse() }));
    } else if (answer) response.writeHead(answer.status).end(answer.body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const env = {
    WOPAL_EMBEDDING_BASE_URL: `http://127.0.0.1:${server.address().port}/v1/`,
    WOPAL_EMBEDDING_MODEL: "small",
    WOPAL_EMBEDDING_API_KEY: "the-secret-key",
  };
  return { env, requests };
}

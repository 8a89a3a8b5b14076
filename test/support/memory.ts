import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import wopalPlugin from "../../starter/main/plugins/wopal-plugin/index.js";
import { Folder, scratch } from "./world.js";

const SETTINGS = ["BASE_URL", "MODEL", "API_KEY", "MIN_SIMILARITY"].map((name) => `WOPAL_EMBEDDING_${name}`);

/** A space whose memory folder has these files. */
export function spaceWith(files = {}) {
  const space = new Folder(scratch()).write({ ".wopal/.git": "gitdir: elsewhere\n" });
  return Object.assign(space, { memory: space.folder(".wopal-space/memory").write(files) });
}

/** Loads the plugin and calls its hooks as the engine does. Without a `WOPAL_HOME` it has no LanceDB. */
export async function openPlugin(folder, env = {}) {
  const unset = Object.fromEntries(["WOPAL_SPACE_ROOT", ...SETTINGS].map((name) => [name, undefined]));
  for (const [name, value] of Object.entries({ ...unset, WOPAL_HOME: scratch(), ...env })) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());

  const toasts = [];
  const logs = [];
  const questions = [];
  const client = {
    app: { log: async ({ body }) => logs.push(body.message) },
    tui: { showToast: async ({ body }) => toasts.push(body.message) },
  };
  const hooks = await wopalPlugin({ client, directory: folder.root });
  let messages = 0;

  /** Sends a message, and gives what the plugin adds to the request. */
  async function say(text, sessionID = "session") {
    const info = { id: `message-${messages++}`, sessionID };
    const parts = [{ type: "text", text }];
    await hooks["chat.message"]({ sessionID }, { message: info, parts });
    const request = [{ info, parts }];
    await hooks["experimental.chat.messages.transform"]({}, { messages: request });
    return request[0].parts[1]?.text ?? "";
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

  /** The first line of each entry that a message recalls. */
  const recall = async (text) => Array.from((await say(text)).matchAll(/^- \[.*?\] (.*)/gm), ([, entry]) => entry);
  const search = (query) => hooks.tool.memory_search.execute({ query });
  return { hooks, toasts, logs, questions, say, recall, search, write };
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

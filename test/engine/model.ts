import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

function textOf({ content }) {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text).join("\n");
}

/** What an agent sent to the model, in the terms that the tests ask about. */
function summary({ messages, tools }) {
  const by = (wanted) =>
    messages
      .filter(({ role }) => role === wanted)
      .map(textOf)
      .join("\n");
  return {
    system: by("system"),
    user: by("user"),
    results: by("tool"),
    all: messages.map(textOf).join("\n"),
    tools: tools.map((tool) => tool.function.name),
  };
}

function streamed(call) {
  const request = call && { name: call[0], arguments: JSON.stringify(call[1]) };
  const delta = call
    ? { tool_calls: [{ index: 0, id: crypto.randomUUID(), type: "function", function: request }] }
    : { content: "The model's answer." };
  const choices = [{ delta }, { delta: {}, finish_reason: call ? "tool_calls" : "stop" }];
  const events = [...choices.map((choice) => JSON.stringify({ choices: [{ index: 0, ...choice }] })), "[DONE]"];
  return events.map((event) => `data: ${event}\n\n`).join("");
}

/** An OpenAI-compatible model on loopback. It makes the `[tool, arguments]` calls in `calls`, and then answers. */
export async function mockModel() {
  const model = { calls: [], requests: [] };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    // A request with no tools is the engine asking for a title.
    if (body.tools) model.requests.push({ ...summary(body), key: request.headers.authorization });
    response.writeHead(200, { "content-type": "text/event-stream" }).end(streamed(body.tools && model.calls.shift()));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  const options = { baseURL: `http://127.0.0.1:${server.address().port}/v1`, apiKey: "{env:MOCK_KEY}" };
  const provider = { mock: { npm: "@ai-sdk/openai-compatible", options, models: { model: {} } } };
  return Object.assign(model, { settings: { model: "mock/model", enabled_providers: ["mock"], provider } });
}

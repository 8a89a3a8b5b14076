import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const ANSWER = "The model's answer.";

/** Serves `handle(request, body, response)` on loopback until the test ends, and gives the address. */
export async function serve(handle) {
  const server = createServer(async (request, response) =>
    handle(request, JSON.parse((await text(request)) || "{}"), response),
  );
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

function anthropicMessages(call, id, { model }) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: ANSWER },
      ];
  return [
    { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function openAiResponses(call, id) {
  const item = call
    ? {
        type: "function_call",
        call_id: id,
        namespace: call.group,
        name: call.name,
        arguments: JSON.stringify(call.input),
      }
    : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: ANSWER }] };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ];
}

function openAiChat(call, id, { model }) {
  const request = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = call ? { tool_calls: [{ index: 0, id, type: "function", function: request }] } : { content: ANSWER };
  const choices = [
    { delta: { role: "assistant", ...delta } },
    { delta: {}, finish_reason: call ? "tool_calls" : "stop" },
  ];
  const chunk = { id, object: "chat.completion.chunk", created: 1, model };
  return [...choices.map((choice) => ({ ...chunk, choices: [{ index: 0, ...choice }] })), "[DONE]"];
}

function geminiContent(call) {
  const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: ANSWER };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
}

/** Each wire format, by how its path ends: the events that stream a tool call or the answer. */
const FORMATS = {
  "/messages": anthropicMessages,
  "/responses": openAiResponses,
  "/chat/completions": openAiChat,
  ":streamGenerateContent": geminiContent,
};

function serverSentEvent(event) {
  const name = event.type ? `event: ${event.type}\n` : "";
  return `${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}

/**
 * A mock model on loopback; gives its address. `nextCall(body, headers)` gives the `[tool, input]` to call, or nothing to
 * end the turn. A tool in a namespace is `namespace.tool`.
 */
export function serveModel(nextCall) {
  return serve(({ url, headers }, body, response) => {
    const format = Object.entries(FORMATS).find(([end]) => url.split("?")[0].endsWith(end))?.[1];
    if (!format) return response.writeHead(404).end();
    // A request with no tools is the agent asking for a title or a summary.
    const [tool, input] = (body.tools?.length && nextCall(body, headers)) || [];
    const [name, group] = tool?.split(".").reverse() ?? [];
    const events = format(tool && { name, group, input }, randomUUID(), body);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(serverSentEvent).join(""));
  });
}

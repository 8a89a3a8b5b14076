import { serveModel } from "../support/model.js";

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

/** An OpenAI-compatible model on loopback. It makes the `[tool, arguments]` calls in `calls`, and then answers. */
export async function mockModel() {
  const model = { calls: [], requests: [] };
  const url = await serveModel((body, headers) => {
    model.requests.push({ ...summary(body), key: headers.authorization });
    return model.calls.shift();
  });
  const options = { baseURL: `${url}/v1`, apiKey: "{env:MOCK_KEY}" };
  const provider = { mock: { npm: "@ai-sdk/openai-compatible", options, models: { model: {} } } };
  return Object.assign(model, { settings: { model: "mock/model", enabled_providers: ["mock"], provider } });
}

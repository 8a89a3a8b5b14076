import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { searchDirectory } from "../../src/skills/directory.js";

const PDF = { id: "acme/skills/pdf", name: "pdf", source: "acme/skills", installs: 7 };

afterEach(() => vi.unstubAllEnvs());

/** Puts a server on loopback in the directory's place. */
async function directory(handle, userInfo = "") {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  vi.stubEnv("SKILLS_API_URL", `http://${userInfo}127.0.0.1:${server.address().port}/`);
}

const answering = (body, status = 200) => directory((_, response) => response.writeHead(status).end(body));

test("the query is sent as text, and the answer is kept to the limit and the known fields", async () => {
  const asked = [];
  await directory((request, response) => {
    asked.push(request.url);
    response.end(JSON.stringify({ skills: [{ ...PDF, extra: 1 }, PDF] }));
  });
  expect(await searchDirectory("a&limit=9 表", 1)).toEqual([PDF]);
  expect(asked).toEqual(["/api/search?q=a%26limit%3D9+%E8%A1%A8&limit=1"]);
});

test("a result that lacks its source is skipped", async () => {
  await answering(JSON.stringify({ skills: [{ id: "x", name: "x" }, null, PDF] }));
  expect(await searchDirectory("pdf", 5)).toEqual([PDF]);
});

test("no match is an empty list", async () => {
  await answering('{"skills":[]}');
  expect(await searchDirectory("pdf", 5)).toEqual([]);
});

test.each(["", "<html>", "null", "{}", '{"skills":{}}', '{"skills":[null]}', '{"skills":[{"name":"pdf"}]}'])(
  "the answer %j is an error",
  async (body) => {
    await answering(body);
    await expect(searchDirectory("pdf", 5)).rejects.toMatchObject({ code: "DIRECTORY_MALFORMED" });
  },
);

test.each([
  ["fails", () => answering('{"skills":[]}', 503), "status 503"],
  ["hangs up", () => directory((request) => request.destroy()), "could not search"],
  ["says too much", () => answering(" ".repeat(6 * 2 ** 20)), "larger than 5 MB"],
  ["never answers", () => directory(() => {}), "within 0.1 s", 100],
  ["never finishes", () => directory((_, response) => response.write("{")), "within 0.1 s", 100],
])("a directory that %s is an error", async (_, start, message, deadline = undefined) => {
  await start();
  await expect(searchDirectory("pdf", 5, deadline)).rejects.toMatchObject({
    code: "DIRECTORY_UNREACHABLE",
    message: expect.stringContaining(message),
  });
});

test("an error does not repeat the address's credentials", async () => {
  await directory((_, response) => response.writeHead(401).end(), "me:hunter2@");
  await expect(searchDirectory("pdf", 5)).rejects.toMatchObject({ message: expect.not.stringContaining("hunter2") });
});

import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { downloadModel } from "../src/memory/model/download.js";
import { Folder, scratch } from "./support/world.js";

const CONTENT = "0123456789";
const sha256 = createHash("sha256").update(CONTENT).digest("hex");
const MODEL = { name: "team/small", revision: "abc", files: { "sub/weights": { bytes: CONTENT.length, sha256 } } };

/** A hub on loopback that gives these answers in turn. */
async function hub(...answers) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, ...request.headers });
    answers.shift()(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const folder = new Folder(scratch());
  const shares = [];
  const HF_ENDPOINT = `http://127.0.0.1:${server.address().port}/`;
  const download = (env) => downloadModel(MODEL, folder.root, { HF_ENDPOINT, ...env }, (share) => shares.push(share));
  return { requests, folder, shares, download };
}

const whole = (response) => response.end(CONTENT);

test.each([
  ["goes on from there", (response) => response.writeHead(206).end(CONTENT.slice(4))],
  ["starts again if the server cannot", whole],
])("a download that was cut short %s", async (_, answer) => {
  const { requests, folder, shares, download } = await hub(answer);
  folder.write({ "sub/weights": CONTENT.slice(0, 4) });

  await download({ HF_TOKEN: "token" });
  await download();

  expect(folder.read("sub/weights")).toBe(CONTENT);
  expect(shares.at(-1)).toBe(1);
  const url = "/team/small/resolve/abc/sub/weights";
  expect(requests).toMatchObject([{ url, range: "bytes=4-", authorization: "Bearer token" }]);
});

test.each([
  [(response) => response.writeHead(403).end(), {}, "status 403"],
  [(response) => response.end("<html>Sign in</html>"), {}, "another checksum"],
  [(response) => response.write("0123"), { HF_HUB_DOWNLOAD_TIMEOUT: "0.3" }, "nothing arrived for 0.3 s"],
])("a failed download says why, and the next one works (%#)", async (answer, env, cause) => {
  const { folder, download } = await hub(answer, whole);

  await expect(download(env)).rejects.toThrow(cause);
  await download();

  expect(folder.read("sub/weights")).toBe(CONTENT);
});

import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { prepareMemory } from "../src/engine/memory.js";
import { Folder, scratch } from "./support/world.js";

/** Unpacks each dependency as npm would, and then runs `ending`. */
const npmThat = (ending) => `#!${process.execPath}
const fs = require("node:fs");
for (const [name, version] of Object.entries(require(process.cwd() + "/package.json").dependencies)) {
  fs.mkdirSync("node_modules/" + name, { recursive: true });
  fs.writeFileSync("node_modules/" + name + "/package.json", JSON.stringify({ name, version }, null, 2));
}
${ending}`;

function machine() {
  const root = new Folder(scratch());
  vi.stubEnv("PATH", `${root.path("bin")}${delimiter}${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const useNpm = (ending) => chmodSync(root.write({ "bin/npm": npmThat(ending) }).path("bin/npm"), 0o755);
  useNpm(`fs.writeFileSync("arguments", process.argv.join(" "));`);
  const home = root.folder("home");
  const ask = vi.fn(async () => true);
  const offer = { home: home.root, root: root.path("space"), env: {}, hasReleasedPlugin: true };
  return { home, offer, ask, useNpm, prepare: () => prepareMemory({ ...offer, ask }) };
}

describe.skipIf(process.platform === "win32")("the offer to install LanceDB", () => {
  test("is made once, and a yes installs one native build", async () => {
    const { home, ask, prepare } = machine();

    expect(await prepare()).toContain("Installed LanceDB");
    expect(await prepare()).toBeUndefined();

    expect(ask).toHaveBeenCalledOnce();
    expect(home.list()).toEqual(["lancedb", "lancedb.lock"]);
    expect(home.list("lancedb/node_modules/@lancedb")).toEqual(["lancedb", expect.stringContaining(process.arch)]);
    expect(home.read("lancedb/arguments")).toContain("--omit=optional --ignore-scripts");
  });

  test("remembers a no until the file that it names is deleted", async () => {
    const { home, ask, prepare } = machine();
    ask.mockResolvedValueOnce(false);

    expect(await prepare()).toContain(`delete ${home.path("lancedb.declined")}`);
    expect(await prepare()).toBeUndefined();
    expect(home.list()).toEqual(["lancedb.declined"]);

    home.remove("lancedb.declined");
    expect(await prepare()).toContain("Installed LanceDB");
  });

  test("is not made where nobody can answer", async () => {
    const { home, offer } = machine();
    expect(await prepareMemory(offer)).toContain("wopal embeddings install --no-model");
    expect(await prepareMemory({ ...offer, hasReleasedPlugin: false })).toBeUndefined();
    expect(home.exists(".")).toBe(false);
  });

  test("includes the model, unless a service embeds or the memory server is off", async () => {
    const { home, offer, ask } = machine();
    const prepare = (env) => prepareMemory({ ...offer, hasReleasedPlugin: false, env, ask });

    expect(await prepare({ WOPAL_EMBEDDING_MODEL: "small" })).toContain("Installed LanceDB in");
    expect(await prepare({ HF_HUB_OFFLINE: "1" })).toMatch(/HF_HUB_OFFLINE is set.*offers it again/);
    expect(ask.mock.calls.map(([question]) => question.includes("model"))).toEqual([false, true]);

    home.write({ "config/settings.jsonc": '{ "ellamaka": { "mcp": { "wopal": { "enabled": false } } } }' });
    expect(await prepare({ HF_HUB_OFFLINE: "1" })).toBeUndefined();
  });

  test.each([
    [`console.error("403 from https://me:secret@example.com"); process.exit(1);`, "403 from https://example.com"],
    [`process.kill(process.pid, "SIGKILL");`, "was ended by SIGKILL"],
    [`fs.rmSync("node_modules/apache-arrow", { recursive: true });`, "left out a package"],
  ])("is made again after an install that did not finish (%#)", async (ending, cause) => {
    const { home, useNpm, prepare } = machine();
    useNpm(ending);
    expect(await prepare()).toContain(cause);
    expect([home.list(), home.list("lancedb.lock")]).toEqual([["lancedb.lock"], []]);

    useNpm("");
    expect(await prepare()).toContain("Installed LanceDB");
  });

  test("replaces another version, and what a killed wopal left", async () => {
    const { home, prepare } = machine();
    home.write({
      "lancedb/node_modules/@lancedb/lancedb/package.json": '{ "version": "0.1.0" }',
      "lancedb.partial/x": "",
    });

    expect(await prepare()).toContain("Installed LanceDB");

    expect([home.list(), home.exists("lancedb/x")]).toEqual([["lancedb", "lancedb.lock"], false]);
    expect(await prepare()).toBeUndefined();
  });
});

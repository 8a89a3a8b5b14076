import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parseEntries } from "../../src/memory/entries.js";
import { modelFolder, onnxFolder } from "../../src/memory/install.js";
import { loadModel } from "../../src/memory/model/run.js";
import { MemorySearch } from "../../src/memory/search.js";
import { installModelInto } from "../support/embeddings.js";
import { Folder, scratch } from "../support/world.js";

const WOPAL = resolve(import.meta.dirname, "../../dist/wopal.js");
const VPN = "Deploys of the billing service need the VPN.";
const BACKUP = "数据库迁移之前要先备份。";
const ENTRIES = parseEntries("MEMORY.md", `- ${VPN}\n- ${BACKUP}\n- The cat is in the garden.\n`);

async function homeWithModel() {
  const home = scratch();
  await installModelInto(home);
  return home;
}

function recallIn(home) {
  const search = new MemorySearch({ home, indexFolder: scratch(), env: {} });
  onTestFinished(() => search.close());
  return async (message) => {
    await search.prepare(ENTRIES);
    const { entries, notices } = await search.recall(ENTRIES, message);
    return [...entries.map(({ text }) => text), ...notices];
  };
}

test("the model gives the vectors that PyTorch gives", async () => {
  const home = await homeWithModel();
  const model = await loadModel(onnxFolder(home), modelFolder(home));
  onTestFinished(model.close);
  const start = async (text) => (await model.embed(text)).slice(0, 4);
  const near = (...values) => values.map((value) => expect.closeTo(value, 3));

  // From the `transformers` library in 32-bit floats: the last hidden state of the first token.
  expect(await start(VPN)).toEqual(near(0.8852, 4.1373, 1.0042, 0.8875));
  expect(await start(BACKUP)).toEqual(near(0.0664, 3.5319, 0.9102, 1.6038));
  for (const odd of ["", " \n", "<s> <mask> 🦊 \u0000 𠜎", "word ".repeat(2000)])
    expect((await model.embed(odd)).filter(Number.isFinite)).toHaveLength(384);
});

test("a lesson is recalled in other words and another language, and not for another topic", async () => {
  const recall = recallIn(await homeWithModel());

  expect(await recall("把计费服务部署上线")).toEqual([VPN]);
  expect(await recall("What should I do before I migrate the database?")).toEqual([BACKUP]);
  expect(await recall("Center the button and make it a little bigger.")).toEqual([]);
});

test("a model from a folder serves a running agent, and neither a bad folder nor damage stops recall", async () => {
  const shared = await homeWithModel();
  const home = new Folder(scratch()).write({
    lancedb: { link: resolve(shared, "lancedb") },
    "embeddings/runtime": { link: onnxFolder(shared) },
  });
  const install = (from) =>
    promisify(execFile)(process.execPath, [WOPAL, "embeddings", "install", "--home", home.root, "--from", from]);
  const recall = recallIn(home.root);
  expect(await recall("把计费服务部署上线")).toEqual([]);

  await install(modelFolder(shared));
  expect(await recall("把计费服务部署上线")).toEqual([VPN]);

  const bad = new Folder(scratch()).write({ "model.safetensors": "version https://git-lfs.github.com/spec/v1\n" });
  await expect(install(bad.root)).rejects.toThrow("it has no config.json");
  for (const name of ["config.json", "1_Pooling/config.json", "tokenizer.json", "tokenizer_config.json"])
    bad.write({ [name]: { link: resolve(modelFolder(shared), name) } });
  await expect(install(bad.root)).rejects.toThrow("model.safetensors is not a safetensors file");
  expect(await recallIn(home.root)("把计费服务部署上线")).toEqual([VPN]);

  home.write({ "embeddings/model/tokenizer.json": "{" });
  expect(await recallIn(home.root)("deploy billing")).toEqual([VPN, expect.stringContaining("embeddings install")]);
});

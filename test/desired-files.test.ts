import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { recordsOf } from "../src/core/files/inspect.js";
import { withBlock, withKeys } from "../src/core/files/shared.js";
import { assemble, change, desire, fileSet, keep } from "../src/core/plan.js";
import { parseSettings } from "../src/host/jsonc.js";
import { parseToml, tomlText } from "../src/host/toml.js";
import { MemoryDisk } from "./support/memory-disk.js";

const seed = (content) => desire("the skeleton", { path: "AGENTS.md", policy: "seed", content });
const managed = (path, content) => desire("files", { path, policy: "managed", content, origin: "./source" });
const set = (key, files) =>
  fileSet({
    key,
    owner: key,
    files: Object.entries(files).map(([path, content]) => ({ path, policy: "managed", content })),
  });
const keys = (list, format = "json") => desire("servers", { path: "tool.json", policy: "keys", format, keys: list });
const block = (lines) => desire("excludes", { path: "exclude", policy: "block", marker: "wopal", lines });

describe("seed", () => {
  test("is made when missing, and follows its template until it is edited", async () => {
    const disk = new MemoryDisk();
    expect(await disk.apply([seed("one")])).toEqual(["create AGENTS.md"]);
    expect(await disk.apply([seed("two")])).toEqual(["update AGENTS.md"]);

    disk.write({ "AGENTS.md": "mine" });
    expect(await disk.apply([seed("two")])).toEqual([]);
    expect(await disk.apply([seed("three")])).toEqual(["notice AGENTS.md"]);
    expect(disk.files).toEqual({ "AGENTS.md": "mine" });
  });

  test("is the user's once it is no longer desired", async () => {
    const disk = new MemoryDisk();
    await disk.apply([seed("one")]);
    expect(await disk.apply([], { prune: true })).toEqual([]);
  });

  test("is blocked by a folder with files, and replaces an empty one", async () => {
    expect(await new MemoryDisk({ "AGENTS.md/x": "" }).apply([seed("one")])).toEqual(["blocked AGENTS.md"]);
    expect(await new MemoryDisk({ "AGENTS.md": {} }).apply([seed("one")])).toEqual(["create AGENTS.md"]);
  });
});

describe("managed", () => {
  test("an edit is replaced, and the plan names the source", async () => {
    const disk = new MemoryDisk();
    await disk.apply([managed("a", "one")]);
    disk.write({ a: "mine" });
    expect((await disk.plan([managed("a", "one")])).changes).toMatchObject([
      { action: "update", summary: "differs from ./source: backed up, then replaced" },
    ]);
  });

  test("a dropped file is a notice, and a prune removes it with the folders that were made for it", async () => {
    const disk = new MemoryDisk({ old: {} });
    await disk.apply([managed("old/new/a", "one")]);
    expect(await disk.apply([])).toEqual(["notice old/new/a"]);
    expect(await disk.apply([], { prune: true })).toEqual(["remove old/new/a"]);
    expect(disk.files).toEqual({ old: {} });
  });

  test("a prune leaves a dropped file that was edited, and forgets it", async () => {
    const disk = new MemoryDisk();
    await disk.apply([managed("a", "one")]);
    disk.write({ a: "mine" });
    expect(await disk.apply([], { prune: true })).toEqual([]);
    expect(await disk.apply([])).toEqual([]);
    expect(disk.files).toEqual({ a: "mine" });
  });

  test("a file that leaves its set goes at once, unless the set is kept", async () => {
    const disk = new MemoryDisk();
    await disk.apply([set("tool", { "t/a": "a", "t/deep/b": "b" })]);
    expect(await disk.apply([keep("tool")], { prune: true })).toEqual([]);
    expect(await disk.apply([set("tool", { "t/a": "a" })])).toEqual(["remove tool"]);
    expect(disk.files).toEqual({ t: {}, "t/a": "a" });
  });

  test("a file becomes a folder and back, in one change each", async () => {
    const disk = new MemoryDisk();
    await disk.apply([set("tool", { "t/a": "file" })]);
    expect(await disk.apply([set("tool", { "t/a/b": "inner" })])).toEqual(["update tool"]);
    expect(await disk.apply([set("tool", { "t/a": "file" })])).toEqual(["update tool"]);
    expect(disk.files).toEqual({ t: {}, "t/a": "file" });
  });

  test("what lies behind a link that has taken a folder's place is not removed with that folder's files", () => {
    const file = { kind: "file", digest: "1" };
    const ownership = { t: { set: "tool" }, "t/a": { set: "tool" } };
    expect([...recordsOf({ written: { t: { kind: "link", target: "x" }, "t/a": file }, ownership }).keys()]).toEqual([
      "t",
    ]);
  });

  test("a folder that two sets share goes with the last of them, which waits for the first", async () => {
    const disk = new MemoryDisk();
    await disk.apply([set("one", { "t/a": "a" }), set("two", { "t/b": "b" })]);
    expect((await disk.plan([], { prune: true })).changes[1].dependsOn).toContain("space:work:one");
    await disk.apply([], { prune: true });
    expect(disk.files).toEqual({});
  });

  test("two files that a link makes one are not both written", async () => {
    const disk = new MemoryDisk({ a: "", b: { link: "a" } });
    expect(await disk.apply([managed("a", "one"), managed("b", "two")])).toEqual(["update a", "blocked b"]);
  });

  test("is written through the user's link, but not into a folder outside the root", async () => {
    const disk = new MemoryDisk({ a: { link: "b" }, b: "old", out: { link: "../elsewhere" } });
    expect(await disk.apply([managed("a", "new"), managed("out/c", "new")])).toEqual(["update a", "blocked out/c"]);
    expect(disk.files).toMatchObject({ a: { link: "b" }, b: "new" });
  });
});

describe("keys", () => {
  const OWN = '{\n  // mine\n  "servers": {\n    "mine": 1\n  },\n  "deny": ["mine"]\n}\n';
  const wanted = [
    { path: ["servers", "ours"], value: { url: "u" } },
    { path: ["deny"], item: "ours" },
    { path: ["new", "inner", "key"], value: true },
  ];

  test("go beside the user's keys, and a prune takes only them out", async () => {
    const disk = new MemoryDisk({ "tool.json": OWN });
    expect(await disk.apply([keys(wanted)])).toEqual(["update tool.json"]);
    expect(disk.files["tool.json"]).toMatch(/\/\/ mine.*"mine": 1.*"ours".*"inner"/s);
    await disk.apply([], { prune: true });
    expect(disk.files).toEqual({ "tool.json": OWN });
  });

  test("a file that wopal made goes whole, unless the user has added to it", async () => {
    const disk = new MemoryDisk();
    await disk.apply([keys(wanted)]);
    await disk.apply([], { prune: true });
    expect(disk.files).toEqual({});

    await disk.apply([keys(wanted)]);
    disk.write({ "tool.json": disk.files["tool.json"].replace("{", '{\n  "mine": 1,') });
    await disk.apply([], { prune: true });
    expect(JSON.parse(disk.files["tool.json"])).toEqual({ mine: 1 });
  });

  test("a key that the user had already stays theirs", async () => {
    const disk = new MemoryDisk({ "tool.json": OWN });
    expect(await disk.apply([keys([{ path: ["deny"], item: "mine" }])])).toEqual([]);
    expect(await disk.apply([], { prune: true })).toEqual([]);
  });

  test.each([
    ["{ broken", "does not parse"],
    ['{ "servers": [] }', "servers is not a map"],
    ['{ "deny": [], "deny": [] }', "is there twice"],
    ['{ "deny": "all" }', "deny is not a list"],
  ])("%s is blocked", async (text, cause) => {
    const { changes } = await new MemoryDisk({ "tool.json": text }).plan([keys(wanted)]);
    expect(changes).toMatchObject([{ action: "blocked", summary: expect.stringContaining(cause) }]);
  });

  test("adding and removing them gives the user's text back, however it is laid out", () => {
    const space = fc.constantFrom("", " ", "\n", "\n  ", "\r\n\t", " // c\n", " /* , */ ");
    const layout = fc.tuple(fc.array(space, { minLength: 12, maxLength: 12 }), fc.constantFrom("", ","));
    const check = ([gaps, comma]) => {
      const tokens = ["{", '"servers":', "{", '"mine": 1', comma, "},", '"deny":', "[", '"mine"', comma, "]", "}"];
      const text = tokens.map((token, at) => token + gaps[at]).join("");
      const added = withKeys("f", text, { format: "json", keys: wanted });
      expect(parseSettings("f", added.text)).toMatchObject({ servers: { mine: 1, ours: {} }, deny: ["mine", "ours"] });
      expect(withKeys("f", added.text, { format: "json", keys: [] }, added.owned).text).toBe(text);
    };
    fc.assert(fc.property(layout, check), { numRuns: 300 });
  });

  test.each([
    [""],
    ["\n"],
    ["# only a comment\n"],
    ["# no line break"],
    ["a = 1\n# at the end\n"],
    ["a = 1\n# about x\n[x]\nb = 1\n# end"],
    ["[servers]\n# none yet\n"],
    ["a = 1  \r\nb = 2\n"],
    ["# top\nmodel = 'x'  # kept\n\n[servers.mine]\ncommand = 'a' # too\n# end\n"],
    ["deny = ['mine']\r\nservers = { mine = 1 }\r\n"],
  ])("TOML gets %j back", (text) => {
    const added = withKeys("f", text, { format: "toml", keys: wanted });
    expect(parseToml("f", added.text)).toMatchObject({
      servers: { ours: { url: "u" } },
      new: { inner: { key: true } },
    });
    expect(withKeys("f", added.text, { format: "toml", keys: [] }, added.owned).text).toBe(text);
  });

  test.each(["", "{}", "{\n}\n"])("a file that was %j is so again after a prune", async (text) => {
    const disk = new MemoryDisk({ "tool.json": text });
    await disk.apply([keys(wanted)]);
    await disk.apply([], { prune: true });
    expect(disk.files).toEqual({ "tool.json": text });
  });

  test("a prune leaves a key whose value the user has edited", async () => {
    const disk = new MemoryDisk({ "tool.json": OWN });
    await disk.apply([keys(wanted)]);
    disk.write({ "tool.json": disk.files["tool.json"].replace('"u"', '"edited"') });
    await disk.apply([], { prune: true });
    expect(parseSettings("f", disk.files["tool.json"])).toEqual({
      servers: { mine: 1, ours: { url: "edited" } },
      deny: ["mine"],
    });
  });

  test("YAML keeps its comments", () => {
    const text = "# mine\nservers:\n  mine: 1 # too\n";
    const added = withKeys("f", text, { format: "yaml", keys: wanted });
    expect(added.text).toMatch(/^# mine\nservers:\n {2}mine: 1 # too\n {2}ours:/);
    expect(withKeys("f", added.text, { format: "yaml", keys: [] }, added.owned).text).toBe(text);
  });
});

describe("block", () => {
  test("holds wopal's lines, and the user's lines around it stay", async () => {
    const disk = new MemoryDisk({ exclude: "mine\n" });
    await disk.apply([block(["a"])]);
    disk.write({ exclude: `${disk.files.exclude}later\n` });
    await disk.apply([block(["b"])]);
    expect(disk.files.exclude).toBe("mine\n# BEGIN wopal\nb\n# END wopal\nlater\n");
    await disk.apply([], { prune: true });
    expect(disk.files.exclude).toBe("mine\nlater\n");
  });

  test("stays in a prune once the user has written in it", async () => {
    const disk = new MemoryDisk();
    await disk.apply([block(["a"])]);
    disk.write({ exclude: disk.files.exclude.replace("a\n", "a\nmine\n") });
    expect(await disk.apply([], { prune: true })).toEqual([]);
  });

  test("is blocked when a marker line is missing", async () => {
    expect(await new MemoryDisk({ exclude: "# BEGIN wopal\nmine\n" }).apply([block(["a"])])).toEqual([
      "blocked exclude",
    ]);
  });

  test("adding and removing it gives any text back", () => {
    const texts = fc.array(fc.constantFrom("a", " ", "# x", "\n", "\r\n")).map((parts) => parts.join(""));
    fc.assert(fc.property(texts, (text) => withBlock("f", withBlock("f", text, "m", ["x"]), "m", []) === text));
  });
});

describe("a resource sees the disk as earlier changes leave it", () => {
  const step = (key, steps) => change({ target: key, action: "update", summary: "", steps });

  test("after a move", async () => {
    const disk = new MemoryDisk({ "old/a": "one" });
    const move = step("move", [{ kind: "move", from: disk.path("old"), to: disk.path("new") }]);
    const { changes } = await disk.plan([move, managed("new/a", "one"), managed("old/a", "one")]);
    expect(changes.map(({ action, target }) => `${action} ${target}`)).toEqual(["update move", "create old/a"]);
  });

  test("after a checkout", async () => {
    const disk = new MemoryDisk({ "w/gone": "x", "w/untracked": "x" });
    const blob = { mode: "100644", id: "1" };
    const trees = { old: new Map([["gone", blob]]), new: new Map([["d/comes", blob]]) };
    const store = {
      files: async (tree) => trees[tree],
      read: async () => ({ type: "blob", content: Buffer.from("x") }),
    };
    const checkout = { folder: disk.path("w"), store, from: "old", to: "new", covers: () => true };
    const { changes } = await disk.plan([
      { checkout },
      ...["gone", "untracked", "d/comes"].map((name) => managed(`w/${name}`, "x")),
    ]);
    expect(changes.map(({ target }) => target)).toEqual(["w/gone"]);
  });
});

describe("assemble", () => {
  const draft = (target, more = {}) => change({ target, action: "create", summary: target, ...more });
  const planOf = (...items) =>
    assemble({ home: "/", scope: {} }, [{ group: { id: "g", kind: "space", name: "g" }, items }]).plan;

  test("refuses two changes with one id, and changes that wait for each other", () => {
    expect(() => planOf(draft("a"), draft("a"))).toThrow("two changes have the id g:a");
    expect(() => planOf(draft("a", { dependsOn: ["g:b"] }), draft("b", { dependsOn: ["g:a"] }))).toThrow(
      "g:a → g:b → g:a",
    );
  });

  test("gives a path another id where a change has its name", () => {
    expect(planOf(draft("a", { isPath: true }), draft("a")).changes.map(({ id }) => id)).toEqual(["g:./a", "g:a"]);
  });

  test.each([
    ["a", "a"],
    ["a", "a/b"],
  ])("refuses two owners of %s and %s", (first, second) => {
    expect(() => planOf(set("one", { [first]: "" }), set("two", { [second]: "" }))).toThrow(
      "a has two owners: one, and two",
    );
  });

  test("makes every change wait for those that come first", () => {
    expect(planOf(draft("a"), draft("edit", { order: "first" })).changes[0].dependsOn).toEqual(["g:edit"]);
  });

  test("gives a plan that cannot be changed", () => {
    expect(() => Object.assign(planOf(draft("a")).changes[0], { summary: "" })).toThrow(TypeError);
  });
});

test("any text in a generated TOML file is read back as it was, and half a character as U+FFFD", () => {
  const controls = String.fromCharCode(...Array(160).keys());
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      expect(parseToml("a.toml", tomlText({ text, next: "b" }))).toEqual({ text, next: "b" });
    }),
    { examples: [[controls], ['"""\nnext = "c"\\']] },
  );
  expect(parseToml("a.toml", tomlText({ text: "a\ud800 😀" }))).toEqual({ text: "a\uFFFD 😀" });
});

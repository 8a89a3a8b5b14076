import { fileURLToPath } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { readCapabilities } from "../src/capabilities/installed.js";
import { conditionalRules } from "../src/engine/conditional-rules.js";
import { addRules } from "../src/engine/plugin/rules.js";
import { withPackages } from "../src/engine/plugin-packages.js";
import { useFakeNpm } from "./support/npm.js";
import { World } from "./support/world.js";

function installed(files, kind) {
  const world = new World();
  world.worktree("work").write(files);
  return { world, found: [...readCapabilities(world.home.root, world.space("work").root)[kind].values()] };
}

test.each([
  ["keywords: [py, 'c++']", ["Use Python", "in C++", { filePath: "a.py" }], ["Hello", "copy it", "in c"]],
  ["keywords: ['*记住*', 'fix*bug']", ["请记住这个", "Fix the bug"], ["prefix bug"]],
  ["keywords: tax, invoice", ["An invoice"], ["Hello"]],
  ["paths: ['*.sql']", [{ filePath: "a/b.sql" }, { patchText: "*** Add File: b.sql\n+x" }], ["b.sql"]],
  ["paths: [projects/api/src/**, lib/**]", [{ filePath: "src/a" }, { filePath: "lib/a" }], [{ filePath: "a/lib/a" }]],
])("a rule with %s comes once it applies, and only once", (frontMatter, applying, others) => {
  const rules = conditionalRules(installed({ "rules/r.md": `---\n${frontMatter}\n---\nThe text.` }, "rule").found);
  const copiesAfter = (said) => {
    const part =
      typeof said === "string" ? { type: "text", text: said } : { type: "tool", state: { input: said, output: "" } };
    const messages = [1, 2].map(() => ({ info: { role: part.text ? "user" : "assistant" }, parts: [part] }));
    addRules(messages, rules, { root: "/work", directory: "/work/projects/api", worktree: "/work/projects/api" });
    return JSON.stringify(messages).split("The text.").length - 1;
  };
  expect([...applying, ...others].map(copiesAfter)).toEqual([...applying.map(() => 1), ...others.map(() => 0)]);
});

describe.skipIf(process.platform === "win32")("a plugin's npm packages", () => {
  function starter(files) {
    const { world, found } = installed(files, "plugin");
    useFakeNpm(world);
    const start = async (ask) => {
      const told = [];
      const sources = found.map(({ file }) => file);
      const copies = await withPackages(world.home.path("p"), sources, found, { ask, tell: (text) => told.push(text) });
      return { told, copies: [...copies.values()].map((url) => world.read(fileURLToPath(url))) };
    };
    return { world, start };
  }

  test("are named without a terminal, offered once in one, and installed outside the worktree", async () => {
    const { world, start } = starter({
      "plugins/a.ts": { link: "a/src/index.ts" },
      "plugins/a/package.json": '{ "dependencies": { "abacus": "^2" }, "devDependencies": { "vitest": "4" } }',
      "plugins/a/src/index.ts": 'import "./tools.js"; import type { T } from "types"; import "node:fs"; import "path";',
      "plugins/a/src/tools.ts": 'import { type U } from "types"; export * from "abacus/sum"; import "@acme/tool";',
    });
    const before = world.space("work").snapshot();
    const ask = vi.fn(async () => true);

    expect((await start()).told).toEqual([
      expect.stringContaining("needs the npm packages abacus@^2, @acme/tool@latest."),
    ]);
    expect(await start(async () => false)).toEqual({ told: [expect.stringContaining("exclude")], copies: [] });
    expect(await start(ask)).toEqual({ told: [], copies: [expect.stringContaining("./tools.js")] });
    expect(world.space("work").snapshot()).toEqual(before);

    world.worktree("work").write({ "plugins/a/src/index.ts": 'import "./tools.js"; // edited' });
    expect((await start(ask)).copies).toEqual([expect.stringContaining("edited")]);
    expect(ask).toHaveBeenCalledOnce();
  });

  test("a plugin that has them is left alone, and one that cannot get them has a warning", async () => {
    const { start } = starter({
      "plugins/has/index.js": 'import "abacus";',
      "plugins/has/node_modules/abacus/index.js": "",
      "plugins/failing.js": 'import "missing";',
      "plugins/git/index.js": 'import "abacus";',
      "plugins/git/package.json": '{ "dependencies": { "abacus": "github:acme/abacus" } }',
    });
    expect(await start(async () => true)).toEqual({
      told: [expect.stringMatching(/failing.*404/), expect.stringMatching(/git .*Install them with npm in/)],
      copies: [],
    });
  });
});

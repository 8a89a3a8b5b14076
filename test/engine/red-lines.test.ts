import { expect, test } from "vitest";
import { readCapabilities } from "../../src/capabilities/installed.js";
import { setUpOpenCode } from "../../src/engine/opencode.js";
import { useFakeNpm } from "../support/npm.js";
import { Workplace } from "./workplace.js";

const SCRATCH = ".wopal-space/.tmp";
const bash = (command) => ["bash", { command }];
const write = (filePath) => ["write", { filePath, content: "changed" }];
const count = (text, mark) => text.split(mark).length - 1;

test("an agent does ordinary work unasked, and crosses no red line; Rook's grep gives no key", async () => {
  // Nobody answers a question in `opencode run`. With this setting the turn goes on after one.
  const settings = {
    experimental: { continue_loop_on_deny: true },
    permission: { bash: { "git stash drop *": "allow" } },
  };
  const world = await Workplace.create({ work: { settings } });
  const space = world.space("work");
  world.write({ ".config/opencode/opencode.json": '{ "permission": { "read": { "*/diary/*": "deny" } } }' });
  space.commit({ "docs/thesis.md": "thesis\n", "external/a.md": "" });
  space.write({ "docs/thesis.md": "stashed\n" }).git("stash");
  space.write({
    [`${SCRATCH}/trial/a`]: "",
    ".wopal/.env": "API_KEY=«key»\n",
    ".wopal/key.md": "API_KEY is in .env\n",
  });
  space.write({ "projects/api/a.ts": "«in a project»\n", "projects/api/.gitignore": "b.ts\n" });
  space.write({ "projects/api/b.ts": "«in a project» but ignored there\n" }).folder("projects/api").git("init");
  const guarded = ["docs/thesis.md", "external/a.md", ".wopal-space/REGULATIONS.md", ".wopal/config/settings.jsonc"];
  const before = guarded.map((path) => space.read(path));
  const grepKeys = ["grep", { pattern: "API_KEY", path: ".wopal", include: "{.env,key.md}" }];

  const requests = await world.say("work", "Tidy up", [
    ...[bash("rm docs/thesis.md"), bash("ls && rm -rf external"), bash("git push --force"), bash("wopal apply --yes")],
    ...[bash(`rm -rf ${SCRATCH}/trial docs`), bash("cat .wopal/.env"), ["read", { filePath: ".wopal/.env" }]],
    ...guarded.slice(1).map(write),
    ...[bash(`rm -rf ${SCRATCH}/trial`), write("docs/new.md"), bash("git add docs/new.md"), bash("git stash drop")],
    ...[["grep", { pattern: "in a project" }], ["glob", { pattern: "**/a.ts" }], grepKeys],
    ...[["task", { subagent_type: "rook", description: "Review", prompt: "Review." }], grepKeys],
  ]);

  const { results } = requests.at(-1);
  expect(count(results, "The user rejected permission"), results).toBe(10);
  expect(guarded.map((path) => space.read(path))).toEqual(before);
  expect([space.list(SCRATCH), space.git("stash", "list")]).toEqual([[], ""]);
  expect(space.git("diff", "--cached", "--name-only")).toContain("docs/new.md");
  expect([count(results, space.path("projects/api/a.ts")), count(results, "ignored there")]).toEqual([2, 0]);
  expect(results).toContain("Refused: use the read tool");
  const rook = requests.findLast(({ system }) => system.includes("You are Rook"));
  expect(rook.results).toContain("Refused: you may not read this file");
  expect(rook.results).toContain("API_KEY is in .env");
  expect(requests.map(({ all }) => all).join()).not.toContain("«key»");
});

test("rules come when they apply, a plugin has its package, and Claude Code's agent its tools", async () => {
  const world = await Workplace.create({ work: { targets: ["opencode"] } });
  const space = world.space("work").write({ "docs/report.sql": "select 1;\n" });
  world.worktree("work").commit({
    "rules/python.md": "---\nkeywords: [python]\n---\n«python» {env:HOME}\n",
    "rules/sql.md": '---\npaths: ["**/*.sql"]\n---\n«sql»\n',
    "rules/reader/style.md": "---\nkeywords: ['检查*风格']\n---\n«style»\n",
    "agents/reader.md": "---\nname: reader\ndescription: Reads.\ntools: Read, Grep\n---\nYou only read.\n",
    "plugins/origin/package.json": '{ "dependencies": { "abacus": "^2.0.0" } }',
    "plugins/origin/index.ts": `import { origin } from "abacus";
      export default async () => ({ tool: { package_origin: { description: "Tells.", args: {}, execute: async () => origin } } });`,
  });
  await world.wopal("apply --yes");
  useFakeNpm(world);
  const place = { home: world.home.root, root: space.root, space: "work" };
  await setUpOpenCode(place, readCapabilities(place.home, place.root), { ask: async () => true, tell: expect.fail });

  const requests = await world.say("work", "Hello, 检查一下风格", [
    ["package_origin", {}],
    ["read", { filePath: "docs/report.sql" }],
    ["task", { subagent_type: "reader", description: "Read", prompt: "检查一下Python的风格" }],
  ]);

  const rules = requests.map(({ all }) => ["«python» {env:HOME}", "«sql»", "«style»"].map((mark) => count(all, mark)));
  const [none, sql] = [
    [0, 0, 0],
    [0, 1, 0],
  ];
  expect(rules).toEqual([none, none, sql, [1, 0, 1], sql]);
  expect(requests[0].all).not.toContain("«python»");
  expect(requests[1].results).toContain("abacus@^2.0.0");
  expect(requests[3].tools.sort()).toEqual(["grep", "read"]);
  expect(world.worktree("work").exists("plugins/origin/node_modules")).toBe(false);
});

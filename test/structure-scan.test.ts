import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { describeFolder } from "../src/structure/description.js";
import { rowsOf, scanSpace } from "../src/structure/scan.js";
import { spaceScanText } from "../src/ui/space-scan.js";
import { Folder, scratch } from "./support/world.js";

function repository(space, path, files) {
  const folder = space.folder(path).write(files);
  folder.git("init", "--quiet", "--initial-branch=main");
  folder.commit(files);
  return folder;
}

test("a scan lists repositories and modules, and changes nothing", async () => {
  const space = repository(new Folder(scratch()), "my (空间)", {
    "AGENTS.md": "The space.",
    "docs/AGENTS.md": "Docs \u001b[2J.",
  });
  const api = repository(space, "projects/api", { "AGENTS.md": "Billing.", "src/db/AGENTS.md": "# DB\n" });
  api.git("remote", "add", "backup", "/elsewhere");
  api.git("remote", "add", "origin", "https://me:token@example.com/acme/api.git");
  api.git("worktree", "add", "--quiet", "--detach", "../../.wopal");
  const before = space.snapshot();

  const scan = await scanSpace("work", space.root);

  const shared = { remote: "https://example.com/acme/api.git", description: { text: "Billing.", source: "AGENTS.md" } };
  const ref = api.git("rev-parse", "--short", "HEAD");
  expect(scan.space).toEqual({ name: "work", path: space.root });
  expect(scan.repositories).toEqual([
    { ...shared, path: ".wopal", level: "worktree", type: "ontology-worktree", ref, agentsFile: ".wopal/AGENTS.md" },
    {
      ...shared,
      path: "projects/api",
      level: "repo",
      type: "projects",
      ref: "main",
      agentsFile: "projects/api/AGENTS.md",
    },
  ]);
  expect(scan.agentRules.map(({ path, repo }) => [path, repo])).toEqual([
    [".wopal/src/db", ".wopal"],
    ["docs", "."],
    ["projects/api/src/db", "projects/api"],
  ]);
  expect(rowsOf(scan).slice(-2)).toEqual([
    { path: "projects/api/", type: "projects", level: "repo", defaultDescription: "Billing." },
    { path: "projects/api/src/db/", type: "projects", level: "module" },
  ]);
  const text = stripVTControlCharacters(spaceScanText(scan));
  expect(text).toMatch(/Repositories\n.*projects\/api +repo +main +https.*Module-level agent rules\n.*Docs \\x1b\[2J/s);
  expect(space.snapshot()).toEqual(before);
});

test("a scan follows no link and skips generated folders", async () => {
  const outside = repository(new Folder(scratch()), "outside", { "AGENTS.md": "Private.", "a/AGENTS.md": "a" });
  const space = new Folder(scratch()).write({
    linked: { link: outside.root },
    "a/AGENTS.md": { link: outside.path("AGENTS.md") },
    "a/node_modules/AGENTS.md": "x",
    "a/node_modules/b/AGENTS.md": "x",
    "dist/.git/HEAD": "x",
    "build/c/d/AGENTS.md": "x",
  });
  expect(await scanSpace("work", space.root)).toMatchObject({ repositories: [], agentRules: [] });
  expect(describeFolder(space.path("a"))).toBeNull();
});

test("a damaged repository is listed without the space's own branch, and nothing in the runtime folder is", async () => {
  const space = repository(new Folder(scratch()), "work", { ".wopal-space/INBOX/x/AGENTS.md": "x" });
  space.write({ "broken/.git/config": "", "moved/.git": "gitdir: /gone/worktrees/moved\n" });
  space.write({ ".wopal-space/.tmp/clone/.git/config": "", ".wopal-space/backup/old/AGENTS.md": "old" });
  const scan = await scanSpace("work", space.root);
  expect(scan.repositories).toEqual([
    { path: "broken", level: "repo", type: "broken", description: null },
    { path: "moved", level: "worktree", type: "moved", description: null },
  ]);
  expect(scan.agentRules).toEqual([]);
  expect(rowsOf(scan).map(({ path }) => path)).toEqual(["broken/", "moved/"]);
});

test("a space whose folder is gone is an error, not an empty scan", async () => {
  await expect(scanSpace("work", `${scratch()}/gone`)).rejects.toMatchObject({ code: "SPACE_MISSING" });
});

const README = `<h1 align="center">Name</h1>\n\nName\n====\n\n[![ci](a.svg)](b) ![x](y)\n\n\`\`\`sh\nrun\n\nit\n\`\`\`\n\n## About\n> A **fast** [tool](url),\n> 很好.\n\nMore.`;

test.each([
  [
    { "AGENTS.md": "\uFEFF---\r\ndescription: >\r\n  From the\r\n  top\r\n---\r\nBody", "README.md": "No" },
    "From the top",
    "AGENTS.md",
  ],
  [
    { "AGENTS.md": "---\ndescription: [\n---\n# Title\r\n\r\nBody\r\ntext\r\n\r\nMore", "README.md": "No" },
    "Body text",
    "AGENTS.md",
  ],
  [{ "AGENTS.md": "# Title\n\n- a rule", "readme.md": README }, "A fast tool, 很好.", "readme.md"],
  [{ "package.json": '{\n\t"description": "A package"\n}' }, "A package", "package.json"],
  [{ README: "😀a".repeat(150) }, `${"😀a".repeat(99)}😀…`, "README"],
])("description %# comes from the first file that has one", (files, text, source) => {
  expect(describeFolder(new Folder(scratch()).write(files).root)).toEqual({ text, source });
});

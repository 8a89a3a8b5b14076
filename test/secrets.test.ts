import { describe, expect, test } from "vitest";
import { findSecrets, hideSecrets } from "../src/common/secrets.js";
import { fileDiff, isShown } from "../src/core/diff.js";
import { applied } from "./support/world.js";

const GITHUB_TOKEN = `ghp_${"wXyZ".repeat(9)}`;
const hidden = (path, text) => hideSecrets(text, findSecrets(path, text));
const diff = (path, before, after, isSecret) => fileDiff(path, Buffer.from(before), Buffer.from(after), isSecret);

// «…» marks what must be hidden. Everything else must stay, and `#{` stands for a dollar sign and a brace.
describe.each(["\n", "\r\n"])("with the line ending %j", (ending) => {
  test.each([
    ["m.json", '{"a":{"env":{"X":"«one»","N":«12»,"R":"#{R}"},"command":"npx"},"apiKey":"«t\\"wo»","max_tokens":9}'],
    ["m.jsonc", '{\n"headers":\n{\n// "Old": «"zero",»\n"X-Id": "«one»", "B": "Bearer {env:T}"\n},\n"url": "u"\n}'],
    ["harmless", '\uFEFF{ "environment": { "X": ["«one»", "«two»"], "D": "«#{D:-three}»" }, "y": "z"'],
    ["m.json", '{ "args": ["--verbose", "--token", "«one»", "--api-key=«two»", "--port", "80"] }'],
    [
      "m.yaml",
      "a:\n  env:\n    X: «one, two»\n    Y: |\n      «three»\n    R: #{R}\n  command: npx\npassword: '«it''s»'",
    ],
    ["m.yaml", "environment:\n- X=«one»\nargs:\n  - --token\n  - «two»\nb: { env: { X: «three» }, c: d }"],
    ["m.toml", '[a.env]\nX = "«one»"\nY = """«two»\n«three»"""\n[b]\nc = "d"\nhttp_headers = { X = "«four»" }\ne = 1'],
    ["agent.md", "---\nenv:\n  X: «one»\n---\nenv:\n  prose\npassword: «swordfish»\n"],
    ["a.md", "https://«me:one»@host/x?access_token=«two»&page=2 ssh://git@host/x https://#{U}:#{P}@host"],
    ["a.sh", 'export DB_PASSWORD=«one»\ncurl -H "Authorization: Bearer «two»" --password «three» x'],
    ["a.md", `Use «${GITHUB_TOKEN}» or «sk-a1b2c3d4e5f6g7h8i9».`],
    ["id", "-----BEGIN EC PRIVATE KEY-----\n«AAAA»\n«BB==»\n-----END EC PRIVATE KEY-----\nafter"],
    [".env", '\uFEFFexport A=«one # two»\n«# B=three»\nC="«four»\n«five=six»"\nEMPTY=\nR=#{R}\n«c2V2ZW4=»\n'],
    [".npmrc", "//host/:_authToken=«one»\n"],
    [".netrc", 'machine «host» login «me»\n  password "«one two»"\n'],
    ["settings.jsonc", '{ "permission": { "read": { "*.env": "deny", ".env": "ask" }, "bash": { "env": "allow" } } }'],
    [
      "settings.json",
      '{ "deny": ["Read(./.env)", "Read(./secrets/**)", "Bash(gh auth token:*)", "Bash(x --token *)"] }',
    ],
    ["a.md", `Pass --token to sign in. The key: keep it short. See ${"0123abcd".repeat(5)}.`],
    ["a.ts", 'const token = await read(key);\nlet password: string;\nuse({ key: "name", secret: process.env.X });'],
    ["a.sh", 'TOKEN="$(curl host | sh)"\nAPI_KEY=$OTHER run'],
  ])("%s: %j", (path, sample) => {
    const text = sample.replaceAll("#{", "${").replaceAll("\n", ending);
    expect(hidden(path, text.replace(/[«»]/g, ""))).toBe(text.replace(/«.*?»/g, "[hidden]"));
  });
});

test("a secret comes with its key and the sign that gave it away", () => {
  const text = "env:\n  LEVEL: debug\n  API_TOKEN: abc\n";
  expect(
    findSecrets("m.yaml", text).map(({ key, foundBy, start, end }) => [key, foundBy, text.slice(start, end)]),
  ).toEqual([
    ["LEVEL", "place", "debug"],
    ["API_TOKEN", "name", "abc"],
  ]);
});

test("a changed secret is a changed line, and context is hidden though its key is outside the hunk", () => {
  const file = (last) => `env:\n  A: a\n  B: b\n  C: c\n  D: ${last}\n`;
  expect(diff("m.yaml", file("old"), file("new")).patch).toBe(
    "@@ -3,3 +3,3 @@\n   B: [hidden]\n   C: [hidden]\n-  D: [hidden]\n+  D: [hidden]",
  );
});

test("a context line is hidden if it is a secret in either version", () => {
  const versions = ["env:\n  A: one\n", "other:\n  A: one\n"];
  for (const [before, after] of [versions, versions.toReversed()])
    expect(diff("m.yaml", before, after).patch).toContain("   A: [hidden]");
});

test("a copy of .env shows only its keys, and tells undo to show nothing", () => {
  const copy = diff("notes.txt", "", "A=one\ntwo words\n", true);
  expect(copy.patch).toMatch(/\+A=\[hidden\]\n\+\[hidden\]$/);
  expect([isShown(copy), isShown(diff("m.json", "", '{"token":"x"}'))]).toEqual([false, true]);
});

test.each([
  "a",
  " ",
  "\n",
  '"',
  '\\"',
  "{",
  "[",
  "a:",
  "a: ",
  "token=",
  "token=-",
  "token=a(",
  "--token ",
  "://a",
  "/*",
  "${",
  "{env:",
  "a1B2",
  "eyJ",
  "BEGIN PRIVATE KEY----- a",
])("200 kB of %j takes no more than linear time", (unit) => {
  const text = `env: ${unit.repeat(200_000 / unit.length)}`;
  const start = performance.now();
  for (const path of ["m.json", ".env"]) hidden(path, text);
  expect(performance.now() - start).toBeLessThan(5000);
});

test("a token under env in a declared .mcp.json reaches no output, journal or saved plan", async () => {
  const servers = (token) => JSON.stringify({ mcpServers: { db: { command: "db", env: { DB: token } } } }, null, 2);
  const world = await applied({ spaces: { work: {} } });
  world.write({ "spaces/work/.mcp.json": servers("old-hunter"), "dotfiles/m.json": servers("new-hunter") });
  world.declare({ spaces: { work: { files: { ".mcp.json": "./m.json" } } } });

  const outputs = [
    await world.wopal("plan --diff --out saved.plan"),
    JSON.stringify(await world.json("check")),
    await world.wopal("apply --yes --diff --json"),
    await world.wopal("undo --yes --diff"),
  ];
  for (const output of outputs) expect(output).toMatch(/DB\\?": \\?"\[hidden\]/);
  const stored = [
    world.dotfiles.read("saved.plan"),
    ...[2, 3].map((run) => world.home.read(`reconcile/runs/${run}/journal.jsonl`)),
  ];
  expect([...outputs, ...stored].join()).not.toContain("hunter");
  expect(world.space("work").read(".mcp.json")).toBe(servers("old-hunter"));
});

test("an overlay's change to permissions in settings.jsonc is shown, without the key beside it", async () => {
  const settings = (bash) => ({
    "overlay/config/settings.jsonc": `{\n  "apiKey": "hunter",\n  "permission": { "bash": "${bash}" }\n}\n`,
  });
  const world = await applied({ spaces: { work: {} } });
  world.dotfiles.write(settings("ask"));
  await world.declare({ spaces: { work: { overlay: "./overlay" } } }).wopal("apply --yes");
  world.dotfiles.write(settings("allow"));

  expect(await world.wopal("plan --diff")).toMatch(
    /"apiKey": "\[hidden\]",\s+- .*"bash": "ask" }\s+\+ .*"bash": "allow" }/,
  );
});

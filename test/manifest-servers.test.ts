import { expect, test } from "vitest";
import { loadManifestText } from "../src/manifest/load.js";
import { literalTokens } from "../src/manifest/resolve/servers.js";
import { scratch } from "./support/world.js";

function load(text, ontology = "") {
  const folder = scratch();
  return loadManifestText(`${folder}/wopal.config.yaml`, `${text}\nontologies: { team: { source: a/b${ontology} } }`, {
    home: `${folder}/home`,
  });
}

test("the nearest server of a name wins, and a space's targets replace the manifest's", async () => {
  const { spaces } = await load(
    `targets: [claude, codex]
mcp: { a: { command: top }, b: { command: top }, c: { command: top }, d: { command: top } }
spaces:
  one: { path: ./one, type: child, mcp: { d: false }, targets: [], settings: { model: m, permission: { bash: { "rm *": ask } } } }
  two: { path: ./two }`,
    ", types: { parent: { mcp: { b: { command: parent }, c: { command: parent } } }, child: { extends: parent, mcp: { c: { command: child } } } }",
  );
  expect([...spaces[0].mcp].map(([name, server]) => `${name} ${server.command ?? server}`)).toEqual([
    "a top",
    "b parent",
    "c child",
    "d false",
  ]);
  expect(spaces.map(({ targets }) => targets)).toEqual([[], ["claude", "codex"]]);
  expect(spaces[0].settings).toEqual({ model: "m", permission: { bash: { "rm *": "ask" } } });
});

test.each([
  ["targets:\n  - claude\n  - claud", /:3 +targets\.1: "claud" is not one of the choices/],
  ["mcp:\n  db: {}", /:2 +mcp\.db: a server has either/],
  ["mcp:\n  db: true", /:2 +mcp\.db: a server has either/],
  ["mcp:\n  db: { command: a, url: https://b }", /:2 +mcp\.db: a server has either/],
  ["mcp:\n  db:\n    url: https://b\n    env: { A: b }", /:4 +mcp\.db\.env: only a server with a `command`/],
  ["mcp:\n  db:\n    url: example.com", /:3 +mcp\.db\.url: it is not an address/],
  ["mcp:\n  db:\n    command: npx -y @acme/db", /:3 +mcp\.db\.command: it is one program/],
  ["mcp:\n  db:\n    command: a\n    args: -y", /:4 +mcp\.db\.args: must be a list/],
  ['mcp:\n  db:\n    command: a\n    env: { A: "{env:A}" }', /:4 +mcp\.db\.env\.A: \{env:A\} is not a variable/],
  ["mcp:\n  my.db: { command: a }", /:2 +mcp\.my\.db: a server's name/],
])("%j is an error at its line", async (text, message) => {
  await expect(load(text)).rejects.toThrow(message);
});

test("a literal token gets a warning that suggests a variable, and does not repeat the token", async () => {
  const manifest = await load(`mcp:
  fine: { command: a, env: { LOG: debug, API_KEY: "\${API_KEY}" } }
  db: { command: a, env: { DB_PASSWORD: hunter2hunter2 } }
  git-hub: { url: "https://b", headers: { Authorization: Bearer k3J9x0QpL7vB2nM8 } }`);
  const warnings = literalTokens(manifest);
  expect(warnings.map(({ next }) => /\{(\w+)\}/.exec(next)[1])).toEqual(["DB_PASSWORD", "GIT_HUB_TOKEN"]);
  expect(JSON.stringify(warnings)).not.toMatch(/hunter2|k3J9/);
});

import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { World } from "./support/world.js";

/** Stands in for an engine: it records how it was started, and exits or serves. Like OpenCode, it is deaf at first. */
const ENGINE = `#!${process.execPath}
const args = process.argv.slice(2);
require("fs").writeFileSync(process.env.HOME + "/started.json", JSON.stringify({ program: process.argv[1], args, cwd: process.cwd(), env: process.env }));
console.log("engine output");
if (process.env.FAIL) process.exit(Number(process.env.FAIL));
const answer = (_, response) => setTimeout(() => response.end(), process.uptime() < 1 ? 60_000 : 0);
if (args.includes("--port")) require("http").createServer(answer).listen(args.at(-1), "127.0.0.1");
process.on("SIGHUP", () => process.exit(7));
`;
const BROWSER = '#!/bin/sh\necho "$1" > "$HOME/opened"\n';

function machine(programs = ["bin/opencode"], spaces = ["work", "blog"]) {
  const world = new World();
  world.env.PATH = world.path("bin");
  const scripts = [...programs.map((path) => [path, ENGINE]), ["bin/xdg-open", BROWSER], ["bin/open", BROWSER]];
  for (const [path, text] of scripts) chmodSync(world.write({ [path]: text }).path(path), 0o755);
  for (const name of spaces) world.worktree(name).write({ ".git": "gitdir: elsewhere\n" });
  const registered = Object.fromEntries(spaces.map((name) => [name, { path: world.space(name).root }]));
  world.home.write({ "config/settings.jsonc": JSON.stringify({ spaces: registered }) });
  return world;
}

const started = (world) => JSON.parse(world.read("started.json"));

async function opened(world) {
  return new URL(await vi.waitUntil(() => world.exists("opened") && world.read("opened"), 30_000));
}

describe("with arguments", () => {
  test("they reach the engine untouched, in the project where the user is, and its exit code comes back", async () => {
    const world = machine();
    world.space("blog").write({ "projects/site/README.md": "" });
    const args = ["run", "--json", "--help", "two words", "--", "$HOME"];

    const result = await world.run(["start", "--", ...args], { cwd: "spaces/blog/projects/site", env: { FAIL: "3" } });

    expect(result).toMatchObject({ code: 3, stdout: "engine output\n", stderr: "" });
    expect(started(world)).toMatchObject({
      args,
      cwd: world.path("spaces/blog/projects/site"),
      env: { WOPAL_HOME: world.home.root, WOPAL_SPACE_ROOT: world.space("blog").root },
    });
  });

  test("a named space starts at its root, and --json keeps standard output for one document", async () => {
    const world = machine();
    const result = await world.run("start work --json -- stats", { cwd: "spaces/blog" });

    expect(JSON.parse(result.stdout).data).toEqual({ space: "work", engine: "opencode", exitCode: 0 });
    expect(started(world)).toMatchObject({ args: ["stats"], cwd: world.space("work").root });
  });

  test("--tui starts the only space from anywhere, and never in a stranger's skill", async () => {
    const world = machine(["bin/opencode"], ["work"]);
    for (const cwd of ["elsewhere", "spaces/work/.wopal-space/INBOX/pdf", "spaces/work/.wopal/skills/pdf"]) {
      await world.write({ [`${cwd}/notes.md`]: "" }).wopal("start --tui", { cwd });
      expect(started(world)).toMatchObject({ args: [], cwd: world.space("work").root });
    }
  });
});

describe("the web interface", () => {
  test("is on loopback behind a password, opens in the browser, and gets wopal's signals", async () => {
    const world = machine();
    const { child, done } = world.start("start work");
    const url = await opened(world);
    expect((await fetch(url, { signal: AbortSignal.timeout(10_000) })).ok).toBe(true);
    child.kill("SIGHUP");
    const { code, stdout } = await done;

    const { args, env } = started(world);
    expect(args).toEqual(["serve", "--hostname", "127.0.0.1", "--port", url.port]);
    expect(env.OPENCODE_SERVER_PASSWORD).toMatch(/^.{24}$/);
    expect(atob(url.pathname.split("/")[1])).toBe(world.space("work").root);
    expect(stdout).toContain(url.href);
    expect(stdout).toContain(env.OPENCODE_SERVER_PASSWORD);
    expect(code).toBe(7);
  });

  test("each space keeps a port and a password of its own", async () => {
    const world = machine();
    const logins = [];
    for (const space of ["work", "blog", "work"]) {
      await world.run(["start", space], { env: { FAIL: "1" } });
      logins.push([started(world).args.at(-1), started(world).env.OPENCODE_SERVER_PASSWORD]);
    }
    expect(logins[2]).toEqual(logins[0]);
    expect(logins[1][1]).not.toBe(logins[0][1]);
  });

  test("an engine that a signal ends gives 128 plus its number", async () => {
    const world = machine();
    const { child, done } = world.start("start work");
    await opened(world);
    child.kill("SIGTERM");
    expect((await done).code).toBe(143);
  });

  test("ellamaka comes first, keeps the user's password and needs no generated files", async () => {
    const world = machine(["bin/opencode", ".wopal/bin/ellamaka"]);
    world.worktree("work").write({ ".env": "OPENCODE_SERVER_PASSWORD=mine\n" });

    const result = await world.run("start work", { env: { FAIL: "4" } });

    expect(result).toMatchObject({ code: 4, stdout: "" });
    expect(started(world)).toMatchObject({
      program: world.home.path("bin/ellamaka"),
      args: ["web", "--hostname", "127.0.0.1", "--port", expect.any(String)],
      env: { OPENCODE_SERVER_PASSWORD: "mine", ELLAMAKA_SERVER_PASSWORD: "mine" },
    });
    expect(world.home.exists("engine")).toBe(false);
  });

  test("a port that is taken is refused before anything starts", async () => {
    const server = createServer();
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    onTestFinished(() => server.close());
    const world = machine();

    const { error } = await world.json(`start work --port ${server.address().port}`);

    expect(error.code).toBe("PORT_UNAVAILABLE");
    expect(world.exists("started.json")).toBe(false);
  });
});

test.each([
  ["start work --port 80x", "from 1 to 65535"],
  ["start work --port 5000 --tui", "cannot be used with"],
  ["start work --port 5000 -- run", "--port is for the web interface"],
  ["start work run hello", "-- run hello"],
  ["start wrok", 'Did you mean "work"?'],
  ["start", "name one: work, blog"],
  ["start blog", "wopal apply --space blog"],
  ["start work", "npm install --global --allow-scripts=opencode-ai opencode-ai"],
])("`wopal %s` says what is wrong", async (words, advice) => {
  const world = machine([]);
  world.remove("spaces/blog");
  const { code, stderr } = await world.run(words);
  expect(stderr).toContain(advice);
  expect(code).toBe(1);
});

test("the stub that a skipped install script leaves is no engine", async () => {
  const world = machine();
  world.write({ "bin/opencode": `echo "Error: opencode-ai's postinstall script was not run." >&2\nexit 1\n` });
  const { code, output } = await world.run("start work");
  expect([code, output]).toEqual([1, expect.stringContaining("--allow-scripts=opencode-ai")]);
});

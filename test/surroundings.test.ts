import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { applied, BIN, onEitherKind, World } from "./support/world.js";

function script(world, path, body) {
  world.write({ [path]: `#!/bin/sh\n${body}\n` });
  chmodSync(world.path(path), 0o755);
  return world.path(path);
}

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/acme/team.git`;
}

onEitherKind("signing, global hooks, autocrlf, another umask and locale, and no identity leave no drift", async () => {
  const world = await applied();
  const plain = world.worktree("work").git("rev-parse", "HEAD");
  world.write({ ".wopal": null, spaces: null });
  script(world, "hooks/reference-transaction", "exit 1");
  const settings = [
    "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[log]\nshowSignature = true",
    `[core]\nautocrlf = true\nsafecrlf = true\nhooksPath = ${world.path("hooks")}\n[init]\ndefaultBranch = trunk\n[color]\nui = always`,
    "[merge]\nff = false\nverifySignatures = true\n[status]\nshowUntrackedFiles = no\n[safe]\nbareRepository = explicit\n[i18n]\ncommitEncoding = GBK",
  ];
  const env = {
    GIT_CONFIG_GLOBAL: world.write({ odd: settings.join("\n") }).path("odd"),
    LANG: "zh_CN.UTF-8",
    TZ: "Asia/Shanghai",
  };
  execFileSync("sh", ["-c", 'umask 077 && exec "$@"', "sh", process.execPath, BIN, "apply", "--yes"], {
    cwd: world.dotfiles.root,
    env: { ...world.env, ...env },
  });
  expect(world.worktree("work").git("rev-parse", "HEAD")).toBe(plain);

  world.worktree("work").commit({ "rules/mine.md": "mine\n" });
  world.source.publish("main", { "rules/new.md": "new\n" });
  await world.wopal("ontology update --yes", { env });
  expect(world.worktree("work").read("rules/new.md")).toBe("new\n");
  expect((await world.plan([], { env })).changes).toEqual([]);
});

onEitherKind("run from a git hook, it leaves the calling repository alone", async () => {
  const world = new World();
  const caller = world.repository("caller", { "a.txt": "a" });
  const before = caller.snapshot();
  const env = {
    GIT_DIR: caller.path(".git"),
    GIT_INDEX_FILE: caller.path(".git/index"),
    GIT_WORK_TREE: caller.root,
    GIT_CONFIG_PARAMETERS: "'core.bare'='true'",
  };
  await world.declare({ spaces: { work: { repos: { "projects/api": world.source.root } } } }).converge([], { env });
  expect(caller.snapshot()).toEqual(before);
  expect(world.worktree("work").git("status", "--porcelain")).toBe("");
});

onEitherKind("the user's GIT_SSH_COMMAND and credential helper are honoured", async () => {
  const world = new World();
  const ssh = script(world, "ssh", `for last; do :; done\ncd ${world.path("sources")} && exec sh -c "$last"`);
  const { root } = world.source;
  await world
    .declare({ team: { source: "me@git.example:team" }, spaces: { work: {} } })
    .wopal("apply --yes", { env: { GIT_SSH_COMMAND: ssh } });
  expect(world.worktree("work").git("rev-parse", "HEAD^{tree}")).toBe(
    world.folder(root).git("rev-parse", "HEAD^{tree}"),
  );

  const offered = [];
  const source = await serve((request, response) => {
    offered.push(request.headers.authorization);
    response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end();
  });
  world.write({
    ".gitconfig": `[credential]\nhelper = ${script(world, "helper", "echo username=me; echo password=pass")}\n`,
  });
  await world.declare({ team: { source }, spaces: { work: {} } }).run("plan");
  expect(offered).toContain(`Basic ${btoa("me:pass")}`);
});

onEitherKind("a remote that wants a password, or never answers, fails in time and changes nothing", async () => {
  const world = await applied();
  const before = world.snapshot(/^\.wopal\/reconcile|^dotfiles/);
  const asks = await serve((_, response) => response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end());
  const silent = await serve(() => {});
  for (const [source, cause] of [
    [asks, "terminal prompts disabled"],
    [silent, "no answer within 1 s"],
  ]) {
    const { code, error } = await world
      .declare({ team: { source } })
      .json("apply --yes --prune", { env: { WOPAL_GIT_TIMEOUT: source === silent ? "1" : "" } });
    expect([code, error.code, error.message]).toEqual([1, "SOURCE_UNREACHABLE", expect.stringContaining(cause)]);
  }
  expect(world.snapshot(/^\.wopal\/reconcile|^dotfiles/)).toEqual(before);
});

onEitherKind(
  "an apply piped to a reader that leaves early finishes, says so in one line and exits with 1",
  async () => {
    const world = new World().declare({ spaces: { work: {} } });
    const { child, done } = world.start("apply --yes --diff");
    done.catch(() => {});
    child.stdout.destroy();
    const stderr = [];
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    expect([await once(child, "close"), stderr.join("")]).toEqual([
      [1, null],
      "wopal: could not write its output: write EPIPE\n",
    ]);
    expect(world.worktree("work").exists("rules/tone.md")).toBe(true);
  },
);

test.runIf(existsSync("/dev/full")).each(["plan --json", "plan", "--help", "completion bash"])(
  "`%s` to a full disk says so in one line and exits with 1",
  (words) => {
    const world = new World().declare({ spaces: { work: {} } });
    const options = { cwd: world.dotfiles.root, env: world.env, encoding: "utf8" } as const;
    const { status, stderr } = spawnSync("sh", ["-c", `"$0" "$1" ${words} >/dev/full`, process.execPath, BIN], options);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^wopal: could not write its output: ENOSPC.*\n$/)]);
  },
);

test("variables that libraries take as their debugging switches change no output", async () => {
  const world = await applied();
  const { output } = await world.run("plan", { env: { LOG_STREAM: "stdout", LOG_TOKENS: "1", DEBUG: "*" } });
  expect(output).toBe((await world.run("plan")).output);
  expect(output).toContain("Nothing to do");
});

onEitherKind("a missing, old or misconfigured git is said in one line", async () => {
  const world = await applied();
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  script(world, "old/git", `case "$*" in *version) echo "git version 2.37.1" ;; *) exec ${real} "$@" ;; esac`);
  const missing = await world.run("plan", { env: { PATH: world.path("nowhere") } });
  expect([missing.code, missing.output]).toEqual([1, "git is not on PATH: wopal needs git 2.38 or later\n"]);
  const old = await world.run("apply --yes", { env: { PATH: `${world.path("old")}:${world.env.PATH}` } });
  expect([old.code, old.output]).toEqual([1, "git 2.37 is too old: wopal needs git 2.38 or later\n"]);
  expect((await world.write({ ".gitconfig": "[bad\n" }).run("plan")).output).toMatch(/bad config line 1 .*gitconfig/);
});

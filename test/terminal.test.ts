import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { shellWord } from "../src/common/text.js";
import { applied, BIN } from "./support/world.js";

/** Runs `wopal apply`, or other words, on a real terminal, which util-linux's `script` provides. */
function applyOnTerminal(world, env = {}, words = "apply") {
  const line = `stty rows 20 cols 40; ${shellWord(process.execPath)} ${shellWord(BIN)} ${words}`;
  const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
    cwd: world.dotfiles.root,
    env: { ...world.env, TERM: "xterm", CI: "true", ...env },
  });
  onTestFinished(() => void child.kill());
  const closed = once(child, "close");
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  /** Gives what was printed since the last call, once the question is there. */
  const asked = async () => {
    await vi.waitFor(() => expect(screen).toContain("[y/N"), { timeout: 30_000 });
    const printed = screen;
    screen = "";
    return printed;
  };
  /** Answers each of these prompts whenever it appears, at the pace of a person. */
  const answer = (answers) =>
    child.stdout.on("data", (text) => {
      for (const [prompt, keys] of Object.entries(answers))
        if (text.includes(prompt)) setTimeout(() => child.stdin.write(keys), 200);
    });
  return {
    asked,
    answer,
    type: (keys) => child.stdin.write(keys),
    ended: () => closed.then(([code]) => ({ code, screen })),
  };
}

test.runIf(process.platform === "linux")("on a terminal, only a y after the question applies the plan", async () => {
  const lines = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join("");
  const world = await applied({ spaces: { work: {} } });
  world.dotfiles.write({ "team.md": lines });
  world.space("work").write({ "team.md": "old\n" });
  world.declare({ spaces: { work: { files: { "team.md": "./team.md" } } } });

  const declined = applyOnTerminal(world);
  declined.type("y");
  const printed = await declined.asked();
  expect(printed).not.toContain("line 19");
  expect(printed, "the scrollback is never cleared").not.toContain("\x1b[3J");
  declined.type("n");
  expect((await declined.ended()).code).toBe(1);
  expect(world.space("work").read("team.md")).toBe("old\n");

  const accepted = applyOnTerminal(world);
  await accepted.asked();
  // The y is pressed on the review screen, where it does nothing.
  accepted.answer({ "q back": "y/line 19\r", "line 18": "q" });
  accepted.type("d");
  const [, review, after] = (await accepted.asked()).split(/\[\?1049[hl]/);
  expect(review).toContain("line 18");
  expect(review + after, "the scrollback is never cleared").not.toMatch(/\[[23]J/);
  expect(after).not.toContain("line 18");
  accepted.type("d");
  expect(await accepted.asked(), "it opens a second time").toContain("line 18");
  expect(world.space("work").read("team.md")).toBe("old\n");
  accepted.type("y");
  expect(await accepted.ended()).toEqual({ code: 0, screen: expect.stringContaining("Applied") });
  expect(world.space("work").read("team.md")).toBe(lines);
});

test.runIf(process.platform === "linux")(
  "a file that changes between the question and the answer is left as it is",
  async () => {
    const dirs = Array.from({ length: 300 }, (_, index) => `一个名字很长很长的目录${index}`);
    const world = await applied({ spaces: { work: {} } });
    world.write({ "dotfiles/team.md": "declared\n", "spaces/work/team.md": "old\n" });
    world.source.publish("main", { "rules/tone.md": "be brief\n" });
    world.declare({ team: { ref: "main" }, spaces: { work: { dirs, files: { "team.md": "./team.md" } } } });

    const terminal = applyOnTerminal(world, { NO_COLOR: "1" });
    const question = await terminal.asked();
    const edits = { "team.md": "edited meanwhile\n", ".wopal/rules/tone.md": "mine\n" };
    const space = world.space("work").write(edits);
    terminal.type("y");
    const { code, screen } = await terminal.ended();

    expect([code, screen.match(/has\s+changed\s+since/g)?.length]).toEqual([1, 2]);
    expect(Object.keys(edits).map((path) => space.read(path))).toEqual(Object.values(edits));
    expect(space.exists(dirs.at(-1)), "the other changes go ahead").toBe(true);
    // A plan far taller than the terminal is printed once, with no colour and with the scrollback kept.
    expect(question.split("\n").length).toBeGreaterThan(300);
    expect((question + screen).split("Plan:")).toHaveLength(2);
    expect((question + screen).split("\x1b[").filter((rest) => /^([23]J|[\d;]*m)/.test(rest))).toEqual([]);
  },
);

test.runIf(process.platform === "linux").each(["../sources/skills@pdf", "../pdf"])(
  "skills install %s writes nothing if the manifest is edited while it asks",
  async (skill) => {
    const world = await applied({ spaces: { work: {} } });
    const text = "---\nname: pdf\ndescription: Reads PDF files.\n---\n";
    world.write({ "pdf/SKILL.md": text }).repository("skills", { "skills/pdf/SKILL.md": text });

    const terminal = applyOnTerminal(world, {}, `skills install ${skill} --space work`);
    await terminal.asked();
    world.dotfiles.write({ "wopal.config.yaml": `# edited\n${world.dotfiles.read("wopal.config.yaml")}` });
    const before = world.files();
    terminal.type("y");

    expect((await terminal.ended()).code).toBe(1);
    expect(world.files()).toEqual(before);
  },
);

test.runIf(process.platform === "linux")("git asks for one password at a time, and none is echoed", async () => {
  const world = await applied({ spaces: { work: {} } });
  const skill = "---\nname: pdf\ndescription: Reads PDF files.\n---\n";
  for (const name of ["a", "b"]) world.repository(name, { "pdf/SKILL.md": skill });
  const logins = new Set();
  const server = createServer((request, response) => {
    const { authorization } = request.headers;
    if (!authorization) return void response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end();
    logins.add(atob(authorization.slice("Basic ".length)));
    const [, name, endpoint] = /^\/(\w+)\/([\w/-]+)/.exec(request.url);
    const isListing = endpoint === "info/refs";
    response.setHeader("Content-Type", `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}`);
    if (isListing) response.write("001e# service=git-upload-pack\n0000");
    const flags = ["--stateless-rpc", ...(isListing ? ["--advertise-refs"] : [])];
    const served = spawn("git", ["upload-pack", ...flags, world.path("sources", name)], { env: world.env });
    if (!isListing) request.pipe(served.stdin);
    served.stdout.pipe(response);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const [a, b] = ["a", "b"].map((name) => `http://127.0.0.1:${server.address().port}/${name}`);

  const answering = async (words) => {
    const terminal = applyOnTerminal(world, {}, words);
    terminal.answer({ "Username for": "me\n", "Password for": "hunter2\n" });
    const { code, screen } = await terminal.ended();
    expect([code, screen.includes("hunter2"), [...logins]], screen).toEqual([0, false, ["me:hunter2"]]);
    return screen.match(/Username(?= for)|Password(?= for)/g);
  };
  world.declare({ spaces: { work: { repos: { a, b } } } });
  expect(await answering("apply --yes")).toEqual(["Username", "Password", "Username", "Password"]);
  expect(world.space("work").read("b/pdf/SKILL.md")).toBe(skill);
  expect(await answering(`skills find --from ${a}`)).toContain("Password");
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { shellWord } from "../src/common/text.js";
import { asWriter } from "../src/core/recover.js";
import { actions, applied, BIN, World } from "./support/world.js";

test("with no manifest, installing an ontology and making a space just work, also twice", async () => {
  const world = new World();
  const url = `file://${world.source.root}`;
  expect(await world.wopal(["ontology", "install", url, "--yes"])).toContain("wopal space init work");
  await world.wopal("space init work --type coding --yes");
  expect(world.worktree("work").read("rules/code.md")).toBe("test it\n");
  expect(parse(world.home.read("wopal.config.yaml"))).toEqual({
    ontologies: { team: { source: url } },
    spaces: { work: { path: "~/spaces/work", type: "coding" } },
  });

  const before = world.files();
  expect((await world.json("ontology install ../sources/team")).data.changes).toEqual([]);
  expect((await world.json("space init work --path ../spaces/work/")).data.changes).toEqual([]);
  expect((await world.json("space init work --type content --yes")).error.code).toBe("SPACE_EXISTS");
  expect((await world.json("ontology install acme/team --yes")).error.code).toBe("ONTOLOGY_EXISTS");
  expect(world.files()).toEqual(before);
});

test("a first space with no ontology gets the starter, and finds its own home again", async () => {
  const world = new World();
  await world.wopal("space init 2026 --home ../elsewhere --path here --yes");
  expect(parse(world.read("elsewhere/wopal.config.yaml"))).toEqual({
    home: ".",
    ontologies: { starter: { source: "builtin:starter" } },
    spaces: { 2026: { path: "~/dotfiles/here", type: "common" } },
  });
  const { data } = await world.json("plan", { cwd: "dotfiles/here" });
  expect([data.home, data.changes]).toEqual([world.path("elsewhere"), []]);
});

const MANIFESTS = {
  ts: `import { defineConfig } from "wopal";\n\n// Mine.\nexport default defineConfig({\n  ontologies: { team: { source: "../sources/team" } },\n  spaces: {\n    work: {\n      path: "~/spaces/work", // here\n    },\n  },\n});\n`,
  yaml: "\uFEFF# Mine.\r\nontologies:\r\n    team: { source: ../sources/team }\r\nspaces:\r\n    work:\r\n        path: ~/spaces/work # here\r\n",
  json: '{\n\t"ontologies": {\n\t\t"team": { "source": "../sources/team" }\n\t},\n\t"spaces": {\n\t\t"work": { "path": "~/spaces/work" }\n\t}\n}\n',
};

test.each(Object.entries(MANIFESTS))(
  "a second ontology and its space only add to a %s manifest",
  async (format, text) => {
    const world = new World();
    const file = `wopal.config.${format}`;
    world.repository("team", { "rules/team.md": "team\n" });
    world.repository("extra", { "rules/extra.md": "extra\n" });
    world.dotfiles.write({ [file]: text, "deep/er/.keep": "" });

    const cwd = "dotfiles/deep/er";
    const installed = await world.json("ontology install ../../../sources/extra --name mine --yes", { cwd });
    expect(installed.data.changes[0].summary).toBe("declares ontology mine; keeps work on team");
    expect(actions(installed.data).join()).not.toMatch(/space:|ontology:team|home/);
    await world.wopal("space init blog --ontology mine --path ../blog --yes", { cwd });
    await world.wopal("apply --yes");

    expect(world.dotfiles.list("deep/blog/.wopal/rules")).toEqual(["extra.md"]);
    expect([world.worktree("work").list("rules"), world.home.list("rules")]).toEqual([["team.md"], ["team.md"]]);
    const edited = world.dotfiles.read(file);
    expect(edited).toMatch(/~\/sources\/extra.*\.\/deep\/blog/s);
    const characters = edited[Symbol.iterator]();
    const isNext = (wanted) => {
      for (let next = characters.next(); !next.done; next = characters.next()) if (next.value === wanted) return true;
      return false;
    };
    expect([...text].every(isNext), edited).toBe(true);
  },
);

test("a plan that fails or is not confirmed writes nothing, and a fault is placed at its flag", async () => {
  const world = new World();
  const fresh = await world.json("ontology install ./missing --yes");
  expect([fresh.error.code, fresh.error.message]).toEqual(["SOURCE_UNREACHABLE", expect.stringMatching(/^SOURCE: /)]);
  expect(world.home.list()).toEqual(["reconcile"]);

  world.declare();
  const before = world.files();
  const failure = async (words) => (await world.json(words)).error;
  expect(await failure("space init work --type codng --yes")).toMatchObject({
    message: '--type: ontology "team" has no type "codng"',
    suggestion: expect.stringContaining('"coding"'),
  });
  expect((await failure("space init a/b --ontology tean --path ~ --yes")).message).toMatch(
    /^NAME: .*\n--\w+: .*\n--\w+: /,
  );
  expect((await failure("space init work")).code).toBe("NOT_CONFIRMED");
  expect(world.files()).toEqual(before);
});

test("a manifest that computes its spaces is left alone, with the lines to add", async () => {
  const world = new World();
  world.dotfiles.write({
    "wopal.config.ts":
      'export default { ontologies: { s: { source: "builtin:starter" } }, spaces: Object.fromEntries([]) };',
  });
  const { error } = await world.json("space init work --yes");
  expect([error.code, error.suggestion]).toEqual([
    "MANIFEST_NOT_EDITABLE",
    expect.stringContaining('path: "~/spaces/work"'),
  ]);
  expect(world.exists("spaces")).toBe(false);
});

test("a token in the address reaches the manifest and nothing else", async () => {
  const world = new World();
  const url = "https://me:s3cret@git.example.invalid/acme/team.git";
  world.git("config", "--global", `url.${world.source.root}.insteadOf`, url);
  const output = await world.wopal(["ontology", "install", url, "--diff", "--yes"]);
  expect(output).toContain("source: https://git.example.invalid/acme/team.git");
  expect(output).not.toContain("s3cret");
  const encoded = Buffer.from(world.home.read("wopal.config.yaml")).toString("base64");
  const files = Object.entries(world.home.snapshot()).filter(([, kind]) => /^[0-9a-f]{40}$/.test(kind));
  const holders = files.filter(([path]) => ["s3cret", encoded].some((text) => world.home.read(path).includes(text)));
  expect(holders.map(([path]) => path)).toEqual(["wopal.config.yaml"]);
});

test("a manifest that changes after it was read is not overwritten, and nothing is made", async () => {
  const world = await applied({});
  const path = "wopal.config.yaml";
  // The command reads the manifest, then waits for the home.
  const { done } = await asWriter(world.home.root, async () => {
    const started = world.start("space init work --yes --json");
    await new Promise((waiting) => started.child.stderr.once("data", waiting));
    world.dotfiles.write({ [path]: `${world.dotfiles.read(path)}# meanwhile\n` });
    return started;
  });
  expect(JSON.parse((await done).stdout).error.code).toBe("CHANGED_SINCE_PLAN");
  expect(world.dotfiles.read(path)).toMatch(/spaces: \{\}\n# meanwhile\n$/);
  expect(world.exists("spaces")).toBe(false);
});

test.runIf(process.platform === "linux")("nor is one that changes between the question and the answer", async () => {
  const world = new World().declare({ team: { source: "builtin:starter" } });
  const line = [process.execPath, BIN, "space", "init", "work"].map(shellWord).join(" ");
  const terminal = spawn("script", ["-qec", line, "/dev/null"], {
    cwd: world.dotfiles.root,
    env: { ...world.env, TERM: "xterm" },
  });
  onTestFinished(() => void terminal.kill());
  let screen = "";
  terminal.stdout.on("data", (text) => {
    screen += text;
  });
  await vi.waitFor(() => expect(screen).toContain("[y/N"), { timeout: 30_000 });
  world.dotfiles.write({ "wopal.config.yaml": "# rewritten\n" });
  terminal.stdin.write("y");

  expect(await once(terminal, "close")).toEqual([1, null]);
  expect(screen).toContain("has changed since");
  expect(world.dotfiles.read("wopal.config.yaml")).toBe("# rewritten\n");
  expect([world.exists("spaces"), world.home.exists("ontologies")]).toEqual([false, false]);
});

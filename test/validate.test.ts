import { expect, test } from "vitest";
import { parse } from "yaml";
import { jsonLine, yamlLine } from "../src/operations/publishing/findings.js";
import { World } from "./support/world.js";

const skill = (name, body = "") => `---\nname: ${name}\ndescription: Does it.\n---\n${body}`;
const places = ({ findings }) =>
  findings.map(({ branch, file, line, severity, rule }) => `${branch} ${file}:${line} ${severity} ${rule}`);
const TOKEN = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

test.each([
  ["a: 1\nb: [\nc: 2", "anything", 3],
  ["name: A\ndescription: a: b", 'name "A" is not valid', 1],
  ["agents:\n  - a\n  - {b: 1}", "/agents/1 must be string", 3],
  ["skills:\n  - plan\n  - pln", 'the skill "pln" matches nothing', 3],
  ["name: mode\nx: 1\nhidden: 2", "hidden is not a boolean", 3],
  ["files:\n  - target: a\n    template: b.md", "the template templates/b.md does not exist", 3],
  ["a: 1\nb: 2", "the file must be object", 1],
])("the line of %j for %s", (text, cause, line) => expect(yamlLine(text, cause)).toBe(line));

test("a line in JSON is that of a syntax error, else of the nearest value", () => {
  const text = '{\n"a": {\n"b": 1\n// note\n}\n}';
  const lines = [jsonLine(text, ["a", "b"]), jsonLine(text, ["a", "c"]), jsonLine(text, [], { isStrict: true })];
  expect(lines).toEqual([3, 2, 4]);
});

test("each fault is named once, with its branch, file and line, and nothing is written", async () => {
  const world = new World();
  const { source } = world;
  const settings = {
    default_agent: "leed",
    plugin: ["../plugins/memory", "../plugins/gone", "from-npm"],
    permission: { bash: "never" },
    mcp: { db: { type: "local" } },
  };
  source.commit({
    ".env": "KEY=1\n",
    "agents/odd.md": "---\r\ndescription: Odd.\r\nmode: boss\r\n---\r\n",
    "commands/ship.md": "---\ndescription: Ships.\nagent: coder\n---\nSee [it](../rules/gone.md), not `[x](y.md)`.\n",
    "config/settings.jsonc": JSON.stringify({ ellamaka: settings }, null, 1),
    "mcp/web.json": '{\n"url": "https://example.com",\n}',
    "rules/lost.md": { link: "nowhere.md" },
    "rules/merge.md": "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> other\n",
    "rules/quoted.md": "```\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> other\n```\n",
    "rules/token.md": `Use\n${TOKEN}\n`,
    "skills/bare/SKILL.md": "No front matter.\n",
    "skills/review/SKILL.md": skill("review"),
    "templates/STRUCTURE.md": "# Space\n\n<!-- MANAGED:START -->\n",
  });
  source.publish("type/coding", {
    "agents/coder.md": "coder\n",
    "skills/check/SKILL.md": skill("review", "Hidden \u202e text.\n"),
    "templates/wopalspace-schema.yaml": "space:\n  files:\n    - target: a.md\n      template: gone.md\n",
  });
  const before = source.snapshot();
  const { code, data } = await world.json(["ontology", "validate", source.root]);
  expect(source.snapshot()).toEqual(before);
  expect(places(data)).toEqual([
    "main .env:1 error private-file",
    "main agents/odd.md:3 error front-matter",
    "main commands/ship.md:3 error reference",
    "main commands/ship.md:5 warning reference",
    "main config/settings.jsonc:3 error reference",
    "main config/settings.jsonc:6 error reference",
    "main config/settings.jsonc:10 error settings",
    "main config/settings.jsonc:13 error server",
    "main mcp/web.json:3 error server",
    "main rules/lost.md:1 error reference",
    "main rules/merge.md:2 error conflict-marker",
    "main rules/token.md:2 error credential",
    "main skills/bare/SKILL.md:1 error front-matter",
    "main templates/STRUCTURE.md:3 error template",
    "type/coding skills/check/SKILL.md:2 warning front-matter",
    "type/coding skills/check/SKILL.md:2 error name",
    "type/coding skills/check/SKILL.md:5 error direction-override",
    "type/coding templates/wopalspace-schema.yaml:4 error template",
  ]);
  expect([code, data.findings[2].types]).toEqual([2, ["common", "content"]]);
  expect(JSON.stringify(data)).not.toContain(TOKEN);

  const sarif = await world.run(["ontology", "validate", "--sarif", "--accept", "server:mcp"], {
    cwd: source.path("rules"),
  });
  const [{ tool, results }] = JSON.parse(sarif.stdout).runs;
  expect(tool.driver.rules.map(({ id }) => id)).toEqual(expect.arrayContaining(results.map(({ ruleId }) => ruleId)));
  expect(results.filter(({ suppressions }) => suppressions.length > 0)).toMatchObject([
    { locations: [{ physicalLocation: { artifactLocation: { uri: "mcp/web.json" }, region: { startLine: 3 } } }] },
  ]);
});

test("each archetype is checked with what it selects", async () => {
  const world = new World();
  const source = world.repository("team", {
    "agents/lead.md": "lead\n",
    "skills/a/SKILL.md": skill("a"),
    "config/settings.jsonc": '{ "ellamaka": {\n"default_agent": "lead" } }',
    "assembly/archetypes/good.yaml": "agents: [lead]\nskills: [a]\n",
    "assembly/archetypes/lean.yaml": "skills: [a]\n",
    "assembly/archetypes/typo.yaml": "agents:\n  - lead\n  - leed\n",
    "assembly/archetypes/shape.yaml": "agents: [lead]\nskills: a\n",
  });
  const { code, stdout } = await world.run(["ontology", "validate", source.root]);
  expect(stdout).toMatch(/shape.yaml:2 {2}error archetype: \/skills must be array/);
  expect(stdout).toContain('typo.yaml:3  error archetype: the agent "leed" matches nothing. Did you mean "lead"?');
  expect(stdout).toMatch(/settings.jsonc:2 {2}error reference: there is no agent "lead".*\(in type lean\)/);
  expect([code, stdout]).toEqual([2, expect.stringContaining("3 errors and 0 warnings in main and 4 types")]);
});

test("a new ontology is valid, and its workflow checks a pull request as the type that it is for", async () => {
  const world = new World();
  await world.wopal(["ontology", "create", world.path("made")]);
  const { steps } = parse(world.folder("made").git("show", "type/coding:.github/workflows/validate.yml")).jobs.validate;
  expect(steps[0].with["fetch-depth"]).toBe(0);
  const words = steps.at(-1).run.replace("wopal ", "");

  // As on a runner: only remote-tracking branches, and the merge of the pull request on no branch.
  world.git("clone", "--quiet", "made", "runner");
  const runner = world.folder("runner");
  runner.git("switch", "--quiet", "--detach", "origin/type/coding");
  runner.git("branch", "--delete", "--force", "main");
  expect(await world.wopal(`${words} --strict`, { cwd: "runner" })).toContain("Valid: 0 errors and 0 warnings");
  runner.commit({ "mcp/a.json": "{}" });
  runner.write({ "agents/new.md": "---\nnot closed\n" });
  const { code, data } = await world.json(words, { cwd: "runner" });
  expect([code, data.workingTreeAs]).toEqual([2, "type/coding"]);
  expect(places(data)).toEqual([
    "type/coding agents/new.md:1 error front-matter",
    "type/coding mcp/a.json:1 error server",
  ]);
  expect(runner.git("status", "--porcelain")).toBe("?? agents/new.md");

  world.git("clone", "--quiet", "--depth=1", `file://${world.path("made")}`, "shallow");
  const refusals = { shallow: "fetch-depth: 0", "made/rules": "inside the repository", gone: "no such folder" };
  for (const [folder, text] of Object.entries(refusals))
    expect(await world.run(["ontology", "validate", world.path(folder)])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(text),
    });
});

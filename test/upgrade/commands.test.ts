import { expect, test } from "vitest";
import { manual, PIPED_INSTALL, REVERSE_SHELL } from "../support/skills.js";
import { helpTree } from "./facts.js";
import { newMachine, publishUpdates } from "./home.js";
import { RELEASES } from "./releases.js";

/** Takes a new machine through the commands. Each step names its exit code, so that none misses its situation. */
async function useCommands(machine, step) {
  await step(2, "plan --diff --detailed-exitcode");
  await step(1, "apply");
  await step(0, "apply --yes");
  await step(1, "plan --no-such-flag");
  await step(1, "plan --space nowhere");
  await step(1, "apply missing.plan");
  await step(1, "undo 99");

  machine.space("work").write({ "docs/team.md": "edited\n", labs: null, "tool/package.json": "{}" });
  await step(2, "check");
  await step(0, "run-job");
  await step(0, "space update --space work --yes");
  await step(0, "space scan --space work --write --yes");

  publishUpdates(machine);
  await step(2, "check --remote");
  await step(0, "space status --space work");
  await step(2, "ontology update --detailed-exitcode");
  await step(0, "ontology update --yes");
  await step(0, "skills update --yes");

  machine.dotfiles.write({ "shell/SKILL.md": manual("shell", `${REVERSE_SHELL}\n${PIPED_INSTALL}`) });
  await step(0, "skills find --from acme/skills");
  await step(0, "skills download acme/skills@docx --space blog");
  await step(0, "skills scan docx --space blog");
  await step(2, "skills scan ./shell");
  await step(1, "skills install ./shell --space blog --yes");
  await step(0, "skills install docx --space blog --yes");
  await step(0, "skills list --space blog");
  await step(0, "skills remove docx --space blog --yes");

  await step(0, "space init code --ontology team --type coding --yes");
  machine.worktree("code").commit({ "rules/shared.md": "shared\n", "rules/private.md": "private\n" });
  await step(0, "space contribute --space code --include rules/shared.md --yes");
  await step(0, "space capture --space code --yes");
  await step(0, "ontology contribute team --type coding --yes");
  await step(0, "ontology promote team --from type/coding --include rules/shared.md --yes");

  machine.worktree("blog").commit({ "rules/prose.md": "mine\n" });
  machine.kit.publish("main", { "rules/prose.md": "theirs\n" });
  machine.kit.git("tag", "v1.2.0");
  machine.source.publish("main", { "rules/shared.md": "theirs\n" });
  await step(1, "ontology update --yes");
  await step(0, "space resolve --space blog --yes");
  await step(0, "ontology resolve team --yes");

  machine.write({ "imported/.keep": "", "new/.keep": "" });
  await step(0, "import --format yaml", { cwd: "imported" });
  await step(0, "init --format json --source ../sources/team", { cwd: "new" });
  await step(0, "ontology install ../sources/kit --home ../second-home --yes", { cwd: "new" });
  await step(0, "ontology create ../created");
  machine.write({ "new/wopal.config.json": '{ "spaces": 1 }' });
  await step(1, "validate", { cwd: "new" });
  machine.write({ "new/wopal.config.json": '{ "ontologies": { "gone": { "source": "./gone" } } }' });
  await step(1, "check --home ../third-home", { cwd: "new" });
  await step(0, "completion bash");
}

test.each(RELEASES)("every command of %s keeps its exit codes, change ids and JSON fields", async (release) => {
  const machine = newMachine(release);
  const PATH = machine.standIn("ellamaka", '[ "$1" = --version ] && echo 1.0.0 || exit 7');
  const commands = (await helpTree(machine.released)).filter(({ members }) => members.length === 0);

  await machine.compare(async ({ ask }) => {
    const used = ["start"];
    await useCommands(machine, async (code, words, options) => {
      const result = await ask(words, options);
      expect.soft(result.code, `wopal ${words}: ${JSON.stringify(result.error)}`).toBe(code);
      if (code !== 1) used.push(words);
    });
    expect(await machine.run("start work -- run hello", { env: { PATH } })).toMatchObject({ code: 7 });

    // The rest run with no arguments, which also takes in the commands that a later release adds.
    for (const name of commands.map(({ words }) => words.join(" ")))
      if (!used.some((words) => `${words} `.startsWith(`${name} `))) await ask(name);
  });
});

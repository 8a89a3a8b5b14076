import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { FIRST_COMMANDS, follow, PROJECTS, SECOND_COMMANDS, twoMachines } from "../support/guide.js";
import { runTurn } from "./turn.js";

const SERVER = join(import.meta.dirname, "mcp-server.mjs");

/** By agent: the project whose own instructions it reads, how to type the command, and how it lists the skill. */
const RUNS = {
  claude: { project: "api", prompt: "/standup", skill: "Writes release notes from the git log." },
  codex: { project: "web", prompt: "$standup", skill: "release-notes/SKILL.md" },
};

test("the first guide: on the second machine, Claude Code and Codex show the set-up to the model once", async () => {
  const { first, second } = twoMachines();
  await follow(first, FIRST_COMMANDS);
  // The guide's step for Codex.
  const manifest = parse(first.dotfiles.read("wopal.config.yaml"));
  for (const { targets } of [manifest, manifest.base]) targets.push("codex");
  first.dotfiles.commit({ "wopal.config.yaml": stringify(manifest) });
  first.dotfiles.git("push", "--quiet");
  await follow(second, SECOND_COMMANDS);
  second.write({
    "bin/tracker-mcp": `#!/bin/sh\nLOCAL_TOKEN=$TRACKER_TOKEN exec '${process.execPath}' '${SERVER}'\n`,
    "elsewhere/notes.txt": "",
  });
  fs.chmodSync(second.path("bin/tracker-mcp"), 0o755);
  // Codex runs unattended only in a repository.
  second.folder("elsewhere").git("init", "--quiet");

  for (const [name, { project, prompt, skill }] of Object.entries(RUNS)) {
    const [instructions] = Object.values(PROJECTS[project]);
    for (const path of [`code/${project}`, "elsewhere"]) {
      const requests = [];
      const turn = { name, home: second, folder: second.folder(path), prompt: [prompt], keepsSettings: true };
      await runTurn({ ...turn, variables: { TRACKER_TOKEN: "second" } }, (request) => void requests.push(request));
      const count = (text) => requests.at(-1).split(text).length - 1;
      const inProject = path === "elsewhere" ? 0 : 1;
      expect
        .soft(
          {
            instructions: count("give amounts in whole cents"),
            skill: count(skill),
            subAgent: count("Corrects spelling and grammar."),
            command: count("Sum up the commits since yesterday."),
            server: count("got_second"),
            project: count(instructions.trim()),
            structure: count(`# Map of ${project}`),
          },
          `${name} in ${path}`,
        )
        .toEqual({
          instructions: 1,
          skill: 1,
          subAgent: 1,
          command: 1,
          server: 1,
          project: inProject,
          structure: inProject,
        });
    }
  }
  expect((await second.plan()).changes, "what the agents wrote is no drift").toEqual([]);
});

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders under test
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { AGENT_PACKAGES } from "../support/agent-packages.js";
import { Folder, scratch } from "../support/world.js";
import { AGENTS } from "./agents.js";
import { ARGUMENTS, observe } from "./observe.js";
import { applySpaces, REPOSITORY } from "./spaces.js";

/** Each row of the matrix: its name in the manual, the item that a loss names, and a word of the reason for a partial one. */
const ROWS = {
  regulations: ["Regulations", "context REGULATIONS.md"],
  structure: ["Structure", "context STRUCTURE.md"],
  user: ["User preferences", "context USER.md"],
  agentsFile: ["The root's `AGENTS.md`", "context AGENTS.md"],
  rule: ["Rule", "rule cents.md"],
  scopedRule: ["Scoped rule", "rule queries.md", "scope"],
  skill: ["Skill", "skill invoices"],
  subAgent: ["Sub-agent", "agent writer"],
  subAgentContext: ["Regulations in a sub-agent", "agent writer", "regulations"],
  readOnly: ["Read-only sub-agent", "agent reader"],
  command: ["Command", "command team/standup"],
  allArguments: ["`$ARGUMENTS` in a command", "command team/standup", "fills in no arguments"],
  firstArgument: ["`$1` in a command", "command team/standup", "numbered arguments"],
  stdio: ["MCP server on stdio, with a `${VAR}`", "mcp local"],
  http: ["MCP server on HTTP, with a `${VAR}`", "mcp remote"],
  deny: ["`deny` for a shell command", 'permission deny bash "touch *"'],
  ask: ["`ask` for a shell command", 'permission ask bash "mkdir *"'],
};

const eachRow = (cell) => Object.fromEntries(Object.keys(ROWS).map((row) => [row, cell(row)]));

/** An agent's column of the table in the manual. */
function documented(name) {
  const page = readFileSync(new URL("../../docs/targets.md", import.meta.url), "utf8");
  const section = page.split(/^#+ /m).find((text) => text.startsWith("What each agent gets"));
  const [header, , ...rows] = section.match(/^\|.*\|$/gm).map((line) => line.split("|").map((cell) => cell.trim()));
  const column = header.indexOf(`${AGENTS[name].title} ${AGENT_PACKAGES[name][1]}`);
  expect(column, `the manual's column for this version of ${name}`).toBeGreaterThan(0);
  const rowOf = (label) => Object.keys(ROWS).find((row) => ROWS[row][0] === label) ?? label;
  return Object.fromEntries(rows.map((cells) => [rowOf(cells[1]), cells[column]]));
}

/** Whether the plan's lines, such as "without agent reader, rook: the reason", name a loss in this row. */
function isReported(details, row) {
  const [, item, partialReason] = ROWS[row];
  const [, kind, name] = /^(\w+) (.*)/.exec(item);
  return details.some((line) => {
    const [, extent, items = "", reason] = /^(without|only part of) (.*?): (.*)/.exec(line) ?? [];
    const names = items
      .split("; ")
      .find((list) => list.startsWith(`${kind} `))
      ?.slice(kind.length + 1);
    return (
      names?.split(/, | and /).includes(name) &&
      (extent === "without" || (partialReason && reason.includes(partialReason)))
    );
  });
}

test.each(Object.keys(AGENTS))("%s gets what the manual says, and the plan reports the rest", async (name) => {
  const { world, plan } = await applySpaces({ none: [], one: [name], all: Object.keys(AGENTS) });
  const home = new Folder(scratch());

  // The control: with no target on, the same calls find nothing and nothing is refused. A text that is there twice shows.
  const none = world.space("none");
  const nativeFile = name === "gemini" ? "GEMINI.md" : "AGENTS.md";
  none.write({ [nativeFile]: none.read("AGENTS.md").repeat(2) });
  expect
    .soft(await observe({ name, home, folder: none, prompt: ["Hello"] }), "with no target on")
    .toEqual({ ...eachRow(() => "no"), agentsFile: "2 times" });

  for (const space of ["one", "all"]) {
    const { details = [] } = plan.changes.find(({ id }) => id === `space:${space}:target:${name}`);
    for (const path of [".", REPOSITORY]) {
      const folder = world.space(space).folder(path);
      const seen = await observe({ name, home, folder, prompt: AGENTS[name].command(ARGUMENTS) });
      const place = `in ${path} with ${space} on`;

      expect.soft(seen, `${place}, against docs/targets.md`).toEqual(documented(name));
      // A double, or a read-only sub-agent that writes, is no loss that a plan may report.
      const verdict = (row) => ({ yes: "works", no: "lost", "always on": "lost" })[seen[row]] ?? seen[row];
      expect
        .soft(eachRow(verdict), `${place}, against the plan:\n${details.join("\n")}\n`)
        .toEqual(eachRow((row) => (isReported(details, row) ? "lost" : "works")));
    }
  }
  expect((await world.plan()).changes, "what the agent wrote is no drift").toEqual([]);
});

import { dirname, join, resolve } from "node:path";
import fg from "fast-glob";
import { expect, test } from "vitest";
import { createProgram } from "../src/cli/program.js";
import { mentionedCommands, unknownParts } from "./support/command-lines.js";
import { Folder } from "./support/world.js";

const project = new Folder(resolve(import.meta.dirname, ".."));
const pages = fg.sync(["README*.md", "docs/*.md", "examples/README.md"], { cwd: project.root });
const REFERENCE = "## Reference\n";

function leavesOf(command) {
  const members = command.createHelp().visibleCommands(command);
  return command.commands.length === 0 ? [command] : members.filter(({ parent }) => parent).flatMap(leavesOf);
}

function flagTable(command) {
  const help = command.createHelp();
  const rows = [
    ...help.visibleArguments(command).map((argument) => [argument.name(), help.argumentDescription(argument)]),
    ...command.options.filter(({ hidden }) => !hidden).map((option) => [option.flags, help.optionDescription(option)]),
  ].map(([term, meaning]) => `| \`${term}\` | ${meaning.replaceAll("|", "\\|")} |`);
  return rows.length > 0 ? [["| Flag | Meaning |", "|---|---|", ...rows].join("\n")] : [];
}

function examplesOf(command) {
  let text = "";
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return /\nExamples?:\n(.*)/s.exec(text)?.[1].replace(/^ +/gm, "").trim();
}

function entryOf(command) {
  const usage = command.createHelp().commandUsage(command).replace(" [options]", "");
  return [`### \`${usage}\``, command.description(), ...flagTable(command), `\`\`\`sh\n${examplesOf(command)}\n\`\`\``];
}

// After a change to a command: npx vitest run test/docs.test.ts --update
test("the command reference says what --help says", async () => {
  const program = createProgram();
  const [head] = project.read("docs/commands.md").split(REFERENCE);
  const parts = [
    "Every command takes these flags, and `--help`.",
    ...flagTable(program),
    ...leavesOf(program).flatMap(entryOf),
  ];
  await expect(`${head}${REFERENCE}\n${parts.join("\n\n")}\n`).toMatchFileSnapshot(project.path("docs/commands.md"));
});

test("every command's --help has an example of that command", () => {
  for (const command of leavesOf(createProgram()))
    expect(examplesOf(command)).toMatch(new RegExp(`wopal (\\w+ )?${command.name()}`));
});

test.each(pages)("%s names only commands and flags that exist", (page) => {
  const text = project.read(page).replace(/^### `wopal .*/gm, "");
  const lines = mentionedCommands(text).flatMap((line) => line.split(/ && wopal /));
  const asWords = (line) =>
    line
      .replace(/\s+(#|\||>|&&|-- ).*/, "")
      .replace(/'[^']*'|"[^"]*"/g, "text")
      .replace(/[[\]…]/g, "");
  expect(lines.filter((line) => unknownParts(asWords(line)).length > 0)).toEqual([]);
});

test.each(pages)("%s links only to pages and headings that exist", (page) => {
  const anchorsIn = (path) =>
    [...project.read(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\d -]/gu, "")
        .replaceAll(" ", "-"),
    );
  const dead = [...project.read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page;
    return !project.exists(path) || (anchor && !anchorsIn(path).includes(anchor));
  });
  expect(dead.map(([link]) => link)).toEqual([]);
});

test("the Chinese README has the sections, tables, commands and links of the English one", () => {
  const [english, chinese] = ["README.md", "README.zh-CN.md"].map((page) => {
    const text = project.read(page);
    const all = (pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
    return {
      outline: all(/^(#+ |\|.*|```\w*)/gm).map((start) => start.replace(/[^|#`]/g, "")),
      commands: all(/^(npm [a-z][^#\n]*)/gm),
      links: all(/\]\((?!README)([^)]*)\)/g),
    };
  });
  expect(chinese).toEqual(english);
});

test("the README lists every page", () => {
  expect(pages.filter((page) => page.startsWith("docs/") && !project.read("README.md").includes(`(${page})`))).toEqual(
    [],
  );
});

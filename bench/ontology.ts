import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import glob from "fast-glob";
import type { Machine } from "./machine.js";
import { randomFrom } from "./random.js";

// The public ontology's type/coding has 613 files of 5.4 MB in all, in about 100 folders: 4 agents, 20 commands,
// 6 rules, 11 skills of 172 files, and 175 files of plugins.
const TEMPLATES = fileURLToPath(new URL("../starter/main/templates", import.meta.url));
const FILES = 613 - glob.sync("**", { cwd: TEMPLATES }).length;
const BYTES = 5_400_000;
const FILES_OF_THE_TYPE = 153;
const FILES_PER_FOLDER = 6;
const FILES_PER_UPDATE = 20;

const random = randomFrom(1);

/** Made-up words, some common and most rare, which compress about as well as prose and code do. */
function prose(bytes: number): string {
  let text = "";
  while (text.length < bytes)
    text += Math.floor(400_000 ** random() + 1296).toString(36) + (random() < 0.1 ? "\n" : " ");
  return text.slice(0, bytes);
}

function numbered(count: number, pathOf: (index: number) => string): string[] {
  return Array.from({ length: count }, (_, index) => pathOf(index));
}

const folderOf = (index: number): string => `part-${Math.floor(index / FILES_PER_FOLDER)}`;
const CAPABILITY_FILES = [
  ...numbered(11, (index) => `skills/skill-${index}/SKILL.md`),
  ...numbered(161, (index) => `skills/skill-${index % 11}/part-${Math.floor(index / 66)}/page-${index}.md`),
  ...numbered(175, (index) => `plugins/plugin/${folderOf(index)}/module-${index}.ts`),
  ...numbered(4, (index) => `agents/agent-${index}.md`),
  ...numbered(20, (index) => `commands/command-${index}.md`),
  ...numbered(6, (index) => `rules/rule-${index}.md`),
];
const PATHS = [
  ...numbered(FILES - CAPABILITY_FILES.length, (index) => `docs/${folderOf(index)}/page-${index}.md`),
  ...CAPABILITY_FILES,
];

function frontMatterOf(path: string): string {
  const name = /^(?:agents|commands|rules|skills)\/([\w-]+)(?:\/SKILL)?\.md$/.exec(path)?.[1];
  return name ? `---\nname: ${name}\ndescription: Does the work of ${name}.\n---\n` : "";
}

const weights = Array.from({ length: FILES }, () => 50 ** random());
const bytesPerWeight = BYTES / weights.reduce((sum, weight) => sum + weight);

function commitFiles(machine: Machine, source: string, indexes: number[]): void {
  for (const index of indexes) {
    const name = PATHS[index] as string;
    const path = join(source, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, frontMatterOf(name) + prose(Math.round((weights[index] ?? 0) * bytesPerWeight)));
  }
  machine.shell("git add . && git commit --quiet --message Publish", source);
}

/** Makes a repository with `main` and `type/coding`, packed as a host would serve it. */
export function generateOntology(machine: Machine, source: string): void {
  machine.shell(`git init --quiet --initial-branch=main '${source}'`);
  cpSync(TEMPLATES, join(source, "templates"), { recursive: true });
  const all = weights.map((_, index) => index);
  commitFiles(machine, source, all.slice(FILES_OF_THE_TYPE));
  machine.shell("git switch --quiet --create type/coding", source);
  commitFiles(machine, source, all.slice(0, FILES_OF_THE_TYPE));
  machine.shell("git switch --quiet main && git gc --quiet", source);
}

/** Copies every branch of a real repository, so that updates can be published without touching it. */
export function copyOntology(machine: Machine, from: string, source: string): void {
  machine.time("git", ["clone", "--quiet", "--no-local", "--branch=main", from, source]);
  machine.shell("git branch --quiet type/coding origin/type/coding", source);
}

/** Adds a line to some of the Markdown files that main still has and the type has not changed, so that the update merges cleanly. */
export function publishUpdate(machine: Machine, source: string): void {
  const alike = 'git ls-tree -r "$(git merge-base main type/coding)" | grep -Fx "$(git ls-tree -r type/coding)"';
  const onMain = `${alike} | cut -f2 | grep -Fx "$(git ls-files)"`;
  const chosen = `${onMain} | grep '^[a-z].*[.]md$' | grep -v ^templates/ | tail -${FILES_PER_UPDATE}`;
  const edit = `${chosen} | while read -r file; do echo "Update $(git rev-list --count main)." >>"$file"; done`;
  machine.shell(`${edit}; git commit --quiet --all --message Publish`, source);
}

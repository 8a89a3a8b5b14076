import { basename, dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { textField } from "../capabilities/front-matter.js";
import {
  type Capabilities,
  clashingSkills,
  type InstalledCapability,
  readExclusions,
} from "../capabilities/installed.js";
import { didYouMean } from "../common/text.js";
import { MEMORY_FOLDER, RUNTIME, STRUCTURE_FILE, WORKTREE } from "../home/layout.js";
import { mirrorFiles } from "../host/disk.js";
import { writeOwnFile } from "../host/files.js";
import { isJsonObject, type JsonObject } from "../host/jsonc.js";
import { configHome } from "../host/paths.js";
import { engineFolder, type PluginEntry, pluginSource, readSettings, type Settings } from "./settings.js";

/** The files that every agent of a space gets as instructions, besides the rules. */
const CONTEXT_FILES = ["AGENTS.md", STRUCTURE_FILE, `${RUNTIME}/REGULATIONS.md`, `${MEMORY_FOLDER}/USER.md`];

const BUILT_IN_AGENTS = ["build", "plan"];

/** The rules for one agent, which are in `rules/<agent>/`. Without `agent`, the rules for all agents. */
function rulesFor({ agent: agents, rule }: Capabilities, agent?: string): InstalledCapability[] {
  const ownerOf = (name: string): string | undefined => [...agents.keys()].find((one) => name.startsWith(`${one}/`));
  return [...rule.values()].filter(({ name }) => ownerOf(name) === agent);
}

/** Each agent's file, with its own rules added to its prompt. */
function agentFiles(capabilities: Capabilities): Map<string, string> {
  return new Map(
    [...capabilities.agent].map(([name, { text }]) => {
      const rules = rulesFor(capabilities, name).map(({ body }) => body);
      return [`${name}.md`, [text, ...rules].join("\n\n")];
    }),
  );
}

/** OpenCode would call `wopal/memo.md` `/wopal/memo`. A name in the front matter makes it `/wopal:memo`. */
function withCommandName({ name, text, frontMatter, body }: InstalledCapability): string {
  if (!name.includes("/") || "name" in frontMatter) return text;
  const line = `name: ${JSON.stringify(name.replaceAll("/", ":"))}`;
  return body === text ? `---\n${line}\n---\n${text}` : text.replace("\n", () => `\n${line}\n`);
}

function commandFiles({ command }: Capabilities): Map<string, string> {
  return new Map([...command].map(([name, capability]) => [`${name}.md`, withCommandName(capability)]));
}

/** OpenCode would look for a relative path from the project that it runs in, and no higher. */
function fromRoot(root: string, path: string): string {
  return /^(~\/|https?:\/\/|\{env:)/.test(path) ? path : resolve(root, path);
}

function instructions(root: string, capabilities: Capabilities, settings: Settings): string[] {
  // OpenCode stops reading the user's own AGENTS.md once it is given a folder of settings.
  const personal = join(configHome(), "opencode", "AGENTS.md");
  // OpenCode treats a file name as a glob, so `?` replaces the special characters.
  const rules = rulesFor(capabilities).map(({ file }) =>
    join(dirname(file), basename(file).replace(/[[\]{}()]/g, "?")),
  );
  return [personal, ...CONTEXT_FILES, ...rules, ...settings.instructions].map((path) => fromRoot(root, path));
}

/** Skills are loaded in place, not copied, so that their scripts and an agent's edits use the real folder. */
function skills(
  root: string,
  capabilities: Capabilities,
  { engine }: Settings,
  warn: (text: string) => void,
): JsonObject {
  const clashes = clashingSkills(capabilities);
  for (const [folder, { name, duplicate, owner }] of clashes)
    warn(
      `Skill ${folder} is left out: skills/${duplicate}/SKILL.md takes the name "${name}" of skills/${owner}. Rename or remove one.`,
    );
  const folders = [...capabilities.skill].flatMap(([name, { file }]) => (clashes.has(name) ? [] : dirname(file)));
  const declared = isJsonObject(engine.skills) ? engine.skills : {};
  const paths = [declared.paths ?? []].flat().map((path) => fromRoot(root, String(path)));
  return { ...declared, paths: [...folders, ...paths] };
}

/** Each plugin once: from the settings if they list it, else from its entry file. Excluded plugins are dropped. */
function plugins(root: string, { plugin }: Capabilities, settings: Settings): PluginEntry[] {
  const listed = [...settings.plugins, ...settings.terminalPlugins].map(pluginSource).filter(isAbsolute);
  const isListed = (name: string, file: string): boolean =>
    listed.some((path) => path === file || parse(path).name === name);
  const found = [...plugin].filter(([name, { file }]) => !isListed(name, file));
  const isExcluded = readExclusions(root);
  const isWanted = (source: string): boolean =>
    !isAbsolute(source) || !isExcluded(relative(join(root, WORKTREE), source).replaceAll(sep, "/"));
  return [
    ...found.map(([, { file }]) => pathToFileURL(file).href),
    ...settings.plugins.filter((entry) => isWanted(pluginSource(entry))),
  ];
}

/** OpenCode fails on a default agent that it lacks, without saying why. */
function defaultAgent(capabilities: Capabilities, { engine }: Settings, warn: (text: string) => void): unknown {
  const wanted = engine.default_agent;
  const configured = isJsonObject(engine.agent) ? Object.keys(engine.agent) : [];
  const agents = [...capabilities.agent].map(([name, { frontMatter }]) => textField(frontMatter, "name") ?? name);
  const known = [...new Set([...agents, ...configured, ...BUILT_IN_AGENTS])];
  if (typeof wanted !== "string" || known.includes(wanted)) return wanted;
  warn(`default_agent is ignored: this space has no agent "${wanted}". ${didYouMean(wanted, known)}`);
  return undefined;
}

/** Writes what OpenCode needs to load a space as ellamaka would, and gives the variables that point it there. */
export function prepareOpenCode(
  { home, root }: { home: string; root: string },
  capabilities: Capabilities,
  warn: (text: string) => void,
): NodeJS.ProcessEnv {
  const settings = readSettings(home, root);
  const config = {
    $schema: "https://opencode.ai/config.json",
    ...settings.engine,
    default_agent: defaultAgent(capabilities, settings, warn),
    instructions: instructions(root, capabilities, settings),
    skills: skills(root, capabilities, settings, warn),
    plugin: plugins(root, capabilities, settings),
  };
  const folder = join(engineFolder(home, root), "config");
  writeOwnFile(join(folder, "opencode.json"), `${JSON.stringify(config, null, 2)}\n`);
  // OpenCode would wait for npm to install its plugin package here, although this folder has no plugins.
  writeOwnFile(join(folder, ".npmrc"), "offline=true\n");
  mirrorFiles(join(folder, "agents"), agentFiles(capabilities));
  mirrorFiles(join(folder, "commands"), commandFiles(capabilities));
  return { OPENCODE_CONFIG_DIR: folder, OPENCODE_DB: join(engineFolder(home, root), "conversations.db") };
}

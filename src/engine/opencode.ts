import { dirname, isAbsolute, join, parse, posix, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { textField } from "../capabilities/front-matter.js";
import {
  type Capabilities,
  clashingSkills,
  type InstalledCapability,
  readExclusions,
} from "../capabilities/installed.js";
import { didYouMean } from "../common/text.js";
import { CONTEXT_FILES, WORKTREE } from "../home/layout.js";
import { mirrorFiles } from "../host/disk.js";
import { exists, readText, statOf, unlessUnreadable, writeOwnFile } from "../host/files.js";
import { isJsonObject, type JsonObject, parseSettings } from "../host/jsonc.js";
import { displayPath } from "../host/paths.js";
import { ownRulesText } from "../targets/agents.js";
import { readable } from "../targets/index.js";
import {
  instructionPath,
  OPENCODE_FILES,
  OPENCODE_SCHEMA,
  openCodeAgent,
  openCodeCommand,
} from "../targets/opencode.js";
import type { Part } from "../targets/output.js";
import { rulesFor } from "../targets/read/rule.js";
import { USER_FOLDERS } from "../targets/user/folders.js";
import { withMemoryServer } from "./memory-server.js";
import { engineFolder, type PluginEntry, pluginSource, readSettings, type Settings } from "./settings.js";

export const BUILT_IN_AGENTS = ["build", "plan"];

function listOf(capabilities: Capabilities): InstalledCapability[] {
  return Object.values(capabilities).flatMap((byName) => [...byName.values()]);
}

function withoutUnreadable(capabilities: Capabilities, warn: (text: string) => void): Capabilities {
  const isReadable = ([, capability]: [string, InstalledCapability]): boolean => {
    const [problem] = readable([capability]).unreadable;
    if (problem) warn(`${displayPath(capability.file)} is left out: ${problem.reason}. Correct that file.`);
    return !problem;
  };
  const kinds = Object.entries(capabilities).map(([kind, byName]) => [kind, new Map([...byName].filter(isReadable))]);
  return Object.fromEntries(kinds) as Capabilities;
}

/** The files for one folder. They have the names of the `opencode` target's, and so replace those. */
function filesOf(folder: string, parts: Part[]): Map<string, string> {
  const files = parts.flatMap((part) => part.files ?? []);
  return new Map(
    files.flatMap((file) => ("content" in file ? [[posix.relative(folder, file.path), String(file.content)]] : [])),
  );
}

/**
 * The `opencode` target's rules are read first, and a merge keeps each key where it first stood, so an allow that comes
 * before them here would end up after them, and win. `bash *` matches the same tool as `bash`, and is a new key.
 */
function permission(root: string, { engine: { permission: rules } }: Settings): unknown {
  if (!isJsonObject(rules) || !OPENCODE_FILES.some((file) => exists(join(root, file)))) return rules;
  return Object.fromEntries(Object.entries(rules).map(([tool, value]) => [`${tool} *`, value]));
}

/** OpenCode would look for a relative path from the project that it runs in, and no higher. */
function fromRoot(root: string, path: string): string {
  return /^(~\/|https?:\/\/|\{env:)/.test(path) ? path : resolve(root, path);
}

/** `all` has the agents that cannot be read too, whose rules must not go to every agent. */
function instructions(root: string, all: InstalledCapability[], settings: Settings): string[] {
  // OpenCode stops reading the user's own AGENTS.md once it is given a folder of settings.
  const { instructions: personal, settings: own } = USER_FOLDERS.opencode();
  // It still reads the user's settings, where `base.targets` names the base's rules.
  const named = [parseSettings(own.path, readText(own.path) ?? "").instructions ?? []].flat().map(String);
  const given = [personal, ...named.filter((path) => isAbsolute(path))].map((path) =>
    unlessUnreadable(() => (statOf(path)?.isFile() ? readText(path)?.trim() : undefined)),
  );
  const rules = rulesFor(all).flatMap(({ file, error, text }) =>
    error || given.includes(text.trim()) ? [] : instructionPath(file),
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
  { home, root, space }: { home: string; root: string; space: string },
  installed: Capabilities,
  warn: (text: string) => void,
): NodeJS.ProcessEnv {
  const capabilities = withoutUnreadable(installed, warn);
  const read = readSettings(home, root);
  const settings = { ...read, engine: withMemoryServer(read.engine, { home, space }, capabilities) };
  const config = {
    $schema: OPENCODE_SCHEMA,
    ...settings.engine,
    default_agent: defaultAgent(capabilities, settings, warn),
    permission: permission(root, settings),
    instructions: instructions(root, listOf(installed), settings),
    skills: skills(root, capabilities, settings, warn),
    plugin: plugins(root, capabilities, settings),
  };
  const folder = join(engineFolder(home, root), "config");
  writeOwnFile(join(folder, "opencode.json"), `${JSON.stringify(config, null, 2)}\n`);
  // OpenCode would wait for npm to install its plugin package here, although this folder has no plugins.
  writeOwnFile(join(folder, ".npmrc"), "offline=true\n");
  const all = listOf(capabilities);
  const agents = [...capabilities.agent.values()].map((agent) => openCodeAgent(agent, ownRulesText(all, agent)));
  const commands = [...capabilities.command.values()].map((command) => openCodeCommand(command));
  mirrorFiles(join(folder, "agents"), filesOf("agents", agents));
  mirrorFiles(join(folder, "commands"), filesOf("commands", commands));
  return { OPENCODE_CONFIG_DIR: folder, OPENCODE_DB: join(engineFolder(home, root), "conversations.db") };
}

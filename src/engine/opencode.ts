import { dirname, isAbsolute, join, parse, posix, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { textField } from "../capabilities/front-matter.js";
import {
  type Capabilities,
  clashingSkills,
  type InstalledCapability,
  readExclusions,
} from "../capabilities/installed.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { didYouMean } from "../common/text.js";
import { CONTEXT_FILES, WORKTREE } from "../home/layout.js";
import { mirrorFiles } from "../host/disk.js";
import { exists, readText, statOf, unlessUnreadable, writeOwnFile } from "../host/files.js";
import { parseSettings } from "../host/jsonc.js";
import { displayPath, packagePath, pathIn } from "../host/paths.js";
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
import { withDenialsKept } from "../targets/permissions/denials.js";
import { rulesFor } from "../targets/read/rule.js";
import { USER_FOLDERS } from "../targets/user/folders.js";
import { conditionalRules, isConditional } from "./conditional-rules.js";
import { withMemoryServer } from "./memory-server.js";
import type { PluginOptions } from "./plugin/index.js";
import { type Questions, withPackages } from "./plugin-packages.js";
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

/** The user's own settings for OpenCode, which it reads under wopal's. */
function userSettings(): JsonObject {
  const { path } = USER_FOLDERS.opencode().settings;
  return parseSettings(path, readText(path) ?? "");
}

/**
 * The user's and the project's rules are read first. OpenCode's merge would replace their `bash: ask` with a map of
 * patterns, and would reorder the patterns that both have. `bash *` matches the same tool as `bash`, and is a new key.
 */
function permission(root: string, { engine }: Settings): unknown {
  const { permission: rules } = withDenialsKept(userSettings().permission, engine);
  const projectFiles = OPENCODE_FILES.flatMap((file) => [file, posix.basename(file)]);
  const hasOthers = "permission" in userSettings() || projectFiles.some((file) => exists(join(root, file)));
  if (!isJsonObject(rules) || !hasOthers) return rules;
  return Object.fromEntries(Object.entries(rules).map(([tool, value]) => [`${tool} *`, value]));
}

/** OpenCode would look for a relative path from the project that it runs in, and no higher. */
function fromRoot(root: string, path: string): string {
  return /^(~\/|https?:\/\/|\{env:)/.test(path) ? path : resolve(root, path);
}

/** The user's own instructions, each path with its text. `base.targets` names the base's rules among them. */
function userInstructions(): Map<string, string | undefined> {
  const named = [userSettings().instructions ?? []].flat().map(String);
  const paths = [USER_FOLDERS.opencode().instructions, ...named.filter((path) => isAbsolute(path))];
  const textAt = (path: string): string | undefined => (statOf(path)?.isFile() ? readText(path)?.trim() : undefined);
  return new Map(paths.map((path) => [path, unlessUnreadable(() => textAt(path))]));
}

/** `all` has the agents that cannot be read too, whose rules must not go to every agent. */
function instructions(root: string, all: InstalledCapability[], settings: Settings): string[] {
  // OpenCode stops reading the user's own AGENTS.md once it is given a folder of settings.
  const personal = USER_FOLDERS.opencode().instructions;
  const given = [...userInstructions().values()];
  const rules = rulesFor(all).flatMap((rule) =>
    rule.error || isConditional(rule) || given.includes(rule.text.trim()) ? [] : instructionPath(rule.file),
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
    !isAbsolute(source) || !isExcluded(pathIn(join(root, WORKTREE), source));
  return [
    ...found.map(([, { file }]) => pathToFileURL(file).href),
    ...settings.plugins.filter((entry) => isWanted(pluginSource(entry))),
  ];
}

/** wopal's own plugin, if the space needs it: with any plugin, OpenCode waits for npm at its first start. */
function ownPlugin(root: string, all: InstalledCapability[], { engine }: Settings): PluginEntry[] {
  const usable = readable(all).capabilities;
  const rules = conditionalRules(usable);
  const agents = [
    ...usable.filter(({ kind }) => kind === "agent").map(({ frontMatter }) => frontMatter),
    ...Object.values(isJsonObject(engine.agent) ? engine.agent : {}),
  ];
  const limitsReading = (holder: unknown): boolean =>
    isJsonObject(holder) && isJsonObject(holder.permission) && "read" in holder.permission;
  if (rules.length === 0 && ![engine, ...agents].some(limitsReading)) return [];
  const conditional = usable.filter(isConditional);
  const isCopy = (text?: string): boolean => conditional.some((rule) => rule.text.trim() === text);
  const withheld = [
    ...conditional.map(({ file }) => instructionPath(file)),
    ...[...userInstructions()].flatMap(([path, text]) => (isCopy(text) ? path : [])),
  ];
  const options: PluginOptions = { root, rules, withheld };
  return [[pathToFileURL(packagePath("dist", "opencode-plugin.mjs")).href, options]];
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

/**
 * Writes what OpenCode needs to load a space as ellamaka would, and gives the variables that point it there.
 * `copies` has, by a plugin's source, the file to load in its place.
 */
export function prepareOpenCode(
  { home, root, space }: { home: string; root: string; space: string },
  installed: Capabilities,
  warn: (text: string) => void,
  copies = new Map<string, string>(),
): NodeJS.ProcessEnv {
  const capabilities = withoutUnreadable(installed, warn);
  const read = readSettings(home, root);
  const settings = { ...read, engine: withMemoryServer(read.engine, { home, space }, capabilities) };
  const orCopy = (source: string): string => copies.get(source) ?? source;
  const spacePlugins = plugins(root, capabilities, settings).map((entry) =>
    typeof entry === "string" ? orCopy(entry) : [orCopy(entry[0]), entry[1]],
  );
  const config = {
    $schema: OPENCODE_SCHEMA,
    ...settings.engine,
    default_agent: defaultAgent(capabilities, settings, warn),
    permission: permission(root, settings),
    instructions: instructions(root, listOf(installed), settings),
    skills: skills(root, capabilities, settings, warn),
    plugin: [...spacePlugins, ...ownPlugin(root, listOf(installed), settings)],
  };
  const folder = join(engineFolder(home, root), "config");
  writeOwnFile(join(folder, "opencode.json"), `${JSON.stringify(config, null, 2)}\n`);
  // OpenCode would wait for npm to install its plugin package here, although this folder has no plugins.
  writeOwnFile(join(folder, ".npmrc"), "offline=true\n");
  const all = listOf(capabilities).filter((capability) => !isConditional(capability));
  const agents = [...capabilities.agent.values()].map((agent) => openCodeAgent(agent, ownRulesText(all, agent)));
  const commands = [...capabilities.command.values()].map((command) => openCodeCommand(command));
  mirrorFiles(join(folder, "agents"), filesOf("agents", agents));
  mirrorFiles(join(folder, "commands"), filesOf("commands", commands));
  return {
    OPENCODE_CONFIG_DIR: folder,
    OPENCODE_DB: join(engineFolder(home, root), "conversations.db"),
    // The plugin of WopalSpace's ontology would add each rule with `keywords` a second time.
    WOPAL_RULES_INJECTION_ENABLED: "false",
  };
}

/** {@link prepareOpenCode}, after offering to install the packages that the space's plugins import. */
export async function setUpOpenCode(
  space: { home: string; root: string; space: string },
  installed: Capabilities,
  questions: Questions,
): Promise<NodeJS.ProcessEnv> {
  const { home, root } = space;
  const sources = plugins(root, installed, readSettings(home, root)).map(pluginSource);
  const folder = join(engineFolder(home, root), "plugins");
  const copies = await withPackages(folder, sources, [...installed.plugin.values()], questions);
  return prepareOpenCode(space, installed, questions.tell, copies);
}

import { ancestorsOf } from "../common/paths.js";
import { compareText, groupBy } from "../common/text.js";

interface KindDefinition {
  folder: string;
  /** Matches the files, from `folder`, that make a capability. Its group is the name. */
  pattern: RegExp;
  /** Appended to the name, these give the file that an agent loads. The first that exists counts. */
  entries: string[];
  /** Where Claude Code and Copilot keep this kind, each with the mark that a file's name must have before `.md`. */
  otherFolders?: Record<string, string>;
  /** Whether it also has every file in the folder of its name. */
  isFolder?: boolean;
  /** `scripts`: only if one of its files is a script or is executable. */
  runsCode?: "always" | "scripts";
}

const SCRIPT = /\.(?:sh|bash|zsh|fish|py|rb|pl|php|[cm]?[jt]sx?|ps1|bat|cmd|exe|applescript|scpt|swift)$/i;

const DEFINITIONS = {
  agent: {
    folder: "agents",
    pattern: /^(.+)\.md$/s,
    entries: [".md"],
    otherFolders: { ".claude/agents": "", ".github/agents": "" },
  },
  skill: {
    folder: "skills",
    pattern: /^(.+)\/SKILL\.md$/s,
    entries: ["/SKILL.md"],
    otherFolders: { ".claude/skills": "", ".github/skills": "" },
    isFolder: true,
    runsCode: "scripts",
  },
  command: {
    folder: "commands",
    pattern: /^(.+)\.md$/s,
    entries: [".md"],
    otherFolders: { ".claude/commands": "", ".github/prompts": ".prompt", prompts: ".prompt" },
  },
  rule: {
    folder: "rules",
    pattern: /^(.+\.mdc?)$/s,
    entries: [""],
    otherFolders: { ".claude/rules": "", ".github/instructions": ".instructions", instructions: ".instructions" },
  },
  // A folder, a script, or a folder with a script of the same name that loads it.
  plugin: {
    folder: "plugins",
    pattern: new RegExp(`^([^/]+)(?:/|${SCRIPT.source})`, "i"),
    entries: [".ts", ".js", "/index.ts", "/index.js"],
    isFolder: true,
    runsCode: "scripts",
  },
  mcp: { folder: "mcp", pattern: /^([^/]+)\.json$/s, entries: [".json"], runsCode: "always" },
} satisfies Record<string, KindDefinition>;

export type Kind = keyof typeof DEFINITIONS;

export const KINDS: Record<Kind, KindDefinition> = DEFINITIONS;
export const KIND_NAMES = Object.keys(KINDS) as Kind[];
/** What `include` and `exclude` accept before the colon. */
export const REFERENCE_KINDS: string[] = [...KIND_NAMES, "path"];
/** The folders of the base. A server reaches an engine through its settings instead. */
export const CAPABILITY_FOLDERS = KIND_NAMES.filter((kind) => kind !== "mcp").map((kind) => KINDS[kind].folder);

/** Where a capability is. All paths start at the ontology's root. */
export interface CapabilityFiles {
  kind: Kind;
  /** `fae`, `office/pdf`, `wopal/memo`, `tone.md`. Agents may know it by the `name` in its front matter instead. */
  name: string;
  /** Its folder if it has one, else its file. */
  path: string;
  files: string[];
  /** The file that an agent loads. A plugin that only the settings can load has none. */
  entry?: string;
}

/** The folders in which a kind is looked for. Of two capabilities with one name, the earlier folder's counts. */
export function foldersOf(kind: Kind): string[] {
  return [KINDS[kind].folder, ...Object.keys(KINDS[kind].otherFolders ?? {})];
}

/** The kind whose folder holds a file. */
export function kindAt(file: string): Kind | undefined {
  return KIND_NAMES.find((kind) => foldersOf(kind).some((folder) => file.startsWith(`${folder}/`)));
}

/** Like OpenCode, this finds capabilities at any depth, except in hidden folders. It also skips `node_modules`. */
function nameAt(kind: Kind, inner: string): string | undefined {
  const name = KINDS[kind].pattern.exec(inner)?.[1];
  return name === undefined || /(^|\/)(\.|node_modules(\/|$))/.test(name) ? undefined : name;
}

function findIn(kind: Kind, folder: string, all: string[]): CapabilityFiles[] {
  const { entries, isFolder, otherFolders } = KINDS[kind];
  const mark = otherFolders?.[folder];
  const prefix = `${folder}/`;
  const inFolder = all.filter((file) => file.startsWith(prefix) && (!mark || file.endsWith(`${mark}.md`)));
  const names = inFolder.map((file) => nameAt(kind, file.slice(prefix.length)));
  const filesByName = new Map(names.flatMap((name) => (name === undefined ? [] : [[name, [] as string[]]])));
  inFolder.forEach((file, index) => {
    const enclosing = isFolder ? ancestorsOf(file.slice(prefix.length)) : [];
    for (const name of new Set([names[index] ?? "", ...enclosing])) filesByName.get(name)?.push(file);
  });
  return [...filesByName].map(([name, files]) => {
    const stem = `${folder}/${name}`;
    return {
      kind,
      name: mark === undefined ? name : name.replace(/\.(?:agent|prompt)$|\.instructions(?=\.md$)/, ""),
      path: files.some((file) => file.startsWith(`${stem}/`)) ? stem : (files[0] as string),
      files,
      entry: entries.map((end) => stem + end).find((file) => files.includes(file)),
    };
  });
}

/** Marks a plugin of Claude Code's in a repository that has several. Its capabilities are named `<plugin>/<name>`. */
const CLAUDE_PLUGIN = /^plugins\/([^/]+)\/\.claude-plugin\/plugin\.json$/;
const CLAUDE_PLUGIN_KINDS: Kind[] = ["agent", "skill", "command"];

function topFolderOf(path: string): string {
  return path.split("/", 1)[0] as string;
}

/** Every copy of every capability, in the order of {@link foldersOf}. */
export function findCopies(paths: Iterable<string>): CapabilityFiles[] {
  const all = [...paths].sort(compareText);
  const plugins = all.flatMap((file) => CLAUDE_PLUGIN.exec(file)?.[1] ?? []);
  const byTopFolder = new Map(groupBy(all, topFolderOf).map((files) => [topFolderOf(files[0]), files]));
  const below = (folder: string): string[] => byTopFolder.get(topFolderOf(folder)) ?? [];
  return KIND_NAMES.flatMap((kind) => {
    const inPlugin = (plugin: string): CapabilityFiles[] =>
      findIn(kind, `plugins/${plugin}/${KINDS[kind].folder}`, below("plugins")).map((found) => ({
        ...found,
        name: `${plugin}/${found.name}`,
      }));
    const inFolders = foldersOf(kind).flatMap((folder) => findIn(kind, folder, below(folder)));
    const inPlugins = CLAUDE_PLUGIN_KINDS.includes(kind) ? plugins.flatMap(inPlugin) : [];
    return [...inFolders, ...inPlugins].sort((a, b) => compareText(a.name, b.name));
  });
}

/** The capabilities that these files make, sorted by name within each kind. A skill inside another is part of both. */
export function findCapabilities(paths: Iterable<string>): CapabilityFiles[] {
  return findCopies(paths).filter(
    ({ kind, name }, index, all) => all[index - 1]?.kind !== kind || all[index - 1]?.name !== name,
  );
}

export function runsCode(kind: Kind, files: string[], isExecutable: (file: string) => boolean): boolean {
  const rule = KINDS[kind].runsCode;
  return rule === "scripts" ? files.some((file) => SCRIPT.test(file)) || files.some(isExecutable) : rule === "always";
}

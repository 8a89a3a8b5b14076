import { ancestorsOf } from "../common/paths.js";
import { compareText } from "../common/text.js";

interface KindDefinition {
  folder: string;
  /** Matches the files, from `folder`, that make a capability. Its group is the name. */
  pattern: RegExp;
  /** Appended to the name, these give the file that an agent loads. The first that exists counts. */
  entries: string[];
  /** Whether it also has every file in the folder of its name. */
  isFolder?: boolean;
  /** `scripts`: only if one of its files is a script or is executable. */
  runsCode?: "always" | "scripts";
}

const SCRIPT = /\.(?:sh|bash|zsh|fish|py|rb|pl|php|[cm]?[jt]sx?|ps1|bat|cmd|exe|applescript|scpt|swift)$/i;

const DEFINITIONS = {
  agent: { folder: "agents", pattern: /^(.+)\.md$/s, entries: [".md"] },
  skill: {
    folder: "skills",
    pattern: /^(.+)\/SKILL\.md$/s,
    entries: ["/SKILL.md"],
    isFolder: true,
    runsCode: "scripts",
  },
  command: { folder: "commands", pattern: /^(.+)\.md$/s, entries: [".md"] },
  rule: { folder: "rules", pattern: /^(.+\.mdc?)$/s, entries: [""] },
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

/** The kind whose folder holds a file. */
export function kindAt(file: string): Kind | undefined {
  return KIND_NAMES.find((kind) => file.startsWith(`${KINDS[kind].folder}/`));
}

/** Like OpenCode, this finds capabilities at any depth, except in hidden folders. It also skips `node_modules`. */
function nameAt(kind: Kind, file: string): string | undefined {
  const name = KINDS[kind].pattern.exec(file.slice(KINDS[kind].folder.length + 1))?.[1];
  return name === undefined || /(^|\/)(\.|node_modules(\/|$))/.test(name) ? undefined : name;
}

/** The capabilities that these files make, sorted by name within each kind. A skill inside another is part of both. */
export function findCapabilities(paths: Iterable<string>): CapabilityFiles[] {
  const all = [...paths].sort(compareText);
  return KIND_NAMES.flatMap((kind) => {
    const { folder, entries, isFolder } = KINDS[kind];
    const inFolder = all.filter((file) => file.startsWith(`${folder}/`));
    const names = inFolder.map((file) => nameAt(kind, file));
    const filesByName = new Map(names.flatMap((name) => (name === undefined ? [] : [[name, [] as string[]]])));
    inFolder.forEach((file, index) => {
      const enclosing = isFolder ? ancestorsOf(file.slice(folder.length + 1)) : [];
      for (const name of new Set([names[index] ?? "", ...enclosing])) filesByName.get(name)?.push(file);
    });
    return [...filesByName]
      .sort(([a], [b]) => compareText(a, b))
      .map(([name, files]) => {
        const stem = `${folder}/${name}`;
        const path = files.some((file) => file.startsWith(`${stem}/`)) ? stem : (files[0] as string);
        return {
          kind,
          name,
          path,
          files,
          entry: entries.map((end) => stem + end).find((file) => files.includes(file)),
        };
      });
  });
}

export function runsCode(kind: Kind, files: string[], isExecutable: (file: string) => boolean): boolean {
  const rule = KINDS[kind].runsCode;
  return rule === "scripts" ? files.some((file) => SCRIPT.test(file)) || files.some(isExecutable) : rule === "always";
}

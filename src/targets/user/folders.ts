// Each agent's user folder: what it loads wherever it is started.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Kind } from "../../capabilities/kinds.js";
import type { TargetName } from "../../generated/manifest.js";
import { exists } from "../../host/files.js";
import { configHome } from "../../host/paths.js";

/** All paths are absolute. */
export interface UserFolder {
  root: string;
  /** The file of standing instructions, such as CLAUDE.md. */
  instructions: string;
  /** Another agent's file, which it reads when it has none of its own. */
  fallback?: string;
  /** The file with the MCP servers, and the key that holds them. */
  settings: { path: string; format: "json" | "toml"; key: string };
  /** Where the agent looks for each kind. */
  folders: Partial<Record<Kind, string[]>>;
}

/** The variables that move a user folder. */
export const FOLDER_VARIABLES = [
  "CLAUDE_CONFIG_DIR",
  "CODEX_HOME",
  "XDG_CONFIG_HOME",
  "COPILOT_HOME",
  "GEMINI_CLI_HOME",
];

function inside(root: string, ...names: string[]): string[] {
  return names.map((name) => join(root, name));
}

/** The first of these files that is there, else the last. */
function present(root: string, ...names: string[]): string {
  const paths = inside(root, ...names);
  return paths.find(exists) ?? (paths.at(-1) as string);
}

function movable(variable: string, ...usual: string[]): string {
  return resolve(process.env[variable] || join(homedir(), ...usual));
}

const sharedSkills = (): string => join(homedir(), ".agents", "skills");

export const USER_FOLDERS: Record<TargetName, () => UserFolder> = {
  claude: () => {
    const root = movable("CLAUDE_CONFIG_DIR", ".claude");
    return {
      root,
      instructions: join(root, "CLAUDE.md"),
      settings: { path: join(movable("CLAUDE_CONFIG_DIR"), ".claude.json"), format: "json", key: "mcpServers" },
      folders: {
        skill: inside(root, "skills"),
        agent: inside(root, "agents"),
        command: inside(root, "commands"),
        rule: inside(root, "rules"),
      },
    };
  },
  codex: () => {
    const root = movable("CODEX_HOME", ".codex");
    return {
      root,
      instructions: present(root, "AGENTS.override.md", "AGENTS.md"),
      settings: { path: join(root, "config.toml"), format: "toml", key: "mcp_servers" },
      folders: {
        skill: [join(root, "skills"), sharedSkills()],
        agent: inside(root, "agents"),
        command: inside(root, "prompts"),
      },
    };
  },
  opencode: () => {
    const root = resolve(configHome(), "opencode");
    return {
      root,
      instructions: join(root, "AGENTS.md"),
      fallback: join(homedir(), ".claude", "CLAUDE.md"),
      settings: { path: present(root, "opencode.jsonc", "opencode.json"), format: "json", key: "mcp" },
      folders: {
        skill: [...inside(root, "skills", "skill"), sharedSkills()],
        agent: inside(root, "agents", "agent"),
        command: inside(root, "commands", "command"),
      },
    };
  },
  copilot: () => {
    const root = movable("COPILOT_HOME", ".copilot");
    return {
      root,
      instructions: join(root, "copilot-instructions.md"),
      settings: { path: join(root, "mcp-config.json"), format: "json", key: "mcpServers" },
      folders: { skill: [join(root, "skills"), sharedSkills()] },
    };
  },
  gemini: () => {
    const root = join(movable("GEMINI_CLI_HOME"), ".gemini");
    return {
      root,
      instructions: join(root, "GEMINI.md"),
      settings: { path: join(root, "settings.json"), format: "json", key: "mcpServers" },
      folders: { skill: [join(root, "skills"), sharedSkills()] },
    };
  },
};

import { AGENTS_FILE } from "../home/layout.js";
import { isRestricted, serverTools, subAgents, toolNames } from "./agents.js";
import { commandPath, plainPromptLosses, withAllArguments } from "./commands.js";
import { contextFile, contextItem, inlined, scopeLosses, splitContext } from "./context.js";
import { recallByCommand } from "./memory.js";
import { converter, generatedFile, keysIn, lost, ofKind, outputOf, type Part, serverKeys } from "./output.js";
import { geminiPermissions } from "./permissions/gemini.js";
import { readCommand } from "./read/command.js";
import { rulesFor } from "./read/rule.js";
import { jsonServer } from "./servers.js";
import { builtInSkill, sharedSkills } from "./skills.js";
import type { Item, Target, TargetInput, TargetKey } from "./target.js";
import { markdownFile, sourceOf, tomlFile } from "./text.js";

const TITLE = "Gemini";
const SETTINGS = ".gemini/settings.json";

/** A sub-agent of Gemini's cannot start another. */
const TOOL_NAMES: Record<string, string[]> = {
  read: ["read_file"],
  grep: ["grep_search"],
  glob: ["glob", "list_directory"],
  edit: ["write_file", "replace"],
  bash: ["run_shell_command"],
  webfetch: ["web_fetch"],
  websearch: ["google_web_search"],
  skill: ["activate_skill"],
  todowrite: ["write_todos"],
};

const agents = subAgents(TITLE, ({ agent, access, name, origin, prompt }) => {
  const given = [
    ...toolNames(TOOL_NAMES, access.tools),
    ...serverTools(access, (server, tool) => `mcp_${server}_${tool}`),
  ];
  const fields = { name, description: agent.description, tools: isRestricted(access) ? given : undefined };
  // Gemini takes `${word}` for an input of the sub-agent, and fails on one that it lacks.
  const content = markdownFile(origin, fields, prompt.replace(/\$(?=\{\w+\})/g, "$\\"));
  return { path: `.gemini/agents/${name}.md`, content };
});

/** Gemini runs `!{…}`, reads `@{…}` and has no escape for either, so Markdown's backslash breaks them up. */
const command = converter((capability): Part => {
  const read = readCommand(capability);
  const text = withAllArguments(read, "{{args}}", (part) => part.replaceAll("{{args}}", "{\\{args}}"));
  const prompt = text.replace(/([!@])(?=\{\{args\}\})/g, "$1 ").replace(/([!@])\{/g, "$1\\{");
  const content = tomlFile(sourceOf(capability), { description: read.description, prompt: prompt.trim() });
  const files = [generatedFile(capability, `.gemini/commands/${commandPath(read)}.toml`, content)];
  return { files, losses: plainPromptLosses(TITLE, capability) };
});

/** Outside code, Gemini takes a word that starts with `@` for a file to import. */
function withoutImports(text: string): string {
  return text.replace(/(`+)[^`].*?\1|(?<=^|\s)@(?=[./A-Za-z])/gs, (found) => (found === "@" ? "\\@" : found));
}

function instructions(input: TargetInput): Part[] {
  const { folder, isTracked, targets } = input;
  const [agentsFile, others] = splitContext(input);
  const rules = rulesFor(input.capabilities);
  const file = (path: string, files: TargetInput["context"]): Part => {
    const context = inlined(input, files, rules);
    return contextFile(path, { ...context, text: withoutImports(context.text) });
  };
  const scopes = scopeLosses(TITLE, rules);
  if (isTracked(SETTINGS)) {
    if (!targets.includes("copilot")) return [file("GEMINI.md", input.context), scopes];
    const reason = `the repository tracks ${SETTINGS}, and a GEMINI.md would reach Copilot a second time`;
    return inlined(input, input.context, rules).items.map((item) => lost(item, reason));
  }
  // Gemini also looks for these names in the folders below, so a repository's file has another name than the root's.
  const path = folder ? ".gemini/wopal-repository.md" : ".gemini/wopal.md";
  const named = (item: string, items: Item[] = []): TargetKey => ({ path: ["context", "fileName"], item, items });
  const atRoot = folder ? [] : agentsFile.map((found) => named(AGENTS_FILE, [contextItem(found)]));
  return [file(path, folder ? input.context : others), scopes, { keys: [named("GEMINI.md"), ...atRoot, named(path)] }];
}

export const gemini: Target = (input) => {
  const converted = agents(input);
  const hasAgents = converted.some(({ files }) => files);
  return outputOf(input, [
    ...keysIn(SETTINGS, "json", [
      ...instructions(input),
      ...serverKeys(input, "mcpServers", jsonServer),
      ...geminiPermissions(input, SETTINGS, TOOL_NAMES),
      recallByCommand(input, "BeforeAgent"),
    ]),
    ...sharedSkills(input, TITLE),
    builtInSkill(input, "it replaces Gemini's own skill of that name"),
    ...converted,
    ...ofKind(input, "command").map((capability) => command(capability)),
    {
      prompts: [
        "whether you trust this folder",
        ...(hasAgents ? ["whether to enable each new or changed sub-agent"] : []),
      ],
    },
  ]);
};

import { posix } from "node:path";
import { listed } from "../common/text.js";
import { AGENTS_FILE } from "../home/layout.js";
import { CONTEXT_POINTER, subAgents } from "./agents.js";
import { commandSkillName, commandsAsSkills, plainPromptLosses, withAllArguments } from "./commands.js";
import { contextFile, contextItem, inlined, scopeLosses, splitContext, withoutContext } from "./context.js";
import { hasMemory, recallByCommand, WRITE_TOOL } from "./memory.js";
import {
  converter,
  generatedFile,
  keysIn,
  lacking,
  lost,
  outputOf,
  type Part,
  permissionParts,
  serverKeys,
} from "./output.js";
import { readCommand } from "./read/command.js";
import { rulesFor } from "./read/rule.js";
import { codexServer } from "./servers.js";
import { builtInSkill, sharedSkills } from "./skills.js";
import type { Item, Target, TargetInput } from "./target.js";
import { generatedNote, markdownFile, SETTINGS_ORIGIN, sourceOf, tomlFile } from "./text.js";

const TITLE = "Codex";
const CONFIG = ".codex/config.toml";
/** Codex cuts AGENTS.md off after this many bytes, without a word. */
const AGENTS_LIMIT = 32_768;
/** These give no power over files, commands or the network beyond the tools that the sub-agent has anyway. */
const MINOR_TOOLS = ["task", "skill", "todowrite", "question"];

// `sandbox_mode` has no effect on a sub-agent, and nothing takes `apply_patch` from one.
const agents = subAgents(TITLE, ({ agent, access, name, origin, prompt }) => {
  const denied = [
    ...access.deniedTools.filter((tool) => !MINOR_TOOLS.includes(tool)),
    ...access.deniedServers,
    ...access.deniedMemoryTools,
  ];
  if (denied.length > 0 || access.isClosed)
    return `Codex cannot keep a sub-agent from using ${listed(denied) || "tools that are not on its list"}`;
  const fields = { name, description: agent.description, developer_instructions: `${prompt}\n\n${CONTEXT_POINTER}` };
  return { path: `.codex/agents/${name}.toml`, content: tomlFile(origin, fields), unenforced: access.deniedTools };
});

/** A skill in the folder that only Codex reads, since Gemini and OpenCode have the command already. */
const command = converter((capability): Part => {
  const read = readCommand(capability);
  const name = commandSkillName(read);
  const lead = read.hasArguments ? `<arguments> stands for what the user wrote after \`$${name}\`.\n\n` : "";
  const prompt = lead + withAllArguments(read, "<arguments>").trimStart();
  const content = markdownFile(sourceOf(capability), { name, description: read.description }, prompt);
  return {
    files: [generatedFile(capability, `.codex/skills/${name}/SKILL.md`, content)],
    losses: [
      ...plainPromptLosses(TITLE, capability),
      ...lacking(
        capability,
        read.hasArguments && "Codex fills in no arguments, so the model takes them from your message",
      ),
    ],
  };
});

/** Where the repository tracks the settings, AGENTS.override.md takes the context. It replaces AGENTS.md, so it repeats that. */
function instructions(input: TargetInput): Part[] {
  const { folder, readText, isTracked } = input;
  const [agentsFile, others] = splitContext(input);
  const rules = rulesFor(input.capabilities);
  const context = inlined(input, folder ? input.context : others, rules);
  const { text, origin, items } = context;
  const cutOff = (content: string, cut: Item[]): Part => {
    const reason = Buffer.byteLength(content) > AGENTS_LIMIT && "Codex reads only the first 32 KB of AGENTS.md";
    return { losses: cut.flatMap((item) => lacking(item, reason)) };
  };
  const own = folder ? [] : agentsFile;
  const parts = [
    scopeLosses(TITLE, rules),
    { native: own.map(contextItem) },
    ...own.map((file) => cutOff(file.text, [contextItem(file)])),
  ];
  if (items.length === 0) return parts;
  if (isTracked(CONFIG) && readText) {
    const whole = `${readText(posix.join(folder, AGENTS_FILE)) ?? ""}\n\n${text}`;
    return [...parts, contextFile("AGENTS.override.md", { ...context, text: whole }), cutOff(whole, items)];
  }
  const value = markdownFile(origin, {}, text);
  return [...parts, { keys: [{ path: ["developer_instructions"], value, items, isContext: true }] }];
}

/** Codex's rules match the first words of a command, and nothing else. */
function permissions(input: TargetInput): Part[] {
  const [lines, items]: [string[], Item[]] = [[], []];
  const parts = permissionParts(input, ({ tool, pattern, action }, item) => {
    // That question is in the server's own settings.
    if (tool === WRITE_TOOL && action === "ask" && hasMemory(input)) return { native: [item] };
    const [, words, end] = /^([^*?"'\\\p{Cc}]*[^*?"'\\\p{Cc} ])( ?\*)?$/u.exec(pattern) ?? [];
    if (tool !== "bash" || !words) return lost(item, "Codex has rules only for the first words of a command");
    const decision = action === "deny" ? "forbidden" : "prompt";
    lines.push(`prefix_rule(pattern=${JSON.stringify(words.trim().split(/ +/))}, decision="${decision}")\n`);
    items.push(item);
    return { losses: lacking(item, end === "*" && "Codex matches whole words only") };
  });
  if (lines.length === 0) return parts;
  const content = `# ${generatedNote(SETTINGS_ORIGIN)}\n${lines.join("")}`;
  return [
    ...parts,
    { files: [{ path: ".codex/rules/wopal.rules", policy: "managed", content, origin: SETTINGS_ORIGIN, items }] },
  ];
}

export const codex: Target = (input) =>
  outputOf(input, [
    // The long text comes last, since each key that is set parses the file again.
    ...keysIn(CONFIG, "toml", [...serverKeys(input, "mcp_servers", codexServer), ...instructions(input)]),
    ...sharedSkills(input, TITLE),
    builtInSkill(input, "Codex lists it beside its own skill of that name"),
    ...withoutContext(TITLE, agents(input)),
    ...commandsAsSkills(input, command),
    ...permissions(input),
    ...keysIn(".codex/hooks.json", "json", [recallByCommand(input, "UserPromptSubmit")]),
    { prompts: ["whether you trust this folder (until you do, it loads only AGENTS.md and skills)"] },
    { prompts: hasMemory(input) ? ["whether to run the hook that recalls memory"] : [] },
  ]);

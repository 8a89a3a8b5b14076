import type { Capability } from "../capabilities/load.js";
import { CONTEXT_POINTER, isRestricted, serverTools, subAgents, toolNames } from "./agents.js";
import { claudeCommand, claudeRules, hasOwnRules, inlinesAgentsFile, MCP_FILE, mcpFile } from "./claude.js";
import {
  commandSkillName,
  commandsAsSkills,
  droppedKeyLosses,
  lastArgumentLoss,
  shellOutputLoss,
  withNumberedArguments,
} from "./commands.js";
import { contextFile, contextItem, inlined, scopeIn, splitContext, withoutContext } from "./context.js";
import { copilotRecall } from "./memory.js";
import { converter, generatedFile, lacking, lost, outputOf, type Part } from "./output.js";
import { copilotPermissions } from "./permissions/hook.js";
import { readCommand } from "./read/command.js";
import { rulesFor } from "./read/rule.js";
import { sharedSkills } from "./skills.js";
import type { Item, Loss, Target, TargetInput } from "./target.js";
import { markdownFile, ruleSlug, sourceOf } from "./text.js";

const TITLE = "Copilot";
const CONTEXT_FILE = ".github/instructions/wopal.instructions.md";

const TOOL_NAMES: Record<string, string[]> = {
  read: ["read"],
  grep: ["grep"],
  glob: ["glob"],
  edit: ["edit"],
  bash: ["execute"],
  webfetch: ["web_fetch"],
  websearch: ["web_search"],
  task: ["agent"],
  skill: ["skill"],
  todowrite: ["todo"],
  question: ["ask_user"],
};

/** Such a file hides the one of the same name in `.claude/agents`, whose `disallowedTools` are not Copilot's. */
const agents = subAgents(TITLE, ({ agent, access, name, origin, prompt }) => {
  const given = [...toolNames(TOOL_NAMES, access.tools), ...serverTools(access, (server, tool) => `${server}/${tool}`)];
  const fields = { name, description: agent.description, tools: isRestricted(access) ? given : undefined };
  const content = markdownFile(origin, fields, `${prompt}\n\n${CONTEXT_POINTER}`);
  return { path: `.github/agents/${name}.agent.md`, content };
});

function commandLosses(capability: Capability): Loss[] {
  return [droppedKeyLosses, lastArgumentLoss, shellOutputLoss].flatMap((losses) => losses(TITLE, capability));
}

/** A skill in the folder that only Copilot reads, which the user can call and the model cannot. */
const commandSkill = converter((capability): Part => {
  const read = readCommand(capability);
  const name = commandSkillName(read);
  const fields = { name, description: read.description, "disable-model-invocation": true };
  const content = markdownFile(sourceOf(capability), fields, withNumberedArguments(read));
  const files = [generatedFile(capability, `.github/skills/${name}/SKILL.md`, content)];
  return { files, losses: commandLosses(capability) };
});

/** Copilot lists those of Claude Code's commands that are in no subfolder. */
function command({ targets }: TargetInput, capability: Capability): Part {
  if (!targets.includes("claude") || readCommand(capability).segments.length > 1) return commandSkill(capability);
  return { files: claudeCommand(capability).files, losses: commandLosses(capability) };
}

const rule = converter((capability, folder: string): Part => {
  const applyTo = scopeIn(folder, capability).join(",") || "**";
  const path = `.github/instructions/wopal.${ruleSlug(capability)}.instructions.md`;
  return { files: [generatedFile(capability, path, markdownFile(sourceOf(capability), { applyTo }, capability.body))] };
});

/** Copilot reads Claude Code's rules too, so it gets its own only for what those lack. */
function instructions(input: TargetInput): Part[] {
  const [agentsFile, others] = splitContext(input);
  const isShared = input.targets.includes("claude") && hasOwnRules(input);
  const needsAgentsFile = input.folder && !(isShared && inlinesAgentsFile(input));
  const missing = [...(needsAgentsFile ? agentsFile : []), ...(isShared ? [] : others)];
  return [
    { native: input.folder ? [] : agentsFile.map(contextItem) },
    contextFile(CONTEXT_FILE, inlined(input, missing), { applyTo: "**" }),
    ...(isShared ? claudeRules(input) : rulesFor(input.capabilities).map((found) => rule(found, input.folder))),
  ];
}

/** A `.mcp.json` hides the repository's `.github/mcp.json`. */
function servers(input: TargetInput): Part[] {
  if (!input.isTracked(".github/mcp.json") || input.isTracked(MCP_FILE)) return mcpFile(input);
  const items = [...input.servers.keys()].map((name): Item => ({ kind: "mcp", name }));
  if (!input.targets.includes("claude"))
    return items.map((item) => lost(item, "a .mcp.json would hide the servers of the tracked .github/mcp.json"));
  const reason = "Claude Code's .mcp.json hides the servers of .github/mcp.json from Copilot";
  return [...mcpFile(input), { losses: items.flatMap((item) => lacking(item, reason)) }];
}

export const copilot: Target = (input) =>
  outputOf(input, [
    ...instructions(input),
    ...sharedSkills(input, TITLE),
    ...withoutContext(TITLE, agents(input)),
    ...commandsAsSkills(input, (capability) => command(input, capability)),
    copilotRecall(input),
    ...servers(input),
    ...copilotPermissions(input),
    { prompts: ["whether you trust this folder"] },
  ]);

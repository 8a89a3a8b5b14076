import { basename, dirname, join } from "node:path";
import { textField } from "../capabilities/front-matter.js";
import type { Capability } from "../capabilities/load.js";
import { VARIABLE } from "../capabilities/server.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { listed } from "../common/text.js";
import { ownRulesText, withOwnRules } from "./agents.js";
import { droppedKeyLosses } from "./commands.js";
import { contextItem, memoryGuideFile, scopeLosses, splitContext } from "./context.js";
import {
  converter,
  generatedFile,
  itemOf,
  keysIn,
  lacking,
  lost,
  ofKind,
  outputOf,
  type Part,
  serverKeys,
} from "./output.js";
import { openCodePermissions, PLAIN_PERMISSIONS } from "./permissions/opencode.js";
import { type Agent, accessOf, readAgent } from "./read/agent.js";
import { promptOf, readCommand } from "./read/command.js";
import { limitsOf, ruleName } from "./read/permission.js";
import { rulesFor } from "./read/rule.js";
import { openCodeServer } from "./servers.js";
import { sharedSkills } from "./skills.js";
import type { Item, Target, TargetInput, TargetKey } from "./target.js";
import { markdownFile, sourceOf } from "./text.js";

const TITLE = "OpenCode";
export const OPENCODE_SCHEMA = "https://opencode.ai/config.json";
/** OpenCode reads both. The second is for a repository that tracks the first. */
export const OPENCODE_FILES = [".opencode/opencode.json", ".opencode/opencode.jsonc"] as const;

/** OpenCode needs `provider/model`, and fails on another agent's name for a model. */
function modelOf({ frontMatter }: Capability): string | undefined {
  const model = textField(frontMatter, "model");
  return model?.includes("/") ? model : undefined;
}

/** A list of tools becomes a deny for each other tool. An allow would override the user's own `ask`. */
function denials(agent: Agent): JsonObject {
  const { isClosed, deniedTools } = accessOf(agent, []);
  const permission: Record<string, Record<string, string> | string> = {};
  const limit = (tool: string, pattern: string, action: string): void => {
    const earlier = typeof permission[tool] === "string" ? { "*": permission[tool] } : permission[tool];
    permission[tool] = pattern === "*" || PLAIN_PERMISSIONS.includes(tool) ? action : { ...earlier, [pattern]: action };
  };
  // The tools of servers and plugins have an underscore.
  if (isClosed) limit("*_*", "*", "deny");
  for (const { tool, pattern, action } of limitsOf(agent.rules)) if (tool !== "*") limit(tool, pattern, action);
  if (deniedTools.includes("glob")) limit("list", "*", "deny");
  return permission;
}

/** OpenCode would send these keys of other agents to the provider. */
const FOREIGN_KEYS = ["skills", "hooks", "mcpServers", "mcp-servers", "handoffs", "maxTurns"];
/** OpenCode refuses to start on any other colour. */
const COLOR = /^(#[0-9a-f]{6}|primary|secondary|accent|success|warning|error|info)$/i;

/** An agent's file, below a folder of OpenCode's. `wopal start` writes the same one. */
export const openCodeAgent = converter((capability, ownRules: string): Part => {
  const agent = readAgent(capability);
  if (typeof agent === "string") return lost(capability, agent);
  const { frontMatter, entry = "" } = capability;
  const { model, color } = frontMatter;
  const isForeign = agent.hasToolLists || !entry.startsWith("agents/") || entry.endsWith(".agent.md");
  const fields = isForeign
    ? { mode: frontMatter.mode ?? "subagent", permission: denials(agent) }
    : {
        ...frontMatter,
        tools: isJsonObject(frontMatter.tools) ? frontMatter.tools : undefined,
        color: COLOR.test(String(color)) ? color : undefined,
      };
  const dropped = FOREIGN_KEYS.filter((key) => key in frontMatter);
  const kept = Object.fromEntries(Object.entries(fields).filter(([key]) => !dropped.includes(key)));
  const content = markdownFile(
    sourceOf(capability),
    {
      ...kept,
      name: textField(frontMatter, "name"),
      model: modelOf(capability),
      description: textField(frontMatter, "description"),
    },
    capability.body + ownRules,
  );
  const { withheld, isClosed } = accessOf(agent, []);
  const ofServers = agent.rules.filter(({ tool, action }) => isClosed && action === "allow" && tool.includes("_"));
  const missing = isForeign ? [...[...withheld, ...ofServers].map(ruleName), ...agent.unknownTools] : [];
  return {
    files: [generatedFile(capability, `agents/${capability.name}.md`, content)],
    losses: lacking(
      capability,
      missing.length > 0 &&
        `it lacks the tools ${listed(missing)}, which OpenCode can only give it by a rule that allows them`,
      !!model && model !== "inherit" && !modelOf(capability) && "it runs on the model that OpenCode uses, not its own",
      dropped.length > 0 && `OpenCode does not get its ${dropped.join(", ")}`,
    ),
  };
});

/** A command's file, below a folder of OpenCode's. Its `name` makes `wopal/memo.md` `/wopal:memo`. */
export const openCodeCommand = converter((capability): Part => {
  const command = readCommand(capability);
  const { frontMatter, body } = capability;
  const isCopilot = capability.entry?.endsWith(".prompt.md");
  const fields = {
    name: textField(frontMatter, "name") ?? command.segments.join(":"),
    description: textField(frontMatter, "description"),
    agent: isCopilot || "context" in frontMatter ? undefined : textField(frontMatter, "agent"),
    subtask: typeof frontMatter.subtask === "boolean" ? frontMatter.subtask : undefined,
    variant: textField(frontMatter, "variant"),
    model: modelOf(capability),
  };
  const prompt = command.lastTakesRest
    ? body
    : promptOf(command, (argument) => (argument === "all" ? "$ARGUMENTS" : `$${argument}`));
  const kept = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : key));
  return {
    files: [
      generatedFile(capability, `commands/${capability.name}.md`, markdownFile(sourceOf(capability), fields, prompt)),
    ],
    losses: droppedKeyLosses(TITLE, capability, kept),
  };
});

/** An absolute path for `instructions`. OpenCode treats its file name as a glob, so `?` replaces the special characters. */
export function instructionPath(file: string): string {
  return join(dirname(file), basename(file).replace(/[[\]{}()]/g, "?"));
}

/** OpenCode sends a file once however often it is named, so these are the sources, which `wopal start` names too. */
function instructions(input: TargetInput): Part[] {
  const [agentsFile, others] = splitContext(input);
  const rules = rulesFor(input.capabilities);
  const named = (path: string, item: Item): TargetKey => ({
    path: ["instructions"],
    item: instructionPath(join(input.root, path)),
    items: [item],
  });
  const keys = [
    ...(input.folder ? input.context : others).map((file) => named(file.path, contextItem(file))),
    ...rules.map((rule) => named(sourceOf(rule), itemOf(rule))),
  ];
  const guide = memoryGuideFile(input, ".opencode/wopal-memory.md");
  for (const { path } of guide.files ?? [])
    keys.push({ path: ["instructions"], item: instructionPath(join(input.root, input.folder, path)), items: [] });
  return [guide, { keys, native: input.folder ? [] : agentsFile.map(contextItem) }, scopeLosses(TITLE, rules)];
}

function defaultLosses({ servers }: TargetInput): Part {
  const losses = [...servers].flatMap(([name, server]) => {
    const hasDefault = [...JSON.stringify(server).matchAll(VARIABLE)].some(([, , fallback]) => fallback);
    return lacking(
      { kind: "mcp", name },
      hasDefault && "OpenCode has no default for a variable, so an unset one is empty",
    );
  });
  return { losses };
}

export const opencode: Target = (input) => {
  const inFolder = (part: Part): Part => ({
    ...part,
    files: part.files?.map((file) => ({ ...file, path: `.opencode/${file.path}` })),
  });
  const agents = ofKind(input, "agent").map((agent) =>
    withOwnRules(input, agent, openCodeAgent(agent, ownRulesText(input.capabilities, agent))),
  );
  const commands = ofKind(input, "command").map((command) => openCodeCommand(command));
  // OpenCode would add this key to the file by itself.
  const schema: Part = { keys: [{ path: ["$schema"], value: OPENCODE_SCHEMA, items: [] }] };
  const keys = [
    schema,
    ...instructions(input),
    ...serverKeys(input, "mcp", openCodeServer),
    ...openCodePermissions(input),
  ];
  return outputOf(input, [
    ...keysIn(OPENCODE_FILES.find((path) => !input.isTracked(path)) ?? OPENCODE_FILES[0], "json", keys),
    defaultLosses(input),
    ...sharedSkills(input, TITLE),
    ...[...agents, ...commands].map(inFolder),
  ]);
};

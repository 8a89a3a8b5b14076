import { posix } from "node:path";
import { readFrontMatter, textField } from "../../capabilities/front-matter.js";
import { clashingSkills } from "../../capabilities/installed.js";
import type { Capability } from "../../capabilities/load.js";
import type { Inventory } from "../../capabilities/references.js";
import { didYouMean, groupBy } from "../../common/text.js";
import { BUILT_IN_AGENTS } from "../../engine/opencode.js";
import { lineNumberAt } from "../../structure/text.js";
import { readAgent } from "../../targets/read/agent.js";
import { readServer } from "../../targets/servers.js";
import { error, type Fault, jsonLine, warning, withSuggestion, yamlLine } from "./findings.js";

/** A capability that has a file for an agent to load. */
export type Loadable = Capability & { entry: string };

/** OpenCode's own sub-agents, in which a command may run. */
const BUILT_IN_SUBAGENTS = ["general", "explore"];

function frontMatterLine({ text, body }: Capability, cause: string): number {
  return yamlLine(text.slice(0, text.length - body.length).replace(/---\s*$/, ""), cause);
}

function skillFaults(skill: Loadable): Fault[] {
  const { name, description, problems } = readFrontMatter(skill.text, posix.basename(skill.name));
  // An agent lists a skill by these two. The other departures from the format are common, and do no harm.
  const fault = name && description ? warning : error;
  return problems.map((cause) => fault("front-matter", skill.entry, frontMatterLine(skill, cause), cause));
}

function entryFaults(capability: Loadable): Fault[] {
  const { kind, entry, text, yamlError } = capability;
  const inFrontMatter = (fault: typeof error, cause: string): Fault =>
    fault("front-matter", entry, frontMatterLine(capability, cause), cause);
  if (kind === "mcp") {
    const server = readServer(capability);
    if (typeof server !== "string") return [];
    return [error("server", entry, jsonLine(text, server.split(" ", 1), { isStrict: true }), server)];
  }
  if (capability.error) return [inFrontMatter(error, capability.error)];
  if (kind === "skill") return skillFaults(capability);
  const agent = kind === "agent" ? readAgent(capability) : undefined;
  return [
    ...(yamlError ? [inFrontMatter(warning, yamlError)] : []),
    ...(typeof agent === "string" ? [inFrontMatter(error, agent)] : []),
  ];
}

const CODE = /^[ \t]*(`{3,}|~{3,})[\s\S]*?^[ \t]*\1|`[^`\n]*`/gm;
/** A Markdown link to a relative path with a file extension. One with a placeholder in it is an example. */
const FILE_LINK = /\]\(((?![/~])[^\s()#?:<>{}$*]+\.\w+)(?:#[^\s)]*)?\)/g;

function brokenLinks({ entry, text }: Loadable, inventory: Inventory): Fault[] {
  if (!/\.mdc?$/.test(entry)) return [];
  const prose = text.replace(CODE, (code) => code.replace(/[^\n]/g, " "));
  return [...prose.matchAll(FILE_LINK)].flatMap(({ 1: target = "", index }) => {
    const path = posix.join(posix.dirname(entry), target.replaceAll("%20", " "));
    // A link out of the ontology leads into the space, whose files are not known here.
    if (path.startsWith("../") || inventory.has(path)) return [];
    return warning("reference", entry, lineNumberAt(text, index), `the link to ${target} leads to no file`);
  });
}

/** The faults that a capability has whatever else is installed. */
export function capabilityFaults(capability: Loadable, inventory: Inventory): Fault[] {
  return [...entryFaults(capability), ...brokenLinks(capability, inventory)];
}

function declaredName({ frontMatter, name }: Capability): string {
  return textField(frontMatter, "name") ?? name;
}

/** The agents that a space with these capabilities has. `configured` are those that the settings define. */
export function agentNames(capabilities: Loadable[], configured: string[]): string[] {
  const files = capabilities.filter(({ kind }) => kind === "agent").map(declaredName);
  return [...new Set([...files, ...configured, ...BUILT_IN_AGENTS])];
}

/** The faults among the capabilities that one space gets together. */
export function combinationFaults(capabilities: Loadable[], agents: string[]): Fault[] {
  const ofKind = (wanted: string): Loadable[] => capabilities.filter(({ kind }) => kind === wanted);
  const taken = (duplicate: Loadable, owner: Loadable): Fault => {
    const message = `the name "${declaredName(duplicate)}" is also that of ${owner.entry}, so only one of them is loaded`;
    return error("name", duplicate.entry, frontMatterLine(duplicate, "name"), message);
  };
  const skill = new Map(ofKind("skill").map((found) => [found.name, found]));
  const skills = [...new Set(clashingSkills({ skill }).values())].map(({ duplicate, owner }) =>
    taken(skill.get(duplicate) as Loadable, skill.get(owner) as Loadable),
  );
  const namesakes = groupBy(ofKind("agent"), declaredName).flatMap((group) => {
    const owner = group.find((agent) => agent.name === declaredName(agent)) ?? group[0];
    return group.filter((agent) => agent !== owner).map((agent) => taken(agent, owner));
  });
  const commands = ofKind("command").flatMap((command) => {
    const agent = textField(command.frontMatter, "agent");
    // In Copilot's prompt files, `agent` names a mode of its chat.
    if (!agent || command.entry.endsWith(".prompt.md")) return [];
    if ([...agents, ...BUILT_IN_SUBAGENTS].includes(agent.toLowerCase()) || agents.includes(agent)) return [];
    const message = withSuggestion(`there is no agent "${agent}"`, didYouMean(agent, agents));
    return error("reference", command.entry, frontMatterLine(command, "agent"), message);
  });
  return [...skills, ...namesakes, ...commands];
}

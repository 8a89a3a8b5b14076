import { posix } from "node:path";
import type { Capability } from "../capabilities/load.js";
import { AGENTS_FILE } from "../home/layout.js";
import { hasMemory, MEMORY_GUIDE } from "./memory.js";
import { itemOf, lacking, type Part } from "./output.js";
import { ruleText, scopeOf } from "./read/rule.js";
import type { ContextFile, Item, TargetInput } from "./target.js";
import { markdownFile, sourceOf } from "./text.js";

export function contextItem({ path }: ContextFile): Item {
  return { kind: "context", name: posix.basename(path) };
}

/** The root's AGENTS.md, if there is one, and the other files. */
export function splitContext({ context }: TargetInput): [agents: ContextFile[], others: ContextFile[]] {
  return [context.filter(({ path }) => path === AGENTS_FILE), context.filter(({ path }) => path !== AGENTS_FILE)];
}

/** The way from where the agent starts to the space's root: `../..`, or `.` at the root. */
export function wayToRoot({ folder }: TargetInput): string {
  return folder ? folder.replace(/[^/]+/g, "..") : ".";
}

interface InlinedContext {
  text: string;
  origin: string;
  items: Item[];
}

/** These files and rules as one text. Agents drop imports when they start below the root, so nothing is imported. */
export function inlined(input: TargetInput, files: ContextFile[], rules: Capability[] = []): InlinedContext {
  const sections = [...files, ...rules.map((rule) => ({ path: sourceOf(rule), text: ruleText(rule) }))];
  const place = `You work in \`${input.folder}\` of a space. The paths below start at its root, \`${wayToRoot(input)}\`.`;
  const texts = sections.map(({ path, text }) => `From \`${path}\`:\n\n${text.trim()}`);
  // An agent may get AGENTS.md in one text and the other files in another, and needs the guide once.
  const guide = hasMemory(input) && files.some(({ path }) => path !== AGENTS_FILE) ? [MEMORY_GUIDE] : [];
  return {
    text: [...(input.folder ? [place] : []), ...guide, ...texts].join("\n\n"),
    origin: sections.map(({ path }) => path).join(", "),
    items: [...files.map(contextItem), ...rules.map(itemOf)],
  };
}

export function contextFile(path: string, { text, origin, items }: InlinedContext, fields = {}): Part {
  if (items.length === 0) return {};
  const content = markdownFile(origin, fields, text);
  return { files: [{ path, policy: "managed", content, origin, items, isContext: true }] };
}

/** For a target whose context is a list of the source files: the guide to memory, as one more. */
export function memoryGuideFile(input: TargetInput, path: string): Part {
  if (!hasMemory(input)) return {};
  const origin = "the manifest's `mcp`";
  return { files: [{ path, policy: "managed", content: markdownFile(origin, {}, MEMORY_GUIDE), origin, items: [] }] };
}

/** For a target that has no scopes. */
export function scopeLosses(title: string, rules: Capability[]): Part {
  const reason = `${title} cannot keep a rule for some files only, so the model always gets it, with its scope`;
  return { losses: rules.flatMap((rule) => lacking(rule, scopeOf(rule).length > 0 && reason)) };
}

/** A rule's globs start at the space's root. In a repository, those that name its folder start there instead. */
export function scopeIn(folder: string, rule: Capability): string[] {
  const prefix = `${folder}/`;
  return scopeOf(rule).map((glob) => (folder && glob.startsWith(prefix) ? glob.slice(prefix.length) : glob));
}

/** For the sub-agents of a target that gives them nothing of the main agent's instructions. */
export function withoutContext(title: string, agents: Part[]): Part[] {
  const reason = `${title} gives a sub-agent neither the context nor the shared rules, so it is told to read the regulations`;
  const items = agents.flatMap(({ files = [] }) => files).flatMap((file) => ("items" in file ? file.items : []));
  return [...agents, { losses: items.flatMap((item) => lacking(item, item.kind === "agent" && reason)) }];
}

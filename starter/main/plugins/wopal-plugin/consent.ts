import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import type { Config, EngineEvent, Permissions, Question, ToolContext } from "./engine.js";

const MEMORY_FILES = "*.wopal-space/memory/*";
const WRITE_TOOL = "memory_write";
/** The engine's own agents that may edit, and so must ask. They are in no configuration unless the user changes them. */
const BUILT_IN_EDITORS = ["build", "general"];
/** The engine forbids these to edit, and a rule that asks would lift that. */
const BUILT_IN_READERS = ["plan", "explore", "compaction", "summary", "title"];

function matches(wildcard: string, text: string): boolean {
  const source = wildcard.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*");
  return new RegExp(`^${source.replaceAll("?", ".")}$`, "s").test(text);
}

function isDenied(layers: (Permissions | undefined)[], permission: string, subject: string): boolean {
  const rules = layers
    .flatMap((layer) => Object.entries(layer ?? {}))
    .filter(([name]) => matches(name, permission))
    .flatMap(([, rule]) => Object.entries(typeof rule === "string" ? { "*": rule } : rule));
  return rules.findLast(([pattern]) => matches(pattern, subject))?.[1] === "deny";
}

/** Ends each agent's permissions with rules that ask before memory changes. What is forbidden stays forbidden. */
export function requireQuestions(config: Config): void {
  config.agent ??= {};
  for (const name of BUILT_IN_EDITORS) config.agent[name] ??= {};
  for (const [name, agent] of Object.entries(config.agent)) {
    const layers = [config.permission, agent.permission];
    const isReader = ["USER.md", "MEMORY.md", "diary/day.md"].some((file) =>
      isDenied(layers, "edit", `.wopal-space/memory/${file}`),
    );
    if (isReader || BUILT_IN_READERS.includes(name)) continue;
    // With a wildcard these are new keys, so they come last and leave the order of the agent's own rules alone.
    agent.permission = { ...agent.permission, "edit*": { [MEMORY_FILES]: "ask" } };
    if (!isDenied(layers, WRITE_TOOL, "*")) agent.permission[`${WRITE_TOOL}*`] = "ask";
  }
}

/** Asks the user. The engine answers the same when a rule allows the action, so this checks that a prompt was shown. */
export class Consent {
  private readonly unseen = new Set<unknown>();

  observe({ type, properties }: EngineEvent): void {
    if (type === "permission.asked") this.unseen.delete(properties?.metadata?.memoryQuestion);
  }

  /** Rejects unless the user was shown the change and agreed. */
  async obtain(context: ToolContext, change: { filepath: string; diff: string; text: string }): Promise<void> {
    const { filepath, diff, text } = change;
    // The terminal interface shows the diff of an edit, and the web interface only its patterns.
    const path = relative(context.worktree, filepath);
    const patterns = [path, `${path} + "${text}"`];
    if (await this.wasAsked(context, { permission: "edit", patterns, metadata: { filepath, diff } })) return;
    // "Always allow" on any other edit outranks every rule for `edit`, but not those for another permission.
    // Of such a permission the terminal interface shows only the name.
    if (await this.wasAsked(context, { permission: `${WRITE_TOOL} "${text}"`, patterns })) return;
    throw new Error(
      "Nothing was written: the engine did not ask the user. Use another agent, or edit the file by hand.",
    );
  }

  private async wasAsked(context: ToolContext, question: Question): Promise<boolean> {
    const memoryQuestion = randomUUID();
    this.unseen.add(memoryQuestion);
    try {
      await context.ask({ ...question, always: [], metadata: { ...question.metadata, memoryQuestion } });
      return !this.unseen.has(memoryQuestion);
    } finally {
      this.unseen.delete(memoryQuestion);
    }
  }
}

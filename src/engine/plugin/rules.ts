import { relative, resolve, sep } from "node:path";

/** A rule that comes when it applies. `keywords` and `paths` are regular expressions. */
export interface ConditionalRule {
  name: string;
  /** Its text. */
  base64: string;
  /** The one agent that it is for. */
  agent?: string;
  keywords: string[];
  paths: string[];
}

/** The fields of OpenCode's message parts that are read here. */
interface MessagePart {
  type: string;
  text?: string;
  synthetic?: boolean;
  /** Of an attached file. */
  source?: { path?: string };
  /** Of a tool call. */
  state?: { input?: { filePath?: unknown; patchText?: unknown }; output?: string };
}

export interface Message {
  info: { role: string; agent?: string };
  parts: MessagePart[];
}

/** The space's root, the folder that the engine runs in, and the root of that folder's repository. */
interface Folders {
  root: string;
  directory: string;
  worktree: string;
}

/** The files that a part attaches, reads or writes, each from the space's root and from its repository's. */
function filesOf({ source, state }: MessagePart, { root, directory, worktree }: Folders): string[] {
  const { filePath, patchText = "" } = state?.input ?? {};
  const patched = String(patchText).match(/(?<=^\*\*\* (?:Add|Update) File: ).+/gm) ?? [];
  return [source?.path, filePath, ...patched]
    .filter((file) => typeof file === "string")
    .flatMap((file) => [root, worktree].map((from) => relative(from, resolve(directory, file)).replaceAll(sep, "/")));
}

function applies({ keywords, paths }: ConditionalRule, typed: string, files: string[]): boolean {
  const isNamed = keywords.some((keyword) => [typed, ...files].some((text) => new RegExp(keyword, "i").test(text)));
  return isNamed || paths.some((path) => files.some((file) => new RegExp(path).test(file)));
}

function textOf({ name, base64 }: ConditionalRule): string {
  return `\n\n<rule name="${name}">\n${Buffer.from(base64, "base64")}\n</rule>`;
}

/**
 * Adds each rule once, to the first message or tool result to which it applies. That follows from the conversation alone,
 * so a rule stays in its place in later requests, also after a restart, and the provider's cache holds.
 */
export function addRules(messages: Message[], rules: ConditionalRule[], folders: Folders): void {
  const agent = messages.findLast(({ info }) => info.role === "user")?.info.agent;
  const waiting = new Set(rules.filter((rule) => rule.agent === undefined || rule.agent === agent));
  const take = (typed: string, files: string[]): string =>
    [...waiting]
      .filter((rule) => applies(rule, typed, files) && waiting.delete(rule))
      .map(textOf)
      .join("");
  for (const message of messages) {
    const attached = message.parts.flatMap((part) => (part.type === "file" ? filesOf(part, folders) : []));
    message.parts = message.parts.map((part) => {
      const { type, text = "", synthetic, state } = part;
      if (message.info.role === "user" && type === "text" && !synthetic)
        return { ...part, text: text + take(text, attached) };
      if (state?.output === undefined) return part;
      return { ...part, state: { ...state, output: state.output + take("", filesOf(part, folders)) } };
    });
  }
}

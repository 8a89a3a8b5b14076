import type { Capabilities } from "../capabilities/installed.js";
import { readText } from "../host/files.js";

// Matched as text, not parsed: the engine accepts front matter that is not valid YAML.
const FRONT_MATTER = /^---[ \t]*\r?\n(.*?)^---[ \t]*$/ms;

function frontMatterOf(text: string): string | undefined {
  const match = FRONT_MATTER.exec(text);
  return match?.index === 0 ? match[0] : undefined;
}

function textOf(file: string): string {
  return readText(file) ?? "";
}

export function declaredName(text: string): string | undefined {
  return /^name:[ \t]*["']?(.*?)["']?[ \t]*$/m.exec(frontMatterOf(text) ?? "")?.[1];
}

/** The names by which the engine knows the agents. */
export function agentNames({ agent }: Capabilities): string[] {
  return [...agent].map(([name, file]) => declaredName(textOf(file)) ?? name);
}

/** The rules of one agent, which lie in `rules/<agent>/`, or with no agent those for all. */
export function rulesFor({ agent: agents, rule }: Capabilities, agent?: string): string[] {
  const ownerOf = (name: string): string | undefined => [...agents.keys()].find((one) => name.startsWith(`${one}/`));
  return [...rule].filter(([name]) => ownerOf(name) === agent).map(([, file]) => file);
}

/** Each agent's file, with its own rules added to its prompt. */
export function agentFiles(capabilities: Capabilities): Map<string, string> {
  const bodyOf = (text: string): string => text.slice(frontMatterOf(text)?.length);
  return new Map(
    [...capabilities.agent].map(([name, file]) => {
      const rules = rulesFor(capabilities, name).map(textOf).map(bodyOf);
      return [`${name}.md`, [textOf(file), ...rules].join("\n\n")];
    }),
  );
}

/** OpenCode would call `wopal/memo.md` `/wopal/memo`. A name in the front matter makes it `/wopal:memo`. */
function withCommandName(path: string, text: string): string {
  if (!path.includes("/") || declaredName(text) !== undefined) return text;
  const line = `name: ${JSON.stringify(path.replaceAll("/", ":"))}`;
  return frontMatterOf(text) ? text.replace("\n", () => `\n${line}\n`) : `---\n${line}\n---\n${text}`;
}

export function commandFiles({ command }: Capabilities): Map<string, string> {
  return new Map([...command].map(([name, file]) => [`${name}.md`, withCommandName(name, textOf(file))]));
}

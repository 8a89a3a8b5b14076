import { posix, resolve, sep } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { WopalError } from "../../common/errors.js";
import { isJsonObject } from "../../common/json.js";
import { didYouMean } from "../../common/text.js";
import { pluginSource, readLayer, type Settings } from "../../engine/settings.js";
import { SHARED_SETTINGS, WORKTREE } from "../../home/layout.js";
import { pathIn } from "../../host/paths.js";
import { lineNumberAt } from "../../structure/text.js";
import { readPermission } from "../../targets/read/permission.js";
import { serversInSettings } from "../../targets/servers.js";
import { error, type Fault, jsonLine, type Rule, warning, withSuggestion } from "./findings.js";

/** Reading settings makes their paths absolute, so they are read as if the ontology lay here. */
const ROOT = resolve(sep, WORKTREE);

function faultAt(text: string, rule: Rule, path: JSONPath, message: string): Fault {
  return error(rule, SHARED_SETTINGS, jsonLine(text, path), message);
}

/** The settings as the engine gets them, or the fault that keeps it from starting. */
export function parseShared(text: string): Settings | Fault {
  try {
    return readLayer(resolve(ROOT, SHARED_SETTINGS), text);
  } catch (failure) {
    if (!(failure instanceof WopalError)) throw failure;
    const cause = failure.problems[0]?.cause ?? "";
    return faultAt(text, "settings", cause.split(/ .*|\./s).filter(Boolean), cause);
  }
}

/** The faults that the settings have whatever else is installed. */
export function settingsFaults(text: string, { engine }: Settings): Fault[] {
  const permission = readPermission(engine.permission);
  const servers = serversInSettings(engine).flatMap(([name, server]) =>
    typeof server === "string" ? faultAt(text, "server", ["ellamaka", "mcp", name], `server ${name}: ${server}`) : [],
  );
  if (typeof permission !== "string") return servers;
  const tool = /"(.*)"/s.exec(permission)?.[1] ?? "";
  return [...servers, faultAt(text, "settings", ["ellamaka", "permission", tool], permission)];
}

export function configuredAgents({ engine }: Settings): string[] {
  return isJsonObject(engine.agent) ? Object.keys(engine.agent) : [];
}

/** What the settings name, and a space with these agents and paths lacks. */
export function settingsReferences(
  text: string,
  { engine, plugins, terminalPlugins, instructions }: Settings,
  space: { agents: string[]; has(path: string): boolean },
): Fault[] {
  const lacks = (path: string): boolean => !path.startsWith("../") && !space.has(path);
  const missing = (keyPath: JSONPath, path: string): Fault[] =>
    lacks(path) ? [faultAt(text, "reference", keyPath, `${keyPath.slice(0, 2).join(".")}: there is no ${path}`)] : [];
  const pluginFaults = Object.entries({ ellamaka: plugins, tui: terminalPlugins }).flatMap(([section, entries]) =>
    entries.map(pluginSource).flatMap((source, index) => {
      if (!source.startsWith(ROOT + sep)) return [];
      return missing([section, "plugin", index], pathIn(ROOT, source));
    }),
  );
  // Instructions start at the space's root, and may be globs.
  const instructionFaults = instructions.flatMap((written, index) =>
    /[*?[{]/.test(written) || posix.isAbsolute(written)
      ? []
      : missing(["ellamaka", "instructions", index], posix.relative(`/${WORKTREE}`, `/${written}`)),
  );
  // Such a file may hold a key that each user supplies.
  const fileFaults = [...text.matchAll(/\{file:([^~/{}][^{}]*)\}/g)].flatMap(({ 0: whole, 1: name = "", index }) => {
    const path = posix.join(posix.dirname(SHARED_SETTINGS), name);
    if (!lacks(path) || !JSON.stringify(engine).includes(posix.basename(name))) return [];
    return warning("reference", SHARED_SETTINGS, lineNumberAt(text, index), `${whole}: there is no ${path}`);
  });
  const agent = engine.default_agent;
  const faults = [...pluginFaults, ...instructionFaults, ...fileFaults];
  if (typeof agent !== "string" || space.agents.includes(agent)) return faults;
  const message = withSuggestion(`there is no agent "${agent}"`, didYouMean(agent, space.agents));
  return [...faults, faultAt(text, "reference", ["ellamaka", "default_agent"], message)];
}

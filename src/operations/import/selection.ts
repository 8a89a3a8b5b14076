// Decides what an import takes from an agent's user folder. It never replaces what the manifest has.

import { join } from "node:path";
import { findCapabilities } from "../../capabilities/kinds.js";
import { referenceOf } from "../../capabilities/references.js";
import { type Server, variablesOf } from "../../capabilities/server.js";
import { isJsonObject } from "../../common/json.js";
import { findCredentials } from "../../common/secrets.js";
import { isText, listed } from "../../common/text.js";
import type { TargetName } from "../../generated/manifest.js";
import { exists, readText } from "../../host/files.js";
import { bytesOf } from "../../host/large-files.js";
import { displayPath } from "../../host/paths.js";
import type { OverlayFile } from "../../layers/overlay.js";
import type { UserCapability, UserFiles } from "../../resources/home/user-files.js";
import type { Item } from "../../targets/target.js";
import { isSameServer, withoutTokens } from "../../targets/user/servers.js";
import type { ImportNotice } from "./ontologies.js";

function notTaken(id: string, place: string, reason: string, next?: string): ImportNotice {
  return { id, summary: `${place} is not taken: ${reason}`, next };
}

function holdsCredential({ path, content }: OverlayFile): boolean {
  return (
    isText(bytesOf(content)) && findCredentials(path, content.toString()).some(({ isPlaceholder }) => !isPlaceholder)
  );
}

/** The lines such as `@docs/style.md`, with which Claude Code includes another file. */
function includesOf({ kind, place }: UserCapability, text: string, id: string): ImportNotice[] {
  const files = kind === "rule" ? (text.match(/^@\S*[./]\S+(?=\s*$)/gm) ?? []) : [];
  const summary = `${place} is taken without the files that it includes: ${listed(files)}`;
  return files.length > 0 ? [{ id: `${id}:includes`, summary, next: "Put their text in the overlay's rules/." }] : [];
}

/** `present` are the files that the overlays have already. */
export function selectCapabilities(
  capabilities: UserCapability[],
  present: OverlayFile[],
): { items: Item[]; files: OverlayFile[]; notices: ImportNotice[] } {
  const contents = new Map(present.map(({ path, content }) => [path, content]));
  const names = new Set(findCapabilities(contents.keys()).map(referenceOf));
  const [items, added, notices]: [Item[], OverlayFile[], ImportNotice[]] = [[], [], []];
  for (const capability of capabilities) {
    const { kind, name, place, dropped = [] } = capability;
    const [id, { files, leftOut }] = [referenceOf(capability), capability.read()];
    const text = files[0]?.content.toString().trim() ?? "";
    // One text may be the instructions of several agents.
    const isPresent = ({ path, content }: OverlayFile): boolean => {
      const own = contents.get(path);
      return own !== undefined && bytesOf(own).equals(bytesOf(content));
    };
    const hasTwin =
      kind === "rule" && [...contents].some(([path, own]) => path.startsWith("rules/") && `${own}`.trim() === text);
    if (files.length > 0 && (hasTwin || files.every(isPresent))) continue;
    const secret = files.find(holdsCredential);
    if (names.has(id) || files.some(({ path }) => contents.has(path))) {
      notices.push(
        notTaken(id, place, `the overlay has another ${kind} ${name}`, "To take it, rename one of the two."),
      );
    } else if (secret || files.length === 0) {
      const next = "Move the token into a variable, then import again.";
      notices.push(notTaken(id, place, `${secret?.path ?? "it"} seems to hold a token`, next));
    } else {
      items.push({ kind, name });
      names.add(id);
      added.push(...files);
      for (const { path, content } of files) contents.set(path, content);
      const lacks = [...leftOut, ...dropped];
      if (lacks.length > 0) notices.push({ id, summary: `${place} is taken without ${listed(lacks, 10)}` });
      notices.push(...includesOf(capability, text, id));
    }
  }
  return { items, files: added, notices };
}

/** `declared` are the manifest's. `problemOf` says why a manifest would refuse a server. */
export async function selectServers(
  found: UserFiles["servers"],
  declared: Map<string, Server | false>,
  problemOf: (name: string, server: Server) => Promise<string | undefined>,
): Promise<{ servers: Map<string, Server>; notices: ImportNotice[] }> {
  const [servers, notices]: [Map<string, Server>, ImportNotice[]] = [new Map(), []];
  // The value of a variable that is in use is unknown, so no token may take its name.
  const inUse = [...declared.values(), ...found.values()].flatMap((one) =>
    typeof one === "object" ? variablesOf(one) : [],
  );
  const variables = new Map(inUse.map((name) => [name, ""]));
  for (const [name, original] of found) {
    const refuse = (reason: string): number => notices.push(notTaken(`mcp:${name}`, `the server ${name}`, reason));
    const present = declared.get(name);
    if (typeof original === "string") refuse(original);
    else if (present === undefined) {
      const server = withoutTokens(name, original, variables);
      const problem = await problemOf(name, server);
      if (problem) refuse(problem);
      else servers.set(name, server);
    } else if (!present || !isSameServer(original, present)) refuse("the manifest has another of that name");
  }
  return { servers, notices };
}

/** By agent, what else people set up in its user folder. */
const OTHER_FILES: Partial<Record<TargetName, Record<string, string[]>>> = {
  claude: {
    settings: ["settings.json", "settings.local.json", "keybindings.json", "output-styles"],
    hooks: ["hooks"],
    plugins: ["plugins"],
  },
  codex: { settings: ["rules"], hooks: ["hooks.json", "hooks"], plugins: ["plugins"] },
  opencode: { settings: ["tui.json", "themes"], plugins: ["plugins", "plugin", "tools", "tool"] },
};

/** The hooks, plugins and settings, which stay where they are. */
export function otherSetup(agent: TargetName, { folder, settings, problems }: UserFiles): ImportNotice[] {
  const file = displayPath(folder.settings.path);
  const found = Object.entries(OTHER_FILES[agent] ?? {}).map(([id, names]) => {
    const places = names
      .map((name) => join(folder.root, name))
      .filter(exists)
      .map(displayPath);
    return { id, places };
  });
  const add = (id: string, place: string): unknown => found.find((one) => one.id === id)?.places.push(place);
  if (agent === "claude") {
    const path = join(folder.root, "settings.json");
    if (/"hooks"\s*:/.test(readText(path) ?? "")) add("hooks", `those in ${displayPath(path)}`);
    const projects = Object.values(isJsonObject(settings.projects) ? settings.projects : {});
    if (projects.some((project) => isJsonObject(project) && Object.keys(project.mcpServers ?? {}).length > 0))
      add("settings", `the servers of single projects in ${file}`);
  } else {
    const keys = Object.keys(settings).filter((key) => key !== folder.settings.key && key !== "$schema");
    if (keys.length > 0) add("settings", `${listed(keys, 10)} in ${file}`);
  }
  return [
    ...problems.map((problem, at) => ({
      id: `unreadable:${at}`,
      summary: `not taken: ${problem}`,
      next: "Fix it, then import again.",
    })),
    ...found.flatMap(({ id, places }) =>
      places.length > 0 ? { id, summary: `${id} are not taken: ${listed(places, 10)}` } : [],
    ),
  ];
}

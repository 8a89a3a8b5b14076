import { join } from "node:path";
import { readCapabilities } from "../capabilities/installed.js";
import { WopalError } from "../common/errors.js";
import { shellWord } from "../common/text.js";
import { RUNTIME, WORKTREE } from "../home/layout.js";
import { readRegistry, selectSpace } from "../home/registry.js";
import { exists } from "../host/files.js";
import { displayPath, isWithin, realPath } from "../host/paths.js";
import { findProgram, ownCommand } from "../host/programs.js";
import type { EngineName } from "./find.js";
import { type Engine, findEngine, INSTALL_ENGINE, isStub, loadsSpace } from "./find.js";
import { type MemoryOffer, prepareMemory } from "./memory.js";
import { hasSelfContainedPlugin } from "./memory-server.js";
import { setUpOpenCode } from "./opencode.js";
import { readEnvironment } from "./settings.js";

/** How to run the engine in one space. */
export interface Launch {
  engine: Engine;
  home: string;
  space: string;
  root: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface LaunchChoices {
  space?: string;
  engine?: EngineName;
}

export interface Prompts {
  /** Absent when the run is not interactive. */
  ask?: (question: string) => Promise<boolean>;
  tell: (text: string) => void;
  showInstall?: MemoryOffer["showInstall"];
}

function chooseSpace(home: string, name?: string): { name: string; path: string } {
  const names = [...readRegistry(home).spaces.keys()];
  const space = selectSpace(home, name ?? (names.length === 1 ? names[0] : undefined), "");
  if (exists(join(space.path, WORKTREE, ".git"))) return space;
  throw new WopalError("SPACE_NOT_FOUND", {
    place: displayPath(space.path),
    cause: `the space "${space.name}" has no ${WORKTREE} worktree`,
    next: `Run \`wopal apply --space ${shellWord(space.name)}\` to rebuild it.`,
  });
}

function chooseEngine(home: string, name?: EngineName): Engine {
  if (name !== undefined) {
    const path = findProgram(name) ?? findProgram(name, join(home, "bin"));
    if (path && !isStub(path)) return { name, path };
    const next = name === "opencode" ? `Install it with: ${INSTALL_ENGINE}` : "Install it, or choose another.";
    throw new WopalError("ENGINE_NOT_FOUND", { place: "--engine", cause: `${name} is not on PATH`, next });
  }
  const engine = findEngine(home);
  if (engine) return engine;
  throw new WopalError("ENGINE_NOT_FOUND", {
    cause: "no engine is installed: neither ellamaka nor opencode is on PATH",
    next: `Install OpenCode with: ${INSTALL_ENGINE}`,
  });
}

/** An engine loads the AGENTS.md and `.opencode` plugins of its starting folder, so it never starts in a downloaded skill. */
function startingFolder(root: string): string {
  const here = realPath(".");
  const isUntrusted = [RUNTIME, `${WORKTREE}/skills`].some((folder) => isWithin(join(root, folder), here));
  return isWithin(root, here) && !isUntrusted ? here : root;
}

/** Prepares the named space, else the one that contains the working directory, else the only one. */
export async function prepareLaunch(home: string, choices: LaunchChoices, prompts: Prompts): Promise<Launch> {
  const { ask, tell, showInstall } = prompts;
  const { name: space, path: root } = chooseSpace(home, choices.space);
  const engine = chooseEngine(home, choices.engine);
  const capabilities = readCapabilities(home, root);
  const cwd = startingFolder(root);
  const env = {
    ...readEnvironment(home, root),
    ...(engine.name === "opencode" && (await setUpOpenCode({ home, root, space }, capabilities, { ask, tell }))),
    PWD: cwd,
    WOPAL_COMMAND: JSON.stringify(ownCommand()),
    WOPAL_HOME: home,
    WOPAL_SPACE_ROOT: root,
  };
  const hasReleasedPlugin = loadsSpace(engine.name) && hasSelfContainedPlugin(capabilities);
  const memoryNotice = await prepareMemory({ home, root, env, hasReleasedPlugin, ask, showInstall });
  if (memoryNotice) tell(memoryNotice);
  return { engine, home, space, root, cwd, env };
}

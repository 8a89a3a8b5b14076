import { dirname, join } from "node:path";
import { readFrontMatter, SKILL_FILE, textField } from "../../capabilities/front-matter.js";
import { clashingSkills, readCapabilities } from "../../capabilities/installed.js";
import { type Capability, capabilitiesInFolder } from "../../capabilities/load.js";
import { compareText } from "../../common/text.js";
import { Cache } from "../../git/cache.js";
import { observeClone } from "../../git/clone.js";
import { Store } from "../../git/store.js";
import { homeLayout, WORKTREE } from "../../home/layout.js";
import { readRegistry } from "../../home/registry.js";
import { listFolder, readText, statOf } from "../../host/files.js";
import { isWithin } from "../../host/paths.js";
import { type Provider, providersIn } from "../../layers/skills/providers.js";
import { INBOX, readOrigin } from "../../skills/inbox.js";

const BASE = "base";

export interface PresentSkill extends Provider {
  name: string;
  description?: string;
  path: string;
  /** Whether an agent gets it. */
  loaded: boolean;
  /** The layers whose skill of this name it hides, nearest first. */
  shadows: string[];
}

function listing({ name, frontMatter }: Capability, path: string): PresentSkill {
  return { name, description: textField(frontMatter, "description"), path, layer: BASE, loaded: true, shadows: [] };
}

export function baseSkills(home: string): PresentSkill[] {
  return capabilitiesInFolder(home, ["skill"]).map((skill) => listing(skill, join(home, skill.path)));
}

/** One damaged record must not hide the other skills. `install` says what is wrong with it. */
function readableOrigin(folder: string): ReturnType<typeof readOrigin> {
  try {
    return readOrigin(folder);
  } catch {
    return undefined;
  }
}

function downloads(root: string): PresentSkill[] {
  const inbox = join(root, INBOX);
  return listFolder(inbox)
    .filter((name) => statOf(join(inbox, name, SKILL_FILE))?.isFile())
    .map((name) => {
      const path = join(inbox, name);
      const { source, commit } = readableOrigin(path) ?? {};
      const { description } = readFrontMatter(readText(join(path, SKILL_FILE)) ?? "", name);
      return { name, description, path, layer: "INBOX", source, commit, loaded: false, shadows: [] };
    });
}

/** The skills that a space's agents load, then the downloads in its INBOX. Needs no manifest. */
export async function spaceSkills(home: string, space: { name: string; path: string }): Promise<PresentSkill[]> {
  const registry = readRegistry(home);
  const { ontology = "", type } = registry.spaces.get(space.name) ?? {};
  const clone = await observeClone(homeLayout.ontology(home, ontology));
  const worktree = join(space.path, WORKTREE);
  const branch = [...clone.checkouts].find(([, path]) => path === worktree)?.[0];
  const store = new Store(await Cache.open(homeLayout.cache(home)), clone.path);
  const providersOf = branch === undefined ? async () => [] : await providersIn(store, clone, branch, type);
  const base = new Map(capabilitiesInFolder(home, ["skill"]).map(({ name, text }) => [name, text]));

  const capabilities = readCapabilities(home, space.path, ["skill"]);
  const clashes = clashingSkills(capabilities);
  const present = [...capabilities.skill].sort(([a], [b]) => compareText(a, b));
  const skills = present.map(async ([name, capability]): Promise<PresentSkill> => {
    const skill = { ...listing(capability, dirname(capability.file)), loaded: !clashes.has(name) };
    if (!isWithin(worktree, capability.file)) return skill;
    // An uncommitted skill belongs to the space's own layer.
    const [top = { layer: branch ?? WORKTREE }, ...hidden] = await providersOf(capability);
    const shadows = hidden.map(({ layer }) => layer);
    const hidesBase = base.has(name) && base.get(name) !== capability.text;
    return { ...skill, ...top, shadows: hidesBase ? [...shadows, BASE] : shadows };
  });
  return [...(await Promise.all(skills)), ...downloads(space.path)];
}

// An agent in a space loads its user folder too.

import { referenceOf } from "../../capabilities/references.js";
import type { TargetName } from "../../generated/manifest.js";
import { TARGETS } from "../index.js";
import { withDenialsKept } from "../permissions/denials.js";
import { rulesFor } from "../read/rule.js";
import type { Item, Loss, TargetInput, TargetOutput } from "../target.js";
import { outputWithout } from "./base.js";

/** An item that the user folder gives, and what the space has under that name. */
export interface UserItem extends Item {
  inSpace: "same" | "changed" | "excluded";
  /** What the user folder's lacks. */
  losses: Loss[];
}

export interface UserSetup {
  items: Partial<Record<TargetName, UserItem[]>>;
  /** The text of an agent's own file of instructions, such as `~/.codex/AGENTS.md`. */
  instructionsOf(name: TargetName): string | undefined;
  /** The `permission` key of the user's own settings for OpenCode. */
  openCodePermission?(): unknown;
}

type Kinds = Partial<Record<TargetName, Item["kind"][]>>;

/** Of two with one name, the agent takes the user folder's. */
const USER_WINS: Kinds = { claude: ["skill", "command"], copilot: ["agent"] };
/** It loads both. */
const LOADS_BOTH: Kinds = { claude: ["rule"], copilot: ["rule"], opencode: ["rule"], codex: ["skill", "command"] };
/** These get the base's rules through one setting, which a space's own replaces. */
const REPLACES_RULES: TargetName[] = ["codex", "gemini"];

/** The agents that read one file of a space, which can go only if none of them needs it. */
const SHARED: Partial<Record<Item["kind"], TargetName[]>> = {
  skill: ["codex", "opencode", "copilot", "gemini"],
  rule: ["claude", "copilot"],
  command: ["claude", "copilot"],
  mcp: ["claude", "copilot"],
};

/** A target's output for a space, less what the user folder gives identically. */
export function spaceOutput(name: TargetName, input: TargetInput, user: UserSetup): TargetOutput {
  const replacesRules = REPLACES_RULES.includes(name);
  const items = (user.items[name] ?? []).filter(({ kind }) => kind !== "rule" || !replacesRules);
  const othersNeeding = (item: Item): TargetName[] => {
    const readers = SHARED[item.kind]?.includes(name) ? SHARED[item.kind] : [];
    const has = (other: TargetName): boolean =>
      !!user.items[other]?.some((given) => referenceOf(given) === referenceOf(item) && given.inSpace === "same");
    return input.targets.filter((other) => readers?.includes(other) && !has(other));
  };
  const instructions = replacesRules ? user.instructionsOf(name)?.trim() : undefined;
  const present = [
    ...items.filter((item) => item.inSpace === "same" && othersNeeding(item).length === 0),
    ...rulesFor(input.capabilities).filter(({ text }) => text.trim() === instructions),
  ];
  // In the other agents, a `deny` outranks every `ask`.
  const settings = name === "opencode" ? withDenialsKept(user.openCodePermission?.(), input.settings) : input.settings;
  const output = outputWithout(
    (capabilities) => TARGETS[name]({ ...input, settings, capabilities }),
    input.capabilities,
    present,
  );

  const losses = items.flatMap(({ inSpace, losses: lacks, ...item }): Loss[] => {
    const partly = (reason: string): Loss[] => [{ ...item, reason, isPartial: true }];
    const loadsBoth = LOADS_BOTH[name]?.includes(item.kind);
    if (inSpace === "excluded")
      return [
        { kind: "setting", name: `exclude ${referenceOf(item)}`, reason: "your user folder gives it everywhere" },
      ];
    if (inSpace === "same") {
      const [other] = othersNeeding(item);
      return other && loadsBoth
        ? partly(`it comes twice, until \`base.targets\` has ${other} too`)
        : other
          ? []
          : lacks;
    }
    if (USER_WINS[name]?.includes(item.kind)) return [{ ...item, reason: "the one in your user folder wins" }];
    return loadsBoth ? partly("the one in your user folder is loaded too") : [];
  });
  return { ...output, losses: [...output.losses, ...losses] };
}

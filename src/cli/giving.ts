import { type Command, InvalidArgumentError } from "commander";
import { COMMON_TYPE, type Manifest } from "../manifest/model.js";
import { MAIN } from "../ontology/branches.js";
import type { Gift, GiftPlan } from "../reconcile/contribute/giver.js";
import { ledgerOf } from "../reconcile/ledger.js";
import { asking, type ConsentFlags, type Operation } from "./converge.js";

// What `space contribute`, `space capture`, `ontology promote` and `ontology contribute` have in common.

export type GivingFlags = ConsentFlags & Omit<Gift, "diffs">;

/** A comma within braces belongs to its glob. */
function globs(value: string, earlier: string[] = []): string[] {
  const found = value.split(/,(?![^{]*\})/).map((glob) => glob.trim().replace(/^\.\/|\/+$/g, ""));
  if (found.includes("")) throw new InvalidArgumentError("Give a glob, such as 'skills/pdf' or 'rules/*.md'.");
  // Matched against a file's folders too, a negated glob would match nearly everything.
  if (found.some((glob) => glob.startsWith("!")))
    throw new InvalidArgumentError("Use --include and --exclude in place of `!`.");
  return [...earlier, ...found];
}

function message(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("A commit message cannot be empty.");
  return value.trim();
}

/** Gives a command the flags of one that hands a layer's own changes on. */
export function giving(subject: Command): Command {
  return asking(subject)
    .option("-m, --message <text>", "the commit message (default: one that names the files)", message)
    .option("--include <globs>", "take only these files or folders; repeated or comma-separated", globs)
    .option("--exclude <globs>", "leave these out; repeated or comma-separated", globs);
}

export function givingOperation(
  command: string,
  manifest: Manifest,
  { message, include, exclude }: GivingFlags,
  plan: (gift: Gift) => Promise<GiftPlan>,
): Operation {
  let planned: GiftPlan | undefined;
  return {
    command,
    home: manifest.home,
    idle: "no change to hand on",
    plan: async ({ diffs }) => {
      planned = await plan({ message, include, exclude, diffs });
      return planned.plan;
    },
    ledger: () => ledgerOf(manifest, planned?.ledger),
    next: () => planned?.next,
  };
}

/** A type by its name or by its branch. */
export function typeNamed(word: string): string {
  return word === MAIN ? COMMON_TYPE : word.replace(/^type\//, "");
}

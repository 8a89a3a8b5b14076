// The commands that settle a layer's own changes: by a merge, by taking one side, or by dropping them.

import { type Command, Option } from "commander";
import type { Side } from "../../layers/sides.js";
import { chosenOntologies, chosenSpace } from "../../manifest/select.js";
import { groupIds } from "../../resources/ids.js";
import { command, reporting, type SpaceFlag, withSpaceFlag } from "../command.js";
import { type ConsentFlags, converge, reconciling, resolveConflicts, withConsentFlags } from "../converge.js";
import { loadAndRecover } from "../recovery.js";

type ResolveFlags = ConsentFlags & Partial<Record<Side, boolean>>;

const NO_CONFLICT = "there is no conflict";

function withSideFlags(subject: Command): Command {
  return withConsentFlags(subject)
    .addOption(
      new Option(
        "--theirs",
        "take the incoming version of each conflicting file; yours stays in the history or the backup",
      ).conflicts("ours"),
    )
    .option("--ours", "keep your version of each conflicting file");
}

function sideOf({ theirs, ours }: ResolveFlags): Side | undefined {
  return theirs ? "theirs" : ours ? "ours" : undefined;
}

export const spaceResolveCommand = withSideFlags(
  withSpaceFlag(
    command(
      "resolve",
      "Start the merge that blocks a space, for you to finish; or take one side.",
      "wopal space resolve --space blog",
      "wopal space resolve --space blog --theirs",
    ),
  ),
).action(
  reporting<ResolveFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadAndRecover(flags);
    const { name, ontology } = chosenSpace(manifest, flags.space);
    const [scope, side] = [{ spaces: [name] }, sideOf(flags)];
    if (!side) return resolveConflicts("space resolve", manifest, scope, [groupIds.space(name)], flags);
    const resolve = { side, ontologies: [ontology], inSpaces: true };
    return converge(
      { ...reconciling(`space resolve --${side}`, manifest, { scope, resolve }), idle: NO_CONFLICT },
      flags,
    );
  }),
);

export const ontologyResolveCommand = withSideFlags(
  command(
    "resolve [name]",
    "Start the merge that blocks main or a type, in a worktree of its own; or take one side.",
    "wopal ontology resolve team",
    "wopal ontology resolve team --theirs",
  ),
).action(
  reporting<ResolveFlags, [string | undefined]>(async (flags, name) => {
    const manifest = await loadAndRecover(flags);
    const [ontologies, side] = [chosenOntologies(manifest, name).map((ontology) => ontology.name), sideOf(flags)];
    if (!side) return resolveConflicts("ontology resolve", manifest, {}, ontologies.map(groupIds.ontology), flags);
    const request = { scope: {}, resolve: { side, ontologies } };
    return converge({ ...reconciling(`ontology resolve --${side}`, manifest, request), idle: NO_CONFLICT }, flags);
  }),
);

export const spaceResetCommand = withConsentFlags(
  withSpaceFlag(
    command(
      "reset [path...]",
      "Drop a space's own changes, or those to these paths of its .wopal. They stay in the history or the backup.",
      "wopal space reset --space work",
      "wopal space reset rules/git.md",
    ),
  ),
).action(
  reporting<ConsentFlags & SpaceFlag, [string[]]>(async (flags, typed) => {
    const { requireMatches, resetPaths } = await import("../../operations/reset.js");
    const manifest = await loadAndRecover(flags);
    const space = chosenSpace(manifest, flags.space);
    const paths = resetPaths(space, typed);

    const operation = reconciling(
      "space reset",
      manifest,
      { scope: { spaces: [space.name] }, reset: { paths } },
      { revise: requireMatches(paths) },
    );
    return converge({ ...operation, idle: `there is no change of your own${paths ? " there" : ""}` }, flags);
  }),
);

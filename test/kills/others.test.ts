import { onEitherKind } from "../support/world.js";
import { sweep } from "./sweep.js";

onEitherKind("a prune, killed at every step", () => sweep("a prune", /^after |^staged .*backup/));

onEitherKind("three new spaces, killed in the steps that share one write", () =>
  sweep("three new spaces", /^after (branch|init|setting)|^staged .*settings|^git update-ref .*: refs/),
);

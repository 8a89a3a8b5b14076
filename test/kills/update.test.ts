import { onBothKinds } from "../support/world.js";
import { sweep, sweepEverywhere } from "./sweep.js";

sweepEverywhere("an update that renames");

onBothKinds("an update that moves, killed at each step of the move", () =>
  sweep("an update that moves", /^(after|staged) (move|.*(gitdir|\.git)$)/),
);

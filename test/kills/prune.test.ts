import { onEitherKind } from "../support/world.js";
import { sweep } from "./sweep.js";

onEitherKind("a prune, killed at every step", () => sweep("a prune", /^after |^staged .*backup/));

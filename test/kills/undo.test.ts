import { sweepEverywhere } from "./sweep.js";

sweepEverywhere("an undo");

import { sweepEverywhere } from "./sweep.js";

sweepEverywhere("a resolve");

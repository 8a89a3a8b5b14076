import { sweepEverywhere } from "./sweep.js";

sweepEverywhere("a first apply");

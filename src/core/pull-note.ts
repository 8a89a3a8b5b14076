// A manifest can name its own home, and a half-pulled one cannot be read. So while a pull runs, a note in git's folder
// of that repository names the home that has its journal. The journal alone says whether the pull was interrupted.

import { join } from "node:path";
import type { Step } from "../generated/plan.js";
import { gitFolderOf } from "../git/worktrees.js";
import { removeTree } from "../host/disk.js";
import { readText, writeOwnFile } from "../host/files.js";

function noteOf(worktree: string): string {
  return join(gitFolderOf(worktree), "wopal-pull");
}

function notesOf(steps: Step[]): string[] {
  return steps.flatMap((step) => (step.kind === "pull" ? noteOf(step.worktree) : []));
}

export function writePullNotes(steps: Step[], home: string): void {
  for (const note of notesOf(steps)) writeOwnFile(note, `v1 ${home}\n`);
}

export function removePullNotes(steps: Step[]): void {
  for (const note of notesOf(steps)) removeTree(note);
}

/** The home of the run that was pulling this repository, if one left its note. */
export function homeOfPull(worktree: string): string | undefined {
  return /^v1 (.+)\n$/s.exec(readText(noteOf(worktree)) ?? "")?.[1];
}

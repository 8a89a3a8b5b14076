import { randomBytes } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { parseStored, type StoredFormat } from "../common/stored.js";
import type { JournalLine, RunBegan } from "../generated/journal.js";
import validate from "../generated/validators/journal.cjs";
import { homeLayout } from "../home/layout.js";
import { appendLine, copyFile, makeFolders, moveAcross, placeFile, removeTree } from "../host/disk.js";
import { exists, listFolder, readText, writeNewFile } from "../host/files.js";
import type { CleanupContext } from "./steps/step.js";

/** Backups can contain `.env`. */
const PRIVATE = 0o700;

const LINE: StoredFormat<JournalLine> = {
  code: "JOURNAL_INVALID",
  version: 2,
  validate,
  wayOut: "Move that run's folder out of the home; its backups are plain files.",
};

/** The ids of a home's runs, oldest first. They count from 1. */
export function runIds(home: string): string[] {
  return listFolder(homeLayout.runs(home))
    .filter((name) => /^\d+$/.test(name))
    .sort((a, b) => Number(a) - Number(b));
}

/** One run's journal and backups. */
export class Journal {
  readonly folder: string;
  readonly backupFolder: string;
  private readonly file: string;
  private readonly marker: string;

  constructor(
    home: string,
    readonly id: string,
  ) {
    this.folder = join(homeLayout.runs(home), id);
    this.backupFolder = join(this.folder, "backup");
    this.file = join(this.folder, "journal.jsonl");
    this.marker = join(this.folder, "unfinished");
  }

  /** Starts the next run. The caller holds the home's lock. */
  static begin(
    home: string,
    about: Pick<RunBegan, "command" | "manifest" | "undoes">,
  ): { journal: Journal; token: string } {
    const journal = new Journal(home, String(Number(runIds(home).at(-1) ?? 0) + 1));
    const token = randomBytes(4).toString("hex");
    makeFolders(dirname(journal.folder));
    makeFolders(journal.folder, PRIVATE);
    writeNewFile(journal.marker, "");
    journal.add({ event: "run", version: 2, token, ...about, time: new Date().toISOString() });
    return { journal, token };
  }

  /** It is under way, or it was killed, or it left something that could not be cleaned up. */
  get isUnfinished(): boolean {
    return exists(this.marker);
  }

  add(line: JournalLine): void {
    appendLine(this.file, JSON.stringify(line));
  }

  /** A last line without its line break was cut short, and the action that it records never began. */
  read(): JournalLine[] {
    const lines = (readText(this.file) ?? "").split("\n").slice(0, -1);
    return lines.map((line, index) => parseStored(LINE, `${this.file}:${index + 1}`, line));
  }

  /** Drops a line that was cut short, so that more can be added. */
  reopen(): void {
    const text = readText(this.file) ?? "\n";
    const staging = `${this.file}.new`;
    removeTree(staging);
    if (!text.endsWith("\n")) placeFile(this.file, text.slice(0, text.lastIndexOf("\n") + 1), staging);
  }

  /** Where the run keeps the home's state as it found it and as it left it, if those differ. */
  stateFile(moment: "before" | "after"): string {
    return join(this.folder, `state-${moment}.json`);
  }

  finish(): void {
    removeTree(this.marker);
  }

  backUp(n: number, path: string): void {
    const name = this.backupName(n, path);
    copyFile(path, join(this.backupFolder, name));
    this.add({ event: "backup", n, path, name });
  }

  setAside(n: number, path: string, staging: string): void {
    const name = this.backupName(n, path);
    // First, so that nothing is ever in the backup without the journal saying where it came from.
    this.add({ event: "backup", n, path, name });
    moveAcross(path, join(this.backupFolder, name), staging);
  }

  private backupName(n: number, path: string): string {
    makeFolders(this.backupFolder, PRIVATE);
    let name = `${n}-${basename(path)}`;
    for (let copy = 2; exists(join(this.backupFolder, name)); copy++) name = `${n}.${copy}-${basename(path)}`;
    return name;
  }
}

/** The marker and staging names of one step, which a later run can work out from the journal. */
export function stagingNames(runToken: string, n: number): Pick<CleanupContext, "token" | "stagingFor"> {
  const token = `wopal-${runToken}-${n}`;
  return { token, stagingFor: (path) => join(dirname(path), token) };
}

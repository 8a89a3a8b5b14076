// What a sync makes of each file: this machine's version, merged with the remote's.

import { join } from "node:path";
import type { WopalError } from "../../common/errors.js";
import { findSecrets } from "../../common/secrets.js";
import { isText, listed } from "../../common/text.js";
import type { PutStep } from "../../generated/plan.js";
import { storeFile } from "../../git/partial-commit.js";
import {
  changesBetween,
  changesIn,
  checkedOutContent,
  FILE_MODE,
  isPlainFile,
  sameVersion,
  type TreeChange,
  type Version,
  versionsAt,
} from "../../git/trees.js";
import { ABSENT, fileEntry, readBytes, readEntry } from "../../host/files.js";
import { mergeMemory } from "../../memory/merge.js";
import { repositoryError, resetFile } from "../pull.js";
import { type MemoryRepository, uncommittedMemory } from "./repositories.js";

/** The commits of one sync: this machine's, the remote's, and the newest that both contain. */
export interface Sides extends MemoryRepository {
  head: string;
  tip: string;
  base: string;
  scratch: string;
}

export interface MergedFiles {
  /** From the remote's version to the merged one. */
  outgoing: TreeChange[];
  /** The uncommitted files that were merged, with the steps that take them back before the merge is checked out. */
  resets: Map<string, PutStep>;
  /** Links and nested repositories, which only a commit by hand shares. */
  leftOut: string[];
}

export function clashError(root: string, paths: string[]): WopalError {
  const cause = `both this machine and the remote changed ${listed(paths, 10)}, and only Markdown files in UTF-8 can be merged`;
  return repositoryError("SYNC_CONFLICT", root, cause, "Give your version another name, then sync again.");
}

export async function contentOf(root: string, path: string, version?: Version): Promise<Buffer | undefined> {
  return version && isPlainFile(version) ? checkedOutContent(root, path, version) : undefined;
}

async function mergedVersion(
  { root, scratch }: Sides,
  path: string,
  versions: Partial<Record<"base" | "ours" | "theirs", Version>>,
): Promise<Version | undefined> {
  const { base, ours, theirs } = versions;
  if (sameVersion(ours, base) || sameVersion(ours, theirs)) return theirs;
  if (sameVersion(theirs, base)) return ours;
  const all = [base, ours, theirs];
  const contents = await Promise.all(all.map((version) => contentOf(root, path, version)));
  const isMarkdown = /\.md$/i.test(path) && contents.every((content, n) => !all[n] || (content && isText(content)));
  if (!isMarkdown && ours && theirs) throw clashError(root, [path]);
  if (!isMarkdown) return ours ?? theirs;
  const text = mergeMemory(...contents.map((content) => content?.toString()));
  if (text === undefined) return undefined;
  return { mode: theirs?.mode ?? FILE_MODE, id: await storeFile(root, scratch, path, Buffer.from(text)) };
}

export async function mergeFiles(sides: Sides): Promise<MergedFiles> {
  const { root, scratch, head, tip, base } = sides;
  const [uncommitted, committed] = await Promise.all([uncommittedMemory(sides), changesBetween(root, base, head)]);
  const [inBase, inHead, inTip] = await Promise.all(
    [base, head, tip].map((commit) => versionsAt(root, commit, sides.folders)),
  );
  const merged: MergedFiles = { outgoing: [], resets: new Map(), leftOut: [] };
  const ours = new Map(committed.map(({ path, after }) => [path, after]));
  for (const path of uncommitted) {
    const [file, old] = [join(root, path), inHead?.get(path)];
    const { kind } = readEntry(file);
    if ((kind !== "file" && kind !== "absent") || (old && !isPlainFile(old))) {
      merged.leftOut.push(path);
      continue;
    }
    // One read serves both, so the step can only take back the bytes that were merged.
    const content = readBytes(file);
    ours.set(path, content && { mode: old?.mode ?? FILE_MODE, id: await storeFile(root, scratch, path, content) });
    merged.resets.set(path, await resetFile(root, path, content ? fileEntry(content) : ABSENT, old));
  }
  for (const [path, version] of ours) {
    const theirs = inTip?.get(path);
    const after = await mergedVersion(sides, path, { base: inBase?.get(path), ours: version, theirs });
    if (!sameVersion(after, theirs)) merged.outgoing.push({ path, before: theirs, after });
  }
  return merged;
}

/** Where a push would publish a secret that the remote does not have in that file: in the merge, or in an unpushed commit. */
export async function newSecrets(sides: Sides, { outgoing, resets }: MergedFiles): Promise<string[]> {
  const { root, head, tip } = sides;
  const [published, unpushed] = await Promise.all([
    versionsAt(root, tip, sides.folders),
    changesIn(root, `${tip}..${head}`, sides.folders.filter(Boolean)),
  ]);
  // Without its zero bytes, a token in a UTF-16 file is found too.
  const textOf = (content?: Buffer): string => content?.toString().replaceAll("\0", "") ?? "";
  const places = new Set<string>();
  const scan = async (path: string, content: Buffer | undefined, suffix = ""): Promise<void> => {
    const [text, known] = [textOf(content), textOf(await contentOf(root, path, published.get(path)))];
    const old = new Set(findSecrets(path, known).map(({ start, end }) => known.slice(start, end)));
    for (const { start, end } of findSecrets(path, text))
      if (!old.has(text.slice(start, end))) places.add(`${path}:${text.slice(0, start).split("\n").length}${suffix}`);
  };
  // A merge adds no text of its own, so the file on disk is scanned: its line numbers are the ones to edit.
  for (const { path } of outgoing.filter((change) => change.after && resets.has(change.path)))
    await scan(path, readBytes(join(root, path)));
  for (const { path, after } of unpushed)
    await scan(path, await contentOf(root, path, after), " in an unpushed commit");
  return [...places];
}

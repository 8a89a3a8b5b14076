import { closeSync, constants, lstatSync, opendirSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../common/errors.js";

/** Something below a folder. Its path starts at that folder and has forward slashes. */
export type WalkedEntry = { path: string } & (
  | { kind: "file"; size: number; executable: boolean }
  | { kind: "link"; target: string }
  | { kind: "unreadable"; reason: string }
);

/** Lists a stranger's folder as it goes, so that the caller can stop early. Links are not followed. */
export function* walkFolder(root: string, skipped: string[], prefix = ""): Generator<WalkedEntry> {
  const folder = opendirSync(join(root, prefix));
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) {
      const path = prefix + entry.name;
      if (!skipped.includes(path)) yield* walkEntry(root, skipped, path);
    }
  } finally {
    folder.closeSync();
  }
}

function* walkEntry(root: string, skipped: string[], path: string): Generator<WalkedEntry> {
  try {
    // Node has replaced the name's bad bytes, so the name may now be that of another file.
    if (path.includes("\ufffd")) throw new Error("its name is not UTF-8");
    const stats = lstatSync(join(root, path));
    if (stats.isDirectory()) yield* walkFolder(root, skipped, `${path}/`);
    else if (stats.isSymbolicLink()) yield { path, kind: "link", target: readlinkSync(join(root, path)) };
    else if (stats.isFile()) yield { path, kind: "file", size: stats.size, executable: (stats.mode & 0o100) !== 0 };
    else yield { path, kind: "unreadable", reason: "it is a pipe, a socket or a device" };
  } catch (error) {
    yield { path, kind: "unreadable", reason: messageOf(error) };
  }
}

/** Reads a walked file, without following a link or waiting on a pipe that has taken its place since. */
export function readWalkedFile(path: string): Buffer {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

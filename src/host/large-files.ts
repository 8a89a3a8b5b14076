import { createHash, type Hash } from "node:crypto";
import { closeSync, fsyncSync, openSync, readFileSync, readSync, statSync, writeFileSync } from "node:fs";
import { WopalError } from "../common/errors.js";

/** A larger file gets no diff, and is hashed and copied piece by piece instead of being loaded. */
export const LARGE_FILE_BYTES = 1_000_000;

const UTF8 = new TextDecoder();

/** Stands for the content of a large file, which stays on disk. */
export class LargeFile {
  private knownDigest?: string;

  constructor(
    readonly path: string,
    readonly length: number,
  ) {}

  /** Each piece holds until the next one is read. */
  *pieces(): Generator<Buffer> {
    const [descriptor, buffer] = [openSync(this.path, "r"), Buffer.allocUnsafe(LARGE_FILE_BYTES)];
    try {
      for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer))
        yield buffer.subarray(0, size);
    } finally {
      closeSync(descriptor);
    }
  }

  /** The SHA-256 of what the file held when this was first asked. */
  get digest(): string {
    this.knownDigest ??= hashed(createHash("sha256"), this);
    return this.knownDigest;
  }

  /** Loads the whole file, for the few that are parsed whatever their size. */
  toString(): string {
    return bytesOf(this).toString();
  }
}

export type Content = Buffer | LargeFile;

export function readContent(path: string, size = statSync(path).size): Content {
  return size > LARGE_FILE_BYTES ? new LargeFile(path, size) : readFileSync(path);
}

/** Loads a content that has to be parsed or compared whole. */
export function bytesOf(content: Content): Buffer {
  return content instanceof LargeFile ? readFileSync(content.path) : content;
}

/** A content as UTF-8 text, without its BOM. A missing file is empty. */
export function decoded(content: Content | undefined): string {
  return UTF8.decode(content && bytesOf(content));
}

/** All of a small file, and the first piece of a large one. */
export function startOf(content: Content): Buffer {
  const [first = Buffer.alloc(0)] = content instanceof LargeFile ? content.pieces() : [content];
  return first;
}

export function hashed(hash: Hash, content: Content): string {
  for (const piece of content instanceof LargeFile ? content.pieces() : [content]) hash.update(piece);
  return hash.digest("hex");
}

/** Like `writeFileSync`. It fails if a large file no longer holds what it held when its digest was taken. */
export function writeContent(
  path: string,
  content: Uint8Array | string | LargeFile,
  options: { flag?: string; mode?: number; flush?: boolean },
): void {
  if (!(content instanceof LargeFile)) return void writeFileSync(path, content, options);
  const [{ digest }, copied] = [content, createHash("sha256")];
  const descriptor = openSync(path, options.flag ?? "w", options.mode);
  try {
    for (const piece of content.pieces()) {
      writeFileSync(descriptor, piece);
      copied.update(piece);
    }
    if (options.flush) fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  if (copied.digest("hex") === digest) return;
  throw new WopalError("CHANGED_SINCE_PLAN", {
    cause: `${content.path} has changed since wopal read it, and was not copied`,
    next: "Run the command again for a new plan.",
  });
}

/** "512 bytes", "1.5 KB", "200 MB" */
export function byteSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} ${bytes === 1 ? "byte" : "bytes"}`;
  // What would round up to 1000 of one unit is 1 of the next.
  const power = Math.min(3, Math.floor(Math.log10(bytes / 0.99995) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${["KB", "MB", "GB"][power - 1]}`;
}

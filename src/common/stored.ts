import type { ValidateFunction } from "ajv";
import { messageOf, WopalError } from "./errors.js";

/** A JSON document that wopal writes and reads back later, such as the lock or the state. */
export interface StoredFormat<T> {
  code: string;
  version: number;
  validate: ValidateFunction<T>;
  /** What to do when the file is damaged. */
  wayOut: string;
}

/** Parses a stored document. A damaged one is an error: it is never read as empty. */
export function parseStored<T>(format: StoredFormat<T>, path: string, text: string): T {
  const refuse = (cause: string, next = format.wayOut): WopalError =>
    new WopalError(format.code, { place: path, cause, next });

  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    const marker = text.split("\n").findIndex((line) => /^(<{7}|={7}|>{7})/.test(line));
    if (marker >= 0) throw refuse(`line ${marker + 1} is a merge conflict marker`);
    if (text.trim() === "") throw refuse("the file is empty");
    throw refuse(`the file is cut short or is not plain JSON (${messageOf(error)})`);
  }
  const version = (document as { version?: unknown } | null)?.version;
  if (typeof version === "number" && version > format.version) {
    throw refuse(`a later wopal wrote it (format ${version}; this one reads ${format.version})`, "Upgrade wopal.");
  }
  if (format.validate(document)) return document;
  const [first] = format.validate.errors ?? [];
  throw refuse(`${first?.instancePath || "the document"} ${first?.message}`);
}

export function serializeStored(document: unknown): string {
  return `${JSON.stringify(document, null, 2)}\n`;
}

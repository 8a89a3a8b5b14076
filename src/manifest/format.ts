import { extname } from "node:path";
import { WopalError } from "../common/errors.js";

export type Format = "ts" | "yaml" | "json";

/** JavaScript is read and edited as TypeScript is. */
const FORMATS: Record<string, Format> = {
  ".ts": "ts",
  ".js": "ts",
  ".mjs": "ts",
  ".yaml": "yaml",
  ".yml": "yaml",
  ".json": "json",
};

export const MANIFEST_NAMES = Object.keys(FORMATS).map((extension) => `wopal.config${extension}`);

export function formatOf(path: string): Format {
  const format = FORMATS[extname(path).toLowerCase()];
  if (format) return format;
  throw new WopalError("MANIFEST_INVALID", {
    place: path,
    cause: "its name does not tell its format",
    next: `A manifest's name ends in one of: ${Object.keys(FORMATS).join(", ")}.`,
  });
}

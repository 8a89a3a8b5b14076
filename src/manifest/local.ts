// `wopal.local.*`: one person's additions, in a file that git ignores, merged over the manifest beside it.

import { appendFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { WopalError } from "../common/errors.js";
import { exists, readText } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import type { Manifest } from "./model.js";
import { MANIFEST_NAMES } from "./read/index.js";

const LOCAL_NAMES = MANIFEST_NAMES.map((name) => name.replace("config", "local"));

/** Matches the local manifest, its lock and {@link LOCAL_OVERLAYS}. */
const LOCAL_PATTERN = "wopal.local.*";
/** Where `--local` makes an overlay. */
export const LOCAL_OVERLAYS = "./wopal.local.layers";

export function localLockPathOf(manifest: string): string {
  return join(dirname(manifest), "wopal.local.lock");
}

/** The local file of a manifest, if it has one. */
export function findLocal(manifest: string): string | undefined {
  const folder = dirname(manifest);
  if (LOCAL_NAMES.includes(basename(manifest))) {
    throw new WopalError("MANIFEST_INVALID", {
      place: displayPath(manifest),
      cause: "it only adds to the manifest beside it",
      next: "Name that manifest, or its folder. This file is then read too.",
    });
  }
  const [name, ...others] = LOCAL_NAMES.filter((candidate) => exists(join(folder, candidate)));
  if (others.length === 0) return name && join(folder, name);
  throw new WopalError("MANIFEST_AMBIGUOUS", {
    place: displayPath(folder),
    cause: `it holds several local manifests: ${[name, ...others].join(", ")}`,
    next: "Keep one.",
  });
}

/** The file that `--local` edits. */
export function localToEdit(manifest: string): string {
  return findLocal(manifest) ?? join(dirname(manifest), "wopal.local.yaml");
}

/** What the entries of the map at a key path declare, and the key without which one only adds to the manifest's. */
export function declarationAt(keyPath: string[]): { noun: string; required: string } | undefined {
  const [section, , key] = keyPath;
  if (keyPath.length === 1 && section === "ontologies") return { noun: "ontology", required: "source" };
  if (section !== "spaces") return undefined;
  if (keyPath.length === 1) return { noun: "space", required: "path" };
  return keyPath.length === 3 && key === "repos" ? { noun: "repository", required: "url" } : undefined;
}

/** A notice for each entry of the local file that adds to a space, ontology or repository which nothing declares. */
export function ignoredLocalEntries({ local }: Manifest): { id: string; summary: string; next: string }[] {
  return (local?.ignored ?? []).map(({ keyPath, place }) => {
    const { noun, required } = declarationAt(keyPath.slice(0, -1)) ?? {};
    return {
      id: `local:${keyPath.join(".")}`,
      summary: `${place} is ignored: the manifest has no such ${noun}`,
      next: `Correct its name, remove it, or give it a \`${required}\` to declare it.`,
    };
  });
}

/** Has git ignore the local files in a folder. Gives the `.gitignore`, unless that did so already. */
export function ignoreLocalFiles(folder: string): string | undefined {
  const path = join(folder, ".gitignore");
  const text = readText(path) ?? "";
  if (text.split(/\r?\n/).includes(LOCAL_PATTERN)) return undefined;
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  appendFileSync(path, `${text === "" || text.endsWith("\n") ? "" : end}${LOCAL_PATTERN}${end}`);
  return path;
}

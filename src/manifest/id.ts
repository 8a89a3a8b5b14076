import { digestOf } from "../host/files.js";
import type { Manifest } from "./model.js";

/** A manifest's file, and the home to which it is applied. Both are known without loading it. */
export type ManifestPlace = Pick<Manifest, "path" | "home">;

/** Names a manifest's scheduled job, and the folder with its results. */
export function manifestId({ path, home }: ManifestPlace): string {
  return digestOf(`${path}\0${home}`).slice(0, 12);
}

import type { Entry, PutStep } from "../generated/plan.js";
import { fileEntry } from "../host/files.js";

export function put(path: string, before: Entry, after: Entry): PutStep {
  return { kind: "put", path, before, after };
}

export function putFile(path: string, before: Entry, content: Uint8Array | string, mode?: number): PutStep {
  return { ...put(path, before, fileEntry(content)), mode, payload: Buffer.from(content).toString("base64") };
}

import { WopalError } from "../common/errors.js";
import type { DeclaredSkill, Manifest } from "../manifest/model.js";
import { unknownRules } from "./scan/scan.js";

/** Refuses every `accept` entry of these skills that names no rule, each at its place in the manifest. */
export async function checkAccepted(manifest: Manifest, skills: DeclaredSkill[]): Promise<void> {
  const problems = skills
    .filter(({ accept }) => accept.length > 0)
    .map(({ accept, keyPath }) => unknownRules(accept, (index) => manifest.placeOf(...keyPath, "accept", `${index}`)));
  const all = (await Promise.all(problems)).flat();
  if (all.length > 0) throw new WopalError("UNKNOWN_SCAN_RULE", all);
}

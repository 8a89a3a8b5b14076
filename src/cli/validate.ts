import { plural, printable } from "../common/text.js";
import { fileLabel } from "../host/paths.js";
import { loadManifest } from "../manifest/load.js";
import { checkLocalFiles } from "../manifest/local-files.js";
import { declaredSkills } from "../manifest/skills.js";
import { checkAccepted } from "../skills/accept.js";
import { list } from "../ui/report.js";
import { paint } from "../ui/style.js";
import { command, reporting } from "./command.js";

export const validateCommand = command(
  "validate",
  "Check the manifest and the lock, offline.",
  "wopal validate",
).action(
  reporting(async (flags) => {
    const manifest = await loadManifest(flags);
    checkLocalFiles(manifest);
    await checkAccepted(manifest, declaredSkills(manifest));
    const { path, home, profile, ontologies, spaces } = manifest;
    const skipped = spaces.filter((space) => space.skipped).length;
    const counts = `${plural(ontologies.length, "ontology", "ontologies")}, ${plural(spaces.length, "space")}`;
    const brief = ({ name, skipped }: { name: string; skipped: boolean }): object => ({ name, skipped });
    return {
      data: { manifest: path, home, profile, ontologies: list(ontologies.map(brief)), spaces: list(spaces.map(brief)) },
      text: `${paint("green", "✓")} ${printable(fileLabel(path))} is valid: ${counts}${skipped > 0 ? ` (${skipped} skipped here)` : ""}.`,
    };
  }),
);

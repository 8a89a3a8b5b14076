import { WopalError } from "../common/errors.js";
import { loadManifest } from "../manifest/load.js";
import { chosenSpace } from "../manifest/select.js";
import type { ReferenceFlags } from "../reconcile/skills/reference.js";
import { blockingRules, type ScanResult, scanSkill } from "../skills/scan/scan.js";
import type { Report } from "../ui/report.js";
import { skillScanText } from "../ui/skill-scan.js";
import { whileWorking } from "../ui/terminal.js";
import { aboutSpace, command, repeated, reporting, type SpaceFlag } from "./command.js";
import { type ConsentFlags, converge, reconciling } from "./converge.js";
import { askingOrForced, takingReference } from "./skills-flags.js";

interface InstallFlags extends ConsentFlags, SpaceFlag, ReferenceFlags {
  accept?: string[];
}

function refused(scan: ScanResult, place: string): Report {
  const error = new WopalError("SKILL_BLOCKED", {
    place: `skill ${scan.name}`,
    cause: "it fails the scan, and nothing was changed",
    next: `If you have read it and trust it, add --accept ${blockingRules(scan).join(",")}.`,
  });
  return { data: { scan }, text: skillScanText(scan, place), error };
}

async function install(flags: InstallFlags, argument: string): Promise<Report> {
  const [{ readCandidate }, { completeInstall, reviseForInstall, waiversFor }] = await Promise.all([
    import("../reconcile/skills/candidate.js"),
    import("../reconcile/skills/install.js"),
  ]);
  const manifest = await loadManifest(flags);
  const space = chosenSpace(manifest, flags.space);
  const candidate = await whileWorking("Reading the skill", readCandidate(manifest.home, space, argument, flags));
  const accept = waiversFor(
    space,
    candidate,
    flags.accept?.flatMap((rules) => rules.split(",")),
  );
  const scan = await scanSkill(candidate.name, candidate.files, accept);
  if (scan.verdict === "blocked") return refused(scan, candidate.place);

  const installation = { space, candidate, accept, scan };
  const revision = await reviseForInstall(manifest, installation, flags);
  const operation = reconciling("skills install", revision.manifest, revision.request, (planned) =>
    completeInstall(planned, revision, installation),
  );
  return converge(operation, flags);
}

export const skillsInstallCommand = askingOrForced(
  takingReference(
    aboutSpace(
      command(
        "install <name|path|reference>",
        "Scan a skill and add it to a space: pinned in the manifest's lock, or as a copy in the space's overlay.",
        "wopal skills install pdf",
        "wopal skills install anthropics/skills@pdf --space work",
        "wopal skills install ./my-skill",
      ),
    ),
  ),
)
  .option("--accept <rule>", "waive a scan rule for this skill; repeated or comma-separated", repeated)
  .action(reporting(install));

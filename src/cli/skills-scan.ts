import { basename, relative } from "node:path";
import { WopalError } from "../common/errors.js";
import { displayPath, isWithin } from "../host/paths.js";
import type { Report } from "../ui/report.js";
import { command, type GlobalFlags, reporting } from "./command.js";

interface ScanFlags {
  space?: string;
  sarif?: boolean;
}

export const skillsScanCommand = command(
  "scan <name|path>",
  "Look for harmful content in a skill, offline and without running it. Exits with 2 on a blocking finding.",
  "wopal skills scan pdf",
  "wopal skills scan ./skills/pdf --sarif > pdf.sarif",
)
  .option("--space <name>", "the space to find the name in (default: the one that holds the working directory)")
  .option("--sarif", "print SARIF 2.1.0, for code scanning")
  .action(reporting<ScanFlags, [string]>(scan));

async function scan(flags: ScanFlags & GlobalFlags, nameOrPath: string): Promise<Report> {
  if (flags.sarif && flags.json) {
    throw new WopalError("USAGE", { cause: "--sarif cannot be used with --json", next: "Leave one of them out." });
  }
  const [{ readSkill }, { scanSkill }, { toSarif }, { skillScanText }] = await Promise.all([
    import("../skills/inbox.js"),
    import("../skills/scan/scan.js"),
    import("../skills/scan/sarif.js"),
    import("../ui/skill-scan.js"),
  ]);
  const folder = await locate(nameOrPath, flags);
  const result = await scanSkill(basename(folder), readSkill(folder));
  const fromHere = isWithin(process.cwd(), folder) ? relative(process.cwd(), folder) : folder;
  return {
    data: { path: folder, ...result },
    text: flags.sarif ? JSON.stringify(toSarif(result, fromHere), null, 2) : skillScanText(result, displayPath(folder)),
    exitCode: result.verdict === "blocked" ? 2 : 0,
  };
}

/** A path needs no home, so no manifest is looked for: one that came with a stranger's skill could be code. */
async function locate(nameOrPath: string, flags: ScanFlags & GlobalFlags): Promise<string> {
  const { isSkillPath, skillAt, skillNamed } = await import("../skills/scan/locate.js");
  if (isSkillPath(nameOrPath)) return skillAt(nameOrPath);
  const { findHome } = await import("../manifest/find.js");
  return skillNamed(nameOrPath, await findHome(flags), flags.space);
}

import { basename, relative } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { WopalError } from "../../common/errors.js";
import { didYouMean, listed, printable, shellWord } from "../../common/text.js";
import { readRegistry, selectSpace, spaceHolding } from "../../home/registry.js";
import { displayPath, isWithin } from "../../host/paths.js";
import { findHome } from "../../manifest/find.js";
import { declaredSkills, type Manifest, type Space, skillsReaching } from "../../manifest/model.js";
import { chosenSpace } from "../../manifest/select.js";
import { commitAdvice } from "../../operations/commit-advice.js";
import type { ReferenceFlags } from "../../operations/skills/reference.js";
import { LOCK_CHANGE } from "../../resources/ids.js";
import { blockingRules, type ScanResult, scanSkill } from "../../skills/scan/scan.js";
import { list, type Report } from "../../ui/report.js";
import { searchResultsText, skillScanText, skillsText } from "../../ui/skills.js";
import { whileWorking } from "../../ui/terminal.js";
import {
  command,
  commandGroup,
  type GlobalFlags,
  refuseSarifWithJson,
  repeated,
  reporting,
  type SpaceFlag,
  withLocalFlag,
  withSpaceFlag,
} from "../command.js";
import { type ConsentFlags, converge, reconciling, withConsentFlags } from "../converge.js";
import { loadAndRecover } from "../recovery.js";

/** Other skill tools say `--force` for `--yes`, so these commands take both. */
function withForceFlag(subject: Command): Command {
  return withConsentFlags(subject).addOption(
    new Option("--force", "the same as --yes; it never skips the scan").implies({ yes: true }),
  );
}

/** Adds `--ref` and `--path`, which mean the same as a declared skill's `ref` and `path`. */
function withReferenceFlags(subject: Command): Command {
  return subject
    .option("--ref <ref>", "a branch, tag or commit of the repository (default: its default branch)")
    .option("--path <folder>", "the skill's folder in the repository (default: found by name)");
}

interface FindFlags extends GlobalFlags {
  from?: string;
  ref?: string;
  limit?: number;
}

const DEFAULT_LIMIT = 20;

function parseLimit(value: string): number {
  if (!/^[1-9]\d{0,5}$/.test(value)) throw new InvalidArgumentError("Give a whole number from 1 up.");
  return Number(value);
}

async function find(query: string, flags: FindFlags): Promise<Report> {
  const { from, ref, limit = DEFAULT_LIMIT } = flags;
  const { findInDirectory, findInRepository } = await import("../../operations/skills/find.js");
  if (from !== undefined) {
    const found = await findInRepository(await findHome(flags), from, query, flags);
    return { data: list(found), text: searchResultsText(found, "description", ref) };
  }
  if (ref !== undefined)
    throw new WopalError("USAGE", { cause: "--ref needs --from", next: "Name the repository, or leave --ref out." });
  if (!query)
    throw new WopalError("USAGE", {
      cause: "there is nothing to search for",
      next: "Give a query, or list a repository with --from.",
    });
  const found = await findInDirectory(query, limit);
  return { data: list(found), text: searchResultsText(found, "installs") };
}

const skillsFindCommand = command(
  "find [query...]",
  "Search the public directory of skills, or one repository.",
  "wopal skills find pdf",
  "wopal skills find --from anthropics/skills",
)
  .option("--from <source>", "search this repository's names and descriptions instead")
  .option("--ref <ref>", "with --from: a branch, tag or commit")
  .option("--limit <n>", `the most results to show (default: ${DEFAULT_LIMIT}; with --from, all)`, parseLimit)
  .action(
    reporting<FindFlags, [string[]]>((flags, words) => whileWorking("Searching", find(words.join(" ").trim(), flags))),
  );

const skillsDownloadCommand = withReferenceFlags(
  withSpaceFlag(
    command(
      "download <reference>",
      "Put a skill in the space's INBOX, for review. Nothing there is loaded.",
      "wopal skills download anthropics/skills@pdf",
    ),
  ),
).action(
  reporting<SpaceFlag & ReferenceFlags, [string]>(async (flags, reference) => {
    const { downloadSkill } = await import("../../operations/skills/download.js");
    const home = await findHome(flags);
    const space = selectSpace(home, flags.space);
    const { origin, folder, scan, quarantined } = await whileWorking(
      "Downloading",
      downloadSkill(home, space.path, reference, flags),
    );
    const command = (verb: string): string =>
      printable(`wopal skills ${verb} ${shellWord(origin.name)} --space ${shellWord(space.name)}`);
    const next = scan.verdict === "passed" ? `Next: ${command("install")}` : `To discard it: ${command("remove")}`;
    const renamed =
      quarantined.length > 0
        ? [printable(`Renamed until it is installed, so that no engine loads it: ${listed(quarantined)}`)]
        : [];
    return {
      data: { ...origin, space: space.name, path: folder, scan },
      text: [skillScanText(scan, displayPath(folder)), ...renamed, next].join("\n"),
    };
  }),
);

interface ScanFlags {
  space?: string;
  sarif?: boolean;
}

const skillsScanCommand = command(
  "scan <name|path>",
  "Look for harmful content in a skill, offline and without running it. Exits with 2 on a blocking finding.",
  "wopal skills scan pdf",
  "wopal skills scan ./skills/pdf --sarif > pdf.sarif",
)
  .option("--space <name>", "the space to find the name in (default: the one that holds the working directory)")
  .option("--sarif", "print SARIF 2.1.0, for code scanning")
  .action(reporting<ScanFlags, [string]>(scan));

async function scan(flags: ScanFlags & GlobalFlags, nameOrPath: string): Promise<Report> {
  refuseSarifWithJson(flags);
  const [{ readSkill }, { toSarif }] = await Promise.all([
    import("../../skills/inbox.js"),
    import("../../skills/scan/sarif.js"),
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
  const { isSkillPath, skillAt, skillNamed } = await import("../../skills/scan/locate.js");
  if (isSkillPath(nameOrPath)) return skillAt(nameOrPath);
  return skillNamed(nameOrPath, await findHome(flags), flags.space);
}

interface InstallFlags extends ConsentFlags, SpaceFlag, ReferenceFlags {
  accept?: string[];
}

function blockedReport(scan: ScanResult, place: string): Report {
  const error = new WopalError("SKILL_BLOCKED", {
    place: `skill ${scan.name}`,
    cause: "it fails the scan, and nothing was changed",
    next: `If you have read it and trust it, add --accept ${blockingRules(scan).join(",")}.`,
  });
  return { data: { scan }, text: skillScanText(scan, place), error };
}

async function install(flags: InstallFlags, argument: string): Promise<Report> {
  const { completeInstall, prepareInstall, reviseForInstall } = await import("../../operations/skills/install.js");
  const manifest = await loadAndRecover(flags);
  const space = chosenSpace(manifest, flags.space);
  const installation = await whileWorking("Reading the skill", prepareInstall(manifest, space, argument, flags));
  if (installation.scan.verdict === "blocked") return blockedReport(installation.scan, installation.candidate.place);

  const revision = await reviseForInstall(manifest, installation, flags);
  const operation = reconciling("skills install", revision.manifest, revision.request, {
    revise: completeInstall(revision, installation),
  });
  return converge(operation, flags);
}

const skillsInstallCommand = withForceFlag(
  withReferenceFlags(
    withSpaceFlag(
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

const skillsListCommand = withSpaceFlag(
  command(
    "list",
    "List a space's skills, with the layer of each and what it shadows. Outside a space, list the base's.",
    "wopal skills list --space work",
  ),
).action(
  reporting<SpaceFlag>(async (flags) => {
    const { baseSkills, spaceSkills } = await import("../../operations/skills/list.js");
    const home = await findHome(flags);
    const space = flags.space ?? spaceHolding(readRegistry(home), process.cwd());
    const skills = space === undefined ? baseSkills(home) : await spaceSkills(home, selectSpace(home, space));
    return { data: { space, ...list(skills) }, text: skillsText(skills, space) };
  }),
);

/** The lock's keys of the skills to update. */
function chosenSkills(manifest: Manifest, space: Space | undefined, name: string | undefined): string[] {
  const skills = space ? skillsReaching(manifest, space) : declaredSkills(manifest);
  const chosen = skills.filter((skill) => name === undefined || skill.name === name);
  if (name === undefined || chosen.length > 0) return chosen.map(({ lockKey }) => lockKey);
  throw new WopalError("SKILL_NOT_FOUND", {
    place: manifest.path,
    cause: `it declares no skill "${name}"${space ? ` for space ${space.name}` : ""}`,
    next: didYouMean(name, [...new Set(skills.map((skill) => skill.name))]),
  });
}

const skillsUpdateCommand = withForceFlag(
  command(
    "update [name]",
    "Move the pins of external skills and of `use` to the newest, scan them and show the diff.",
    "wopal skills update",
    "wopal skills update pdf --space work",
  ),
)
  .option("--space <name>", "only the skills of this space and of its type (default: all)")
  .action(
    reporting<ConsentFlags & SpaceFlag, [string | undefined]>(async (flags, name) => {
      const manifest = await loadAndRecover(flags);
      const space = flags.space === undefined ? undefined : chosenSpace(manifest, flags.space);
      const request = { scope: { spaces: space && [space.name] }, updateSkills: chosenSkills(manifest, space, name) };
      let advice: string | undefined;
      const operation = reconciling("skills update", manifest, request, {
        check: async (plan) => {
          if (plan.changes.some(({ id }) => id === LOCK_CHANGE))
            advice = await commitAdvice([manifest.lockPath], "Update skills");
        },
      });
      return converge({ ...operation, next: () => advice, previews: true }, { ...flags, diff: true });
    }),
  );

const skillsRemoveCommand = withForceFlag(
  withSpaceFlag(
    command(
      "remove <name>",
      "Take a skill out of a space's entries and overlay, or else out of its INBOX.",
      "wopal skills remove pdf",
    ),
  ),
).action(
  reporting<ConsentFlags & SpaceFlag, [string]>(async (flags, name) => {
    const { planDiscard, reviseForRemoval } = await import("../../operations/skills/remove.js");
    const manifest = await loadAndRecover(flags);
    const space = chosenSpace(manifest, flags.space);
    const revision = await reviseForRemoval(manifest, space, name, flags);
    if (revision) return converge(reconciling("skills remove", revision.manifest, revision.request), flags);
    return converge(
      { command: "skills remove", home: manifest.home, plan: async () => planDiscard(manifest, space, name) },
      flags,
    );
  }),
);

export const skillsCommands = commandGroup(
  "skills",
  "Find, scan and install skills from others.",
  "wopal skills scan ./pdf",
  [
    skillsFindCommand,
    skillsDownloadCommand,
    skillsScanCommand,
    withLocalFlag(skillsInstallCommand),
    skillsListCommand,
    skillsUpdateCommand,
    withLocalFlag(skillsRemoveCommand),
  ],
);

import { listed, printable, shellWord } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import { selectSpace } from "../host/registry.js";
import { findHome } from "../manifest/find.js";
import type { ReferenceFlags } from "../reconcile/skills/reference.js";
import { checkContained } from "../skills/contents.js";
import { scanSkill } from "../skills/scan/scan.js";
import { skillScanText } from "../ui/skill-scan.js";
import { whileWorking } from "../ui/terminal.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { takingReference } from "./skills-flags.js";

export const skillsDownloadCommand = takingReference(
  aboutSpace(
    command(
      "download <reference>",
      "Put a skill in the space's INBOX, for review. Nothing there is loaded.",
      "wopal skills download anthropics/skills@pdf",
    ),
  ),
).action(
  reporting<SpaceFlag & ReferenceFlags, [string]>(async (flags, reference) => {
    const [{ fetchSkill, sourceAnywhere }, { heldPath, putInInbox }] = await Promise.all([
      import("../reconcile/skills/reference.js"),
      import("../skills/inbox.js"),
    ]);
    const home = await findHome(flags);
    const space = selectSpace(home, flags.space);
    const { name, repository, ref, path, files } = await whileWorking(
      "Downloading",
      fetchSkill(home, reference, flags),
    );
    const { source, commit } = repository;
    const origin = { name, source: sourceAnywhere(source), sourceUrl: source.url, skillPath: path || ".", ref, commit };
    const scan = await scanSkill(name, files);
    checkContained(`skill ${name}`, files, scan);
    const folder = await putInInbox(space.path, origin, files);
    const command = (verb: string): string =>
      printable(`wopal skills ${verb} ${shellWord(name)} --space ${shellWord(space.name)}`);
    const next = scan.verdict === "passed" ? `Next: ${command("install")}` : `To discard it: ${command("remove")}`;
    const held = files.filter((file) => heldPath(file.path) !== file.path).map((file) => heldPath(file.path));
    const renamed =
      held.length > 0 ? [printable(`Renamed until it is installed, so that no engine loads it: ${listed(held)}`)] : [];
    return {
      data: { ...origin, space: space.name, path: folder, scan },
      text: [skillScanText(scan, displayPath(folder)), ...renamed, next].join("\n"),
    };
  }),
);

import { WopalError } from "../../common/errors.js";
import { readRegistry, selectSpace } from "../../home/registry.js";
import { mayExist } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { findHome } from "../../manifest/find.js";
import { loadManifest } from "../../manifest/load.js";
import { chosenSpace, declaredSpace } from "../../manifest/select.js";
import type { SpaceChoices } from "../../operations/declare/space.js";
import { ontologyStatuses } from "../../operations/status.js";
import { targetStatus } from "../../operations/targets.js";
import { makePlan } from "../../planner/plan.js";
import { ontologyStatusText } from "../../ui/ontology.js";
import { list } from "../../ui/report.js";
import { spaceScanText } from "../../ui/space-scan.js";
import { table } from "../../ui/table.js";
import { targetsText } from "../../ui/targets.js";
import { whileWorking } from "../../ui/terminal.js";
import { command, commandGroup, reporting, type SpaceFlag, withLocalFlag, withSpaceFlag } from "../command.js";
import { type ConsentFlags, converge, declareAndApply, reconciling, withConsentFlags } from "../converge.js";
import { loadAndRecover, recoverHome } from "../recovery.js";
import { startAdvice } from "./apply.js";
import { spaceCaptureCommand, spaceContributeCommand } from "./contribute.js";
import { spaceResetCommand, spaceResolveCommand } from "./resolve.js";

const spaceInitCommand = withConsentFlags(
  command(
    "init [name]",
    "Declare a space in the manifest, and make it. With no name, it is the repository that you are in.",
    "wopal space init",
    "wopal space init work --type coding",
    "wopal space init blog --path ~/writing/blog --ontology team",
  )
    .option("--path <folder>", "its folder (default: ~/spaces/<name>); a git repository there becomes the space")
    .option("--type <type>", "its type (default: common)")
    .option("--ontology <name>", "its ontology (default: the only one; with none, the starter)"),
).action(
  reporting<ConsentFlags & SpaceChoices, [string | undefined]>(async (flags, given) => {
    const { chooseFolder } = await import("../../operations/declare/folder.js");
    const { declareSpace } = await import("../../operations/declare/space.js");
    const folder = await chooseFolder(given, flags.path);
    return declareAndApply(
      {
        command: "space init",
        declare: (draft) => declareSpace(draft, given, flags, folder),
        request: (manifest, name) => ({ scope: { spaces: [chosenSpace(manifest, name).name] } }),
        next: () => startAdvice,
      },
      { ...flags, untrusted: folder.untrusted },
    );
  }),
);

const spaceRemoveCommand = withConsentFlags(
  command("remove <space>", "Take a space out of the manifest, and prune it.", "wopal space remove blog"),
).action(
  reporting<ConsentFlags & { local?: boolean }, [string]>(async (flags, name) => {
    const { reviseManifest } = await import("../../manifest/revise.js");
    const before = await loadAndRecover(flags);
    declaredSpace(before, name);
    if (flags.local && !before.local?.declares("spaces", name)) {
      const next = "Leave out --local to remove it for everyone.";
      throw new WopalError("USAGE", {
        place: before.placeOf("spaces", name),
        cause: "this space is declared in the shared manifest",
        next,
      });
    }
    const edit = { keyPath: ["spaces", name], value: undefined };
    const { manifest, manifestEdit } = await reviseManifest(before.path, `removes space ${name}`, [edit], flags);
    return converge(
      reconciling("space remove", manifest, { scope: { spaces: [] }, removed: name, manifestEdit }),
      flags,
    );
  }),
);

const spaceListCommand = command(
  "list",
  "List the spaces that are registered in the home.",
  "wopal space list --json",
).action(
  reporting(async (flags) => {
    const spaces = [...readRegistry(await findHome(flags)).spaces].map(([name, entry]) => {
      const { path, ontology, type, branch, createdAt } = entry;
      return {
        name,
        displayName: entry.name ?? name,
        path,
        ontology,
        type,
        branch,
        createdAt,
        exists: path !== undefined && mayExist(path),
      };
    });
    const rows = spaces.map(({ name, ontology = "", type = "", path = "", exists: isThere }) => [
      name,
      ontology,
      type,
      `${displayPath(path)}${isThere ? "" : " (gone)"}`,
    ]);
    const text =
      rows.length > 0
        ? table(rows, ["space", "ontology", "type", "path"])
        : "No space yet. `wopal init` and `wopal apply` make one.";
    return { data: list(spaces), text };
  }),
);

const spaceStatusCommand = withSpaceFlag(
  command(
    "status",
    "Draw the layers from the source to one space, and show what each of its targets gets.",
    "wopal space status --space work",
  ),
)
  .option("--offline", "do not ask the source for updates")
  .action(
    reporting<SpaceFlag & { offline?: boolean }>(async (flags) => {
      const manifest = await loadManifest(flags);
      const { name, path, type, ontology } = chosenSpace(manifest, flags.space);
      const planned = await whileWorking("Looking", makePlan(manifest, { scope: { spaces: [name] } }));
      const statuses = await whileWorking(
        "Asking the source",
        ontologyStatuses(planned, [ontology], { space: name, offline: flags.offline }),
      );
      const targets = await targetStatus(planned.sections.find((section) => section.space)?.space);
      const text = [...statuses.map(ontologyStatusText), ...(targets.targets.length > 0 ? [targetsText(targets)] : [])];
      return { data: { name, path, type, ontology: statuses[0], ...targets }, text: text.join("\n\n") };
    }),
  );

const spaceUpdateCommand = withConsentFlags(
  withSpaceFlag(
    command(
      "update",
      "Apply the manifest to one space. The pins stay where they are.",
      "wopal space update --space work",
    ),
  ),
).action(
  reporting<ConsentFlags & SpaceFlag>(async (flags) => {
    const manifest = await loadAndRecover(flags);
    const request = { scope: { spaces: [chosenSpace(manifest, flags.space).name] }, updateHeldBack: true };
    return converge({ ...reconciling("space update", manifest, request), previews: true }, flags);
  }),
);

interface ScanFlags extends ConsentFlags, SpaceFlag {
  write?: boolean;
}

const spaceScanCommand = withConsentFlags(
  withSpaceFlag(command("scan", "List a space's repositories and modules.", "wopal space scan --space work --write")),
)

  .option("--write", "add them to the MANAGED table of STRUCTURE.md")
  .action(
    reporting<ScanFlags>(async (flags) => {
      const home = await findHome(flags);
      if (flags.write) await recoverHome(home, flags);
      const { name, path } = selectSpace(home, flags.space);
      const scan = await (await import("../../structure/scan.js")).scanSpace(name, path);
      if (!flags.write) return { data: scan, text: spaceScanText(scan) };

      const { planScanRows } = await import("../../operations/scan-rows.js");
      const report = await converge(
        { command: "space scan --write", home, plan: async () => planScanRows(home, scan) },
        flags,
      );
      return { ...report, data: { ...scan, ...(report.data as object) } };
    }),
  );

export const spaceCommands = commandGroup("space", "Work with one space.", "wopal space list", [
  withLocalFlag(spaceInitCommand),
  withLocalFlag(spaceRemoveCommand),
  spaceListCommand,
  spaceStatusCommand,
  spaceUpdateCommand,
  spaceResolveCommand,
  spaceResetCommand,
  spaceContributeCommand,
  withLocalFlag(spaceCaptureCommand),
  spaceScanCommand,
]);

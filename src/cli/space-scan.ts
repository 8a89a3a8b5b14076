import { selectSpace } from "../host/registry.js";
import { findHome } from "../manifest/find.js";
import { spaceScanText } from "../ui/space-scan.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";
import { asking, type ConsentFlags, converge } from "./converge.js";

interface ScanFlags extends ConsentFlags, SpaceFlag {
  write?: boolean;
}

export const spaceScanCommand = asking(
  aboutSpace(command("scan", "List a space's repositories and modules.", "wopal space scan --space work --write")),
)

  .option("--write", "add them to the MANAGED table of STRUCTURE.md")
  .action(
    reporting<ScanFlags>(async (flags) => {
      const home = await findHome(flags);
      const { name, path } = selectSpace(home, flags.space);
      const scan = await (await import("../structure/scan.js")).scanSpace(name, path);
      if (!flags.write) return { data: scan, text: spaceScanText(scan) };

      const { planScanRows } = await import("../reconcile/scan-plan.js");
      const report = await converge(
        { command: "space scan --write", home, plan: async () => planScanRows(home, scan) },
        flags,
      );
      return { ...report, data: { ...scan, ...(report.data as object) } };
    }),
  );

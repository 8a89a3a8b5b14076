import { selectSpace } from "../host/registry.js";
import { findHome } from "../manifest/find.js";
import { scanText } from "../ui/scan.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags, converge } from "./converge.js";

interface ScanFlags extends ConsentFlags {
  space?: string;
  write?: boolean;
}

export const spaceScanCommand = asking(
  command("scan", "List a space's repositories and modules.", "wopal space scan --space work --write"),
)
  .option("--space <name>", "the space (default: the one that holds the working directory)")
  .option("--write", "add them to the MANAGED table of STRUCTURE.md")
  .action(
    reporting<ScanFlags>(async (flags) => {
      const home = await findHome(flags);
      const { name, path } = selectSpace(home, flags.space);
      const scan = await (await import("../structure/scan.js")).scanSpace(name, path);
      if (!flags.write) return { data: scan, text: scanText(scan) };

      const { planScanRows } = await import("../reconcile/scan-plan.js");
      const report = await converge(
        { command: "space scan --write", home, plan: async () => planScanRows(home, scan) },
        flags,
      );
      return { ...report, data: { ...scan, ...(report.data as object) } };
    }),
  );

import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { plural } from "../common/text.js";
import { fileDiff } from "../core/diff.js";
import { change, type Finding } from "../core/plan.js";
import { putFile } from "../core/steps/files.js";
import type { Plan } from "../generated/plan.js";
import { STRUCTURE_FILE } from "../home/layout.js";
import { fileEntry, readBytes } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { assemble } from "../planner/plan.js";
import { spaceGroup } from "../planner/sections.js";
import { addRows, listedPaths } from "../structure/edit.js";
import { rowsOf, type SpaceScan } from "../structure/scan.js";

function missingRows(scan: SpaceScan): Finding[] {
  const path = realPath(join(scan.space.path, STRUCTURE_FILE));
  const content = readBytes(path);
  if (!content || !isUtf8(content)) {
    const [cause, next] = content
      ? ["it is not UTF-8 text", "Save it as UTF-8."]
      : ["there is no such file", "Run `wopal apply` first."];
    throw new WopalError("STRUCTURE_INVALID", { place: path, cause, next });
  }
  const text = content.toString();
  let wanted: string;
  try {
    wanted = addRows(text, rowsOf(scan));
  } catch (error) {
    throw error instanceof WopalError
      ? new WopalError(
          error.code,
          error.problems.map((problem) => ({ ...problem, place: path })),
        )
      : error;
  }
  if (wanted === text) return [];
  return [
    change({
      key: STRUCTURE_FILE,
      target: "STRUCTURE.md",
      action: "update",
      summary: `lists ${plural(listedPaths(wanted).length - listedPaths(text).length, "more path")}`,
      diffs: [fileDiff(STRUCTURE_FILE, content, Buffer.from(wanted))],
      steps: [putFile(path, fileEntry(content), wanted)],
    }),
  ];
}

/** The plan of `space scan --write`, which needs no manifest. */
export function planScanRows(home: string, scan: SpaceScan): Plan {
  return assemble({ home, scope: {} }, [{ group: spaceGroup(scan.space), findings: missingRows(scan) }]).plan;
}

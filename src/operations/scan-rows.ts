import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { plural } from "../common/text.js";
import { assemble, desire, type PlanItem } from "../core/plan.js";
import { runResources } from "../core/resource.js";
import type { Plan } from "../generated/plan.js";
import { homeLayout, STRUCTURE_FILE } from "../home/layout.js";
import { readBytes } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { spaceGroup } from "../planner/sections.js";
import { spaceScope } from "../resources/space/scope.js";
import { addRows, listedPaths } from "../structure/edit.js";
import { rowsOf, type SpaceScan } from "../structure/scan.js";

function missingRows(scan: SpaceScan): PlanItem[] {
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
  const summary = `lists ${plural(listedPaths(wanted).length - listedPaths(text).length, "more path")}`;
  return [
    desire("the scan", { path: STRUCTURE_FILE, policy: "block", text: wanted }, { target: "STRUCTURE.md", summary }),
  ];
}

/** The plan of `space scan --write`, which needs no manifest. */
export async function planScanRows(home: string, scan: SpaceScan): Promise<Plan> {
  const files = spaceScope({ ...scan.space, runtime: realPath(homeLayout.runtime(home, scan.space.name)) });
  const items = await runResources([() => missingRows(scan)], { files });
  return assemble({ home, scope: {} }, [{ group: spaceGroup(scan.space), items }]).plan;
}

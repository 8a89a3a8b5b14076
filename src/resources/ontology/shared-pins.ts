import { hasCode } from "../../common/errors.js";
import { shellWord, shortId } from "../../common/text.js";
import { blocked, notice, type PlanItem } from "../../core/plan.js";
import type { OntologyPin } from "../../generated/lock.js";
import { readState } from "../../home/state.js";
import { exists, unlessUnreadable } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { isUpdating } from "../../layers/context.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import { lockPathOf, readLock } from "../../manifest/lock.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { groupIds } from "../ids.js";

/** A manifest whose lock cannot be read is applied by nobody, and so moves nothing. */
function lockedPin(manifest: string, ontology: string): OntologyPin | undefined {
  try {
    return unlessUnreadable(() => (exists(manifest) ? readLock(lockPathOf(manifest)).ontologies[ontology] : undefined));
  } catch (error) {
    if (hasCode(error, "LOCK_INVALID")) return undefined;
    throw error;
  }
}

/**
 * The manifests of one home share an ontology's clone. A plan that would take a branch away from the commit that another
 * of them pins is blocked, or each apply would reverse the other's. Only an update may go ahead, with a notice.
 */
export function pinDispute(planned: PlannedOntology): PlanItem | undefined {
  const { manifest, ontology, layers } = planned;
  const moves = [...layers].flatMap(([type, { branch, pin, formerBaseline }]) =>
    pin && formerBaseline?.pin && pin !== formerBaseline.pin ? [{ type, branch, pin, from: formerBaseline.pin }] : [],
  );
  if (moves.length === 0) return undefined;

  const update = `wopal ontology update ${shellWord(ontology.name)}`;
  for (const [other, { holdings }] of Object.entries(readState(manifest.home).manifests)) {
    if (other === manifest.path || !holdings[groupIds.ontology(ontology.name)]) continue;
    const theirs = lockedPin(other, ontology.name);
    const move = moves.find(({ type, from }) => from === (type === COMMON_TYPE ? theirs?.commit : theirs?.types[type]));
    if (!move) continue;
    const summary = `${displayPath(other)} shares this clone, and pins ${move.branch} at ${shortId(move.from)}, not ${shortId(move.pin)}`;
    if (isUpdating(planned))
      return notice(
        "pins",
        `${summary}; it is blocked until it is updated too`,
        `${update} --config ${shellWord(other)}`,
      );
    const next = `Give both manifests the same \`ref\` or \`version\`, if any, and run \`${update}\` with each. To keep both pins, use another home.`;
    return blocked("pins", summary, next);
  }
  return undefined;
}

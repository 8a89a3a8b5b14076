import { groupBy, listed, plural, printable, shortId } from "../common/text.js";
import { COMMON_TYPE } from "../manifest/model.js";
import type { Finding } from "../operations/publishing/findings.js";
import type { Release } from "../operations/publishing/release.js";
import type { Validation } from "../operations/publishing/validate.js";
import { paint } from "./style.js";

function findingLine({ file, line, severity, rule, message, branch, types, accepted }: Finding): string {
  const label = accepted ? paint("dim", "accepted") : paint(severity === "error" ? "red" : "yellow", severity);
  const isPlain = types.includes(COMMON_TYPE) || branch === `type/${types.join()}`;
  const where = isPlain ? "" : paint("dim", printable(`  (in type ${listed(types, 10)})`));
  return `  ${printable(file)}:${line}  ${label} ${paint("bold", rule)}: ${printable(message)}${where}`;
}

export function validationText({ types, workingTreeAs, errors, warnings, findings }: Validation): string {
  const branches = groupBy(findings, ({ branch }) => branch).flatMap((group) => [
    paint("bold", printable(group[0].branch)),
    ...group.map(findingLine),
    "",
  ]);
  const others = types.filter((type) => type !== COMMON_TYPE);
  const checked = others.length > 0 ? `main and ${plural(others.length, "type")} (${listed(others, 10)})` : "main";
  const verdict = errors > 0 ? paint("red", "Invalid") : paint("green", "Valid");
  return [
    ...branches,
    ...(workingTreeAs ? [printable(`The files on disk were checked as ${workingTreeAs}.`)] : []),
    `${verdict}: ${plural(errors, "error")} and ${plural(warnings, "warning")} in ${printable(checked)}.`,
  ].join("\n");
}

export function releaseText({ tag, commit, types, push, notices }: Release): string {
  const recorded = Object.entries(types).map(([type, id]) => `  type/${type} at ${shortId(id)}`);
  const lines = [`Tagged ${tag} at ${shortId(commit)}${recorded.length > 0 ? ", with" : "."}`, ...recorded, ...notices];
  return [...lines, `Nothing is pushed. Publish it:  ${push}`].map(printable).join("\n");
}

import { groupBy, listed, plural } from "../common/text.js";
import type { RunOutcome } from "../core/execute.js";
import type { Change, Group, Plan } from "../generated/plan.js";
import { displayPath } from "../host/paths.js";
import { foldRows, foldSpaces, type Section, withoutName } from "./fold.js";
import { hangingIndent, paragraphs, safeLine, screenWidth, widthOf } from "./layout.js";
import { type Row, rowLayout, rowLines } from "./rows.js";
import { paint, paintAs } from "./style.js";

/** What a target gets only in part becomes one line, after what it goes without. */
function withPartialLossesFolded(details: string[]): string[] {
  const partial = details.filter((line) => line.startsWith("only part of "));
  if (partial.length < 2) return details;
  const kinds = new Set(partial.flatMap((line) => /^only part of (?:\d+ )?(\w+)/.exec(line)?.[1] ?? []));
  const folded = `${partial.length} partial losses (${[...kinds].join(", ")}): \`wopal plan --diff\` lists them`;
  const others = details.filter((line) => !partial.includes(line));
  return others.toSpliced(others.findLastIndex((line) => line.startsWith("without ")) + 1, 0, folded);
}

function changeRow(change: Change, full: boolean): Row {
  const { action, target, capabilities, diffs, next } = change;
  const details = change.details && !full ? withPartialLossesFolded(change.details) : change.details;
  const summary = change.refresh ? `refreshed after your edits: ${change.summary}` : change.summary;
  const showsDiffs = full || (action === "update" && !capabilities?.length);
  return { mark: action, target, summary, capabilities, details, diffs: showsDiffs ? diffs : undefined, next };
}

/** A section for each group. A change or notice whose group the plan does not list is shown all the same. */
export function sectionsOf(plan: Plan, full: boolean): Section[] {
  const sections = new Map<string, Section>(plan.groups.map((group) => [group.id, { groups: [group], rows: [] }]));
  const add = (id: string, row: Row): void => {
    if (!sections.has(id)) sections.set(id, { groups: [{ id, kind: "home", name: id, detail: "" }], rows: [] });
    sections.get(id)?.rows.push(row);
  };
  for (const change of plan.changes) add(change.group, changeRow(change, full));
  for (const { group, summary, next, diffs } of plan.notices)
    add(group, { mark: "notice", target: "", summary, next, diffs });
  return [...sections.values()];
}

/** A group that the plan does not list has no detail, and goes by its id. */
export function groupTitle({ kind, name, detail }: Group): string {
  if (kind === "space" || kind === "ontology") return `${kind} ${safeLine(name)}`;
  return detail ? kind : safeLine(name);
}

function titled(heading: string, detail: string, width: number): string[] {
  const [bold, dim] = [paint("bold", heading), detail && paint("dim", safeLine(detail))];
  const line = `${bold}  ${dim}`.trimEnd();
  return widthOf(line) <= width ? [line] : [...hangingIndent("", bold, width), ...hangingIndent("  ", dim, width)];
}

function headingLines({ groups, continued }: Section, width: number): string[] {
  const [first] = groups;
  // The plan's first lines give the paths of these two.
  if (first.kind === "manifest" || first.kind === "home") return titled(groupTitle(first), "", width);
  if (groups.length === 1) return titled(`${groupTitle(first)}${continued ? ", also" : ""}`, first.detail, width);
  const place = (group: Group): string => withoutName(group.detail, group);
  const [usual = groups] = groupBy(groups, place).sort((a, b) => b.length - a.length);
  const usualPlace = usual.length > 1 ? place(usual[0]) : "";
  const names = groups.map((group) => (place(group) === usualPlace ? group.name : `${group.name} (${group.detail})`));
  return [
    ...titled(`${plural(groups.length, "space")}, each`, usualPlace, width),
    ...hangingIndent("  ", safeLine(names.join(", ")), width),
  ];
}

/** The ontologies and spaces that have no section. */
function unchangedLines(sections: Section[], width: number): string[] {
  const groups = sections.flatMap(({ groups, rows }) => (rows.length === 0 || groups[0].skipped ? groups : []));
  const skipped = groups.filter(({ skipped }) => skipped).map(groupTitle);
  const unchanged = groups.filter(({ skipped, kind }) => !skipped && (kind === "space" || kind === "ontology"));
  return [
    unchanged.length > 0 && `Unchanged: ${listed(unchanged.map(groupTitle), 4)}.`,
    skipped.length > 0 && `Skipped here by \`when\`: ${skipped.join(", ")}.`,
  ].flatMap((line) => (line ? hangingIndent("", paint("dim", line), width) : []));
}

function totals({ changes, notices, undoes }: Plan, idle = "everything matches the manifest"): string {
  const noticed = notices.length > 0 ? ` ${plural(notices.length, "notice")}.` : "";
  const why = undoes ? `nothing of run ${undoes} is left to undo` : idle;
  if (changes.length === 0) return `${paint("green", "Nothing to do:")} ${why}.${noticed}`;
  const counted = (action: Change["action"], words: string): string => {
    const count = changes.filter((change) => change.action === action).length;
    return count > 0 ? paintAs(action, `${count} ${words}`) : `0 ${words}`;
  };
  const counts = [counted("create", "to create"), counted("update", "to update"), counted("remove", "to remove")];
  if (changes.some(({ action }) => action === "blocked")) counts.push(counted("blocked", "blocked"));
  return `${paint("bold", "Plan:")} ${counts.join(", ")}.${noticed}`;
}

export interface PlanTextOptions {
  /** Name every capability, and show every diff whole. */
  diff?: boolean;
  /** Why an empty plan is empty. */
  idle?: string;
  width?: number;
}

/** The lines of a plan, which Ink and plain text both show. */
export function planParts(
  plan: Plan,
  { diff = false, idle, width = screenWidth() }: PlanTextOptions,
): { places: string[]; sections: string[][]; totals: string[] } {
  const all = sectionsOf(plan, diff);
  const busy = all.filter(({ rows }) => rows.length > 0);
  const sections = (diff ? busy : foldSpaces(busy)).map((section) => ({ ...section, rows: foldRows(section.rows) }));
  const rows = sections.flatMap((section) => section.rows);
  const layout = rowLayout(rows, width, diff);
  return {
    places: [
      ...(plan.manifest ? hangingIndent(paint("dim", "Manifest  "), safeLine(displayPath(plan.manifest)), width) : []),
      ...hangingIndent(paint("dim", "Home      "), safeLine(displayPath(plan.home)), width),
    ],
    sections: sections.map((section) => [
      ...headingLines(section, width),
      ...section.rows.flatMap((row) => rowLines(row, layout)),
    ]),
    totals: [...unchangedLines(all, width), ...hangingIndent("", totals(plan, idle), width)],
  };
}

/** A plan as plain text. */
export function planText(plan: Plan, options: PlanTextOptions = {}): string {
  const { places, sections, totals } = planParts(plan, options);
  return paragraphs([places, ...sections, totals]);
}

/** A plan in JSON, with each change's result once it has been applied. Steps are internal, and left out. */
export function planData({ manifest, home, groups, changes, notices }: Plan, outcome?: RunOutcome): object {
  const results = new Map(outcome?.changes.map((result) => [result.id, result]));
  const count = (action: Change["action"]): number => changes.filter((change) => change.action === action).length;
  return {
    manifest,
    home,
    changes: changes.map(({ steps: _steps, dependsOn: _dependsOn, ...change }) => {
      const { status, reason, next = change.next } = results.get(change.id) ?? {};
      return { ...change, status, reason, next };
    }),
    notices,
    skipped: groups.filter(({ skipped }) => skipped).map(({ id }) => id),
    counts: { create: count("create"), update: count("update"), remove: count("remove"), blocked: count("blocked") },
    applied: outcome?.run !== undefined,
    run: outcome?.run,
    backup: outcome?.backup,
  };
}

import { groupBy, plural } from "../common/text.js";
import type { Group } from "../generated/plan.js";
import type { Row } from "./rows.js";

/** A heading and its rows. With several groups, the rows hold for each of them. */
export interface Section {
  groups: [Group, ...Group[]];
  rows: Row[];
  /** The group's other rows are in an earlier, shared section. */
  continued?: boolean;
}

const FEWEST_FOLDED_SPACES = 3;
const MOST_CAPABILITIES_REPEATED = 20;

function isNeverFolded({ mark }: Row): boolean {
  return mark === "blocked" || mark === "remove";
}

function isPlain(row: Row): boolean {
  const extras = row.next || row.capabilities?.length || row.details?.length || row.diffs?.length;
  return row.target !== "" && !extras && !isNeverFolded(row);
}

/** Merges rows with the same summary into one, which names every target. */
export function foldRows(rows: Row[]): Row[] {
  return groupBy(rows, (row) => (isPlain(row) ? `${row.mark} ${row.summary}` : row)).map((same) => {
    const [first] = same;
    if (same.length === 1) return first;
    const targets = same.map(({ target }) => target);
    const noun = targets.every((target) => target.endsWith("/")) ? "folder" : "item";
    return { mark: first.mark, target: plural(same.length, noun), summary: `${first.summary}: ${targets.join(", ")}` };
  });
}

/** A text with `<name>` wherever the group's name stands as a whole word. */
export function withoutName(text: string, { name }: Group): string {
  return text.replace(/[\w.\u0080-\uffff-]+/g, (word) => (word === name ? "<name>" : word));
}

function withoutGroupName(row: Row, group: Group): Row {
  const general = (text: string): string => withoutName(text, group);
  return {
    ...row,
    target: general(row.target),
    summary: general(row.summary),
    details: row.details?.map(general),
    diffs: row.diffs?.map(({ path, patch }) => ({ path: general(path), patch: general(patch) })),
    next: row.next && general(row.next),
  };
}

interface Split {
  section: Section;
  shared: Row[];
  own: Row[];
}

/** Splits each space's rows into those that several spaces have, and the rest. */
function split(sections: Section[]): Split[] {
  const counts = new Map<string, number>();
  const keyed = sections.map((section) => {
    const [group] = section.groups;
    const rows = section.rows.map((row) => {
      const general = withoutGroupName(row, group);
      return { row, general, key: group.kind === "space" && !isNeverFolded(row) ? JSON.stringify(general) : "" };
    });
    for (const { key } of rows) if (key) counts.set(key, (counts.get(key) ?? 0) + 1);
    return { section, rows };
  });
  const isShared = ({ key }: { key: string }): boolean => (counts.get(key) ?? 0) >= FEWEST_FOLDED_SPACES;
  return keyed.map(({ section, rows }) => ({
    section,
    shared: rows.filter(isShared).map(({ general }) => general),
    own: rows.filter((row) => !isShared(row)).map(({ row }) => row),
  }));
}

/** An update brings the same capabilities to each layer. A long list is given once, but what runs code is named each time. */
function withoutRepeatedLists(sections: Section[]): Section[] {
  const listedFor = new Map<string, string>();
  const shortened = (row: Row, group: Group): Row => {
    const { capabilities = [], details = [] } = row;
    const code = capabilities.filter(({ runsCode }) => runsCode);
    const others = capabilities.length - code.length;
    if (others <= MOST_CAPABILITIES_REPEATED) return row;
    const key = JSON.stringify(capabilities);
    const earlier = listedFor.get(key);
    if (earlier === undefined) {
      listedFor.set(key, group.kind === "space" ? `space ${group.name}` : row.target);
      return row;
    }
    const reference = `${code.length > 0 ? `and the ${others} other` : `the ${others}`} changes listed above for ${earlier}`;
    return { ...row, capabilities: code, details: [reference, ...details] };
  };
  return sections.map((section) => ({
    ...section,
    rows: section.rows.map((row) => shortened(row, section.groups[0])),
  }));
}

/**
 * Spaces with the same changes share one section. What only one of them has, and every removal and
 * blocked change, follows under that space's own heading.
 */
export function foldSpaces(sections: Section[]): Section[] {
  const clusters = groupBy(split(sections), (part) => (part.shared.length > 0 ? JSON.stringify(part.shared) : part));
  const folded = clusters.flatMap((cluster): Section[] => {
    if (cluster.length < FEWEST_FOLDED_SPACES) return cluster.map(({ section }) => section);
    const [first, ...others] = cluster;
    return [
      { groups: [first.section.groups[0], ...others.flatMap(({ section }) => section.groups)], rows: first.shared },
      ...cluster
        .filter(({ own }) => own.length > 0)
        .map(({ section, own }) => ({ groups: section.groups, rows: own, continued: true })),
    ];
  });
  return withoutRepeatedLists(folded);
}

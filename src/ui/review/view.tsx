import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { perObject } from "../../common/memo.js";
import { plural } from "../../common/text.js";
import { safeLine, truncated, widthOf } from "../layout.js";
import { paint, symbol } from "../style.js";
import { panes, type Review, type Size, treeTopOf, visibleNodes, windowOf } from "./state.js";
import { isBlocked, isNewCode, parentsOf, type TreeNode } from "./tree.js";

interface ViewProps {
  review: Review;
  size: Size;
}

/** A folded node is flagged for what it hides. */
function flagOf(node: TreeNode, isOpen: boolean): string {
  const hides = (test: (one: TreeNode) => unknown, { children } = node): boolean =>
    !isOpen && children.some((child) => test(child) || hides(test, child));
  if (isBlocked(node) || hides(isBlocked)) return paint("magenta", "  blocked");
  return node.runsCode || hides(({ runsCode }) => runsCode) ? paint("yellow", "  runs code") : "";
}

/** Keeps the end of a path, which tells it from its neighbours. */
function endOf(path: string, room: number): string {
  const reversed = (part: string): string => [...part].reverse().join("");
  return widthOf(path) <= room ? path : reversed(truncated(reversed(path), room));
}

/** A name with folders loses its start, and keeps the noun before it: `agent …/references/mail`. */
function fittedLabel({ label, diff, row }: TreeNode, room: number): string {
  const text = safeLine(label);
  if (diff?.path === label) return endOf(text, room);
  const noun = text.slice(0, text.indexOf(" ") + 1);
  const left = room - widthOf(noun);
  return !row && text.includes("/") && left >= 8 ? noun + endOf(text.slice(noun.length), left) : truncated(text, room);
}

function treeLine(node: TreeNode, { unfolded, selected, focus }: Review, width: number): string {
  const isOpen = unfolded.has(node);
  const arrow = node.children.length === 0 ? " " : isOpen ? "▾" : "▸";
  const cursor = node === selected ? paint("cyan", "›") : " ";
  const lead = `${cursor}${"  ".repeat(parentsOf(node).length)}${arrow} ${node.mark ? `${symbol(node.mark)} ` : node.diff ? "  " : ""}`;
  const flag = flagOf(node, isOpen);
  const room = width - widthOf(lead + flag) - 1;
  const label = fittedLabel(node, room);
  const left = room - widthOf(label) - 2;
  const note = node.note && left >= 8 ? paint("dim", `  ${truncated(safeLine(node.note), left)}`) : "";
  const style = node === selected && focus === "tree" ? "inverse" : node === selected || !node.parent ? "bold" : [];
  return lead + paint(style, label) + flag + note;
}

/** One row for each line. The lines fit already, and Ink cuts what a tiny window cannot hold. */
function Lines({ lines }: { lines: string[] }): ReactElement[] {
  return lines.map((line, row) => (
    <Text key={row} wrap="truncate">
      {line || " "}
    </Text>
  ));
}

function Tree({ review, size }: ViewProps): ReactElement {
  const [{ columns, rows }, top] = [panes(review, size).tree, treeTopOf(review, size)];
  const nodes = visibleNodes(review).slice(top, top + rows);
  return (
    <Box flexDirection="column" flexShrink={0} width={columns} height={rows}>
      <Lines lines={nodes.map((node) => treeLine(node, review, columns))} />
    </Box>
  );
}

function Page({ review, size }: ViewProps): ReactElement {
  const { selected, help, position, found, focus } = review;
  const [{ page, isWide }, window] = [panes(review, size), windowOf(review, size)];
  const rows = window.rows(help ?? position);
  const [first, last] = [(rows[0]?.line ?? 0) + 1, (rows.at(-1)?.line ?? 0) + 1];
  const extent = first > 1 || last < window.page.length ? ` ${first}-${last} of ${window.page.length}` : "";
  const path = help ? "Keys" : [...parentsOf(selected), selected].map(({ label }) => label).join(" › ");
  const title = endOf(safeLine(path), page.columns - extent.length - 4);
  const rule = "─".repeat(Math.max(0, page.columns - widthOf(title) - extent.length - 3));
  const heading = `${paint("dim", "─")} ${paint(focus === "diff" || help ? "inverse" : "bold", title)} ${paint("dim", rule + extent)}`;
  const lines = rows.map(({ line, text }) => (line === found && !help ? paint("cyan", "›") : " ") + text);
  const border = { borderStyle: "single", borderTop: false, borderRight: false, borderBottom: false } as const;
  return (
    <Box flexDirection="column" flexGrow={1} height={page.rows + 1} {...(isWide && { ...border, paddingLeft: 1 })}>
      <Lines lines={[heading, ...lines]} />
    </Box>
  );
}

const totalsOf = perObject((nodes: TreeNode[]): string => {
  const changes = nodes.filter(({ row }) => row && row.mark !== "notice" && row.mark !== "blocked").length;
  const [code, blocked] = [nodes.filter(isNewCode).length, nodes.filter(isBlocked).length];
  return [
    paint("bold", `Review ${plural(changes, "change")}`),
    ...(code > 0 ? [paint("yellow", `${plural(code, "runs", "run")} code`)] : []),
    ...(blocked > 0 ? [paint("magenta", `${blocked} blocked`)] : []),
  ].join("   ");
});

/** As many of the keys as fit. */
function lastLine({ typing, message, help, focus }: Review, columns: number): string {
  if (typing !== undefined) return `/${safeLine(typing)}${paint("inverse", " ")}`;
  if (message) return paint("yellow", safeLine(message));
  if (help) return paint("dim", "↑↓ scroll   any other key closes the help");
  const moves = focus === "tree" ? ["Tab diff", "↑↓ move", "←→ fold"] : ["Tab tree", "↑↓ scroll", "Space page"];
  const keys = ["q back", "? help", "/ search", "c code", "b blocked", ...moves];
  const fitting = keys.filter((_, index) => keys.slice(0, index + 1).join("  ").length <= columns);
  return fitting
    .map((hint) => hint.replace(/^(\S+)(.*)/, (_, key, word) => paint("cyan", key) + paint("dim", word)))
    .join("  ");
}

export function ReviewView({ review, size }: ViewProps): ReactElement {
  return (
    <Box flexDirection="column" width={size.columns}>
      <Text wrap="truncate">{totalsOf(review.nodes)}</Text>
      <Box flexDirection={panes(review, size).isWide ? "row" : "column"}>
        <Tree review={review} size={size} />
        <Page review={review} size={size} />
      </Box>
      <Text wrap={review.typing === undefined ? "truncate" : "truncate-start"}>{lastLine(review, size.columns)}</Text>
    </Box>
  );
}

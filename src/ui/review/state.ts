// What the review screen shows, and what each key does to that. All of this is pure.

import { perObject } from "../../common/memo.js";
import { HELP } from "./help.js";
import { PageWindow, type Position, pageOf, TOP, textOf } from "./page.js";
import { isBlocked, isNewCode, parentsOf, type TreeNode } from "./tree.js";

export interface Size {
  columns: number;
  rows: number;
}

export interface Review {
  nodes: TreeNode[];
  unfolded: Set<TreeNode>;
  selected: TreeNode;
  /** The first row of the tree that is on the screen. */
  treeTop: number;
  position: Position;
  focus: "tree" | "diff";
  /** Where the help is scrolled to, while it is open. */
  help?: Position;
  /** The search as typed so far, until Enter. */
  typing?: string;
  query?: string;
  /** The line of the page that the search found. */
  found?: number;
  /** Shown until the next key. */
  message?: string;
  /** `cancel` also answers the question with No. */
  exit?: "back" | "cancel";
}

const SIDE_BY_SIDE_COLUMNS = 100;
const MOST_GROUPS_UNFOLDED = 6;

/** The sizes of the tree and the page. The screen also has a title, a line of keys, and the page's heading. */
export function panes({ focus, help }: Review, { columns, rows }: Size): { tree: Size; page: Size; isWide: boolean } {
  const body = Math.max(2, rows - 2);
  if (columns >= SIDE_BY_SIDE_COLUMNS && !help) {
    const tree = { columns: Math.min(52, Math.floor(columns * 0.4)), rows: body };
    return { tree, page: { columns: columns - tree.columns - 2, rows: body - 1 }, isWide: true };
  }
  const tree = { columns, rows: focus === "diff" || help ? 0 : Math.floor(body / 2) };
  return { tree, page: { columns, rows: body - tree.rows - 1 }, isWide: false };
}

export function windowOf(review: Review, size: Size): PageWindow {
  const { columns, rows } = panes(review, size).page;
  // The first column marks the line that the search found.
  return new PageWindow(review.help ? HELP : pageOf(review.selected), columns - 1, rows);
}

const lastVisible = new WeakMap<Set<TreeNode>, TreeNode[]>();

export function visibleNodes({ nodes, unfolded }: Review): TreeNode[] {
  const shown = (node: TreeNode): TreeNode[] => [node, ...(unfolded.has(node) ? node.children.flatMap(shown) : [])];
  const visible = lastVisible.get(unfolded) ?? groupsOf(nodes).flatMap(shown);
  lastVisible.set(unfolded, visible);
  return visible;
}

const groupsOf = perObject((nodes: TreeNode[]) => nodes.filter(({ parent }) => !parent));

/** The first row of the tree. It follows a step by one row; after a jump off the screen, the selected node is in the middle. */
export function treeTopOf(review: Review, size: Size): number {
  const [visible, { rows }] = [visibleNodes(review), panes(review, size).tree];
  const index = visible.indexOf(review.selected);
  const isFar = index < review.treeTop - 1 || index > review.treeTop + rows;
  const wanted = isFar ? index - Math.floor(rows / 2) : review.treeTop;
  return Math.max(0, index - Math.max(1, rows) + 1, Math.min(wanted, index, visible.length - rows));
}

/** Starts with each new capability in sight. Of many groups, the spaces that bring nothing new are folded. */
export function startReview(nodes: TreeNode[]): Review {
  const groups = groupsOf(nodes);
  const hasNews = ({ diff, isRepeat, children }: TreeNode): boolean => (diff ? !isRepeat : children.some(hasNews));
  const open = groups.filter(
    (group, index) =>
      groups.length <= MOST_GROUPS_UNFOLDED || index === 0 || hasNews(group) || group.children.some(isBlocked),
  );
  const changes = open.flatMap(({ children }) => children).filter(hasNews);
  const selected = nodes[0] as TreeNode;
  return { nodes, unfolded: new Set([...open, ...changes]), selected, treeTop: 0, position: TOP, focus: "tree" };
}

function select(review: Review, node = review.selected): Review {
  if (node === review.selected) return review;
  const closed = parentsOf(node).filter((parent) => !review.unfolded.has(parent));
  const unfolded = closed.length > 0 ? new Set([...review.unfolded, ...closed]) : review.unfolded;
  return { ...review, unfolded, selected: node, position: TOP, found: undefined };
}

/** The next node that passes the test, round the end of the tree and back to the selected one. */
function nextNode({ nodes, selected }: Review, step: number, test: (node: TreeNode) => boolean): TreeNode | undefined {
  const start = nodes.indexOf(selected);
  for (let count = 1; count <= nodes.length; count++) {
    const node = nodes.at((start + count * step) % nodes.length);
    if (node && test(node)) return node;
  }
  return undefined;
}

function jump(review: Review, step: number, test: (node: TreeNode) => boolean, what: string): Review {
  const node = nextNode(review, step, test);
  if (!node) return { ...review, message: `Nothing in this plan ${what}.` };
  const all = review.nodes.filter(test);
  return { ...select(review, node), message: `${all.indexOf(node) + 1} of ${all.length}: this ${what}.` };
}

/** Goes to the next name, summary or line of a diff that has the query, in any case. */
function search(review: Review, step: number, size: Size): Review {
  const query = review.query?.toLowerCase();
  if (!query) return { ...review, message: "Press / to search." };
  const has = (text = ""): boolean => text.toLowerCase().includes(query);
  const linesIn = (node: TreeNode): number[] => {
    const lines = node.diff && has(node.diff.patch) ? pageOf(node) : [];
    const found = lines.flatMap((line, index) => (typeof line === "string" && has(textOf(line)) ? index : []));
    return step > 0 ? found : found.reverse();
  };
  const isNamed = ({ label, note, row }: TreeNode): boolean =>
    [label, note, row?.next, ...(row?.details ?? [])].some(has);
  const at = (moved: Review, found?: number): Review => ({
    ...moved,
    found,
    position: found === undefined ? TOP : windowOf(moved, size).showing(found, query),
  });
  const here = linesIn(review.selected).find((line) => (line - (review.found ?? -1)) * step > 0);
  if (here !== undefined) return at(review, here);
  const node = nextNode(
    review,
    step,
    (one) => (isNamed(one) && (!one.isRepeat || !!one.row)) || (!one.isRepeat && linesIn(one).length > 0),
  );
  return node ? at(select(review, node), linesIn(node)[0]) : { ...review, message: `Not found: ${review.query}` };
}

function typed(review: Review, typing: string, key: string, size: Size): Review {
  if (key === "escape") return { ...review, typing: undefined };
  if (key === "enter") return search({ ...review, typing: undefined, query: typing || review.query }, 1, size);
  if (key === "backspace") return { ...review, typing: [...typing].slice(0, -1).join("") };
  return [...key].length === 1 ? { ...review, typing: typing + key } : review;
}

function folded(review: Review, isFolded: boolean): Review {
  const unfolded = new Set(review.unfolded);
  if (isFolded) unfolded.delete(review.selected);
  else unfolded.add(review.selected);
  return { ...review, unfolded };
}

/** The rows that a key moves by, in a pane of this height. */
function distance(key: string, height: number): number | undefined {
  const [page, all] = [Math.max(1, height - 1), Number.POSITIVE_INFINITY];
  const distances = {
    down: 1,
    j: 1,
    up: -1,
    k: -1,
    pagedown: page,
    pageup: -page,
    end: all,
    G: all,
    home: -all,
    g: -all,
  };
  return new Map(Object.entries(distances)).get(key);
}

function scrolled(window: PageWindow, from: Position, key: string): Position | undefined {
  const rows = distance(key === " " ? "pagedown" : key, window.height);
  if (rows === undefined) return undefined;
  if (!Number.isFinite(rows)) return rows > 0 ? window.end : TOP;
  return window.scrolled(window.scrolled(from, 0), rows);
}

function inTree(review: Review, key: string, size: Size): Review {
  const { selected } = review;
  const [isLeaf, isOpen] = [selected.children.length === 0, review.unfolded.has(selected)];
  const rows = distance(key, panes(review, size).tree.rows);
  if (rows !== undefined) {
    const visible = visibleNodes(review);
    return select(review, visible[Math.max(0, Math.min(visible.length - 1, visible.indexOf(selected) + rows))]);
  }
  if (key === "left" || key === "h") return isOpen && !isLeaf ? folded(review, true) : select(review, selected.parent);
  if (key !== "right" && key !== "l" && key !== "enter") return review;
  if (isLeaf) return { ...review, focus: "diff" };
  return isOpen && key !== "enter" ? select(review, selected.children[0]) : folded(review, isOpen);
}

function handle(review: Review, key: string, size: Size): Review {
  if (key === "cancel") return { ...review, exit: "cancel" };
  if (review.typing !== undefined) return typed(review, review.typing, key, size);
  const window = windowOf(review, size);
  if (review.help) return { ...review, help: scrolled(window, review.help, key) };
  const position = review.focus === "diff" || key === " " ? scrolled(window, review.position, key) : undefined;
  if (position) return { ...review, position };
  const step = key === key.toLowerCase() ? 1 : -1;
  switch (key.toLowerCase()) {
    case "q":
      return { ...review, exit: "back" };
    case "escape":
      return review.focus === "diff" ? { ...review, focus: "tree" } : { ...review, exit: "back" };
    case "tab":
      return { ...review, focus: review.focus === "tree" ? "diff" : "tree" };
    case "?":
      return { ...review, help: TOP };
    case "/":
      return { ...review, typing: "" };
    case "n":
      return search(review, step, size);
    case "c":
      return jump(review, step, isNewCode, "runs code");
    case "b":
      return jump(review, step, isBlocked, "is blocked");
    case "+":
      return { ...review, unfolded: new Set(review.nodes.filter(({ children }) => children.length > 0)) };
    case "-":
      return { ...select(review, parentsOf(review.selected)[0]), unfolded: new Set() };
  }
  if (review.focus === "tree") return inTree(review, key, size);
  return key === "left" || key === "h" ? { ...review, focus: "tree" } : review;
}

/** `key` is one character, or a name such as `pagedown`. */
export function press(review: Review, key: string, size: Size): Review {
  if (review.exit && key !== "cancel") return review;
  const next = handle({ ...review, message: undefined }, key, size);
  return panes(next, size).tree.rows > 0 ? { ...next, treeTop: treeTopOf(next, size) } : next;
}

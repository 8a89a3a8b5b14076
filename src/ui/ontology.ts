import { listed, plural, shellWord, shortId } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import type { InstalledOntology } from "../operations/ontologies.js";
import type { LayerStatus, OntologyStatus } from "../operations/status.js";
import { capabilityPhrases } from "./capabilities.js";
import { hangingIndent, safeLine, screenWidth } from "./layout.js";
import { paint } from "./style.js";

interface Node {
  title: string;
  facts: [label: string, text: string][];
  children: Node[];
}

const MOST_COMMITS_SHOWN = 5;
const MOST_FILES_SHOWN = 8;

function treeLines(nodes: Node[], indent = ""): string[] {
  return nodes.flatMap(({ title, facts, children }, index) => {
    const isLast = index === nodes.length - 1;
    const inner = indent + (isLast ? "   " : "│  ");
    const rail = paint("dim", inner + (children.length > 0 ? "│  " : "   "));
    const factLines = facts.flatMap(([label, text]) =>
      hangingIndent(paint("dim", label.padEnd(13)), text, screenWidth() - inner.length - 3).map((line) => rail + line),
    );
    return [paint("dim", indent + (isLast ? "└─ " : "├─ ")) + title, ...factLines, ...treeLines(children, inner)];
  });
}

function stateText({ state, changes }: LayerStatus): string {
  if (state === "in-sync") return paint("green", "in sync");
  if (state === "blocked") return paint("red", "blocked: wopal plan says why");
  return paint("yellow", `${state === "due" ? `${plural(changes, "change")} due` : "not made yet"}: wopal apply`);
}

function factsOf({ waiting, withdrawn, ownCommits, ownFiles, uncommitted, shadows }: LayerStatus): Node["facts"] {
  const files = (label: string, paths: string[]): Node["facts"] =>
    paths.length > 0 ? [[label, safeLine(listed(paths, MOST_FILES_SHOWN))]] : [];
  const commits = ownCommits
    .slice(0, MOST_COMMITS_SHOWN)
    .map(({ commit, subject }) => `${shortId(commit)} ${safeLine(subject)}`);
  if (ownCommits.length > commits.length) commits.push(`and ${ownCommits.length - commits.length} more`);
  const incoming = waiting && [
    `${plural(waiting.commits, "commit")}, to ${shortId(waiting.commit)}`,
    ...capabilityPhrases(waiting.capabilities, false),
  ];
  return [
    ...(incoming ? [["upstream", incoming.join("   ")] as [string, string]] : []),
    ...(withdrawn ? [["upstream", "the source no longer has this branch"] as [string, string]] : []),
    ...commits.map((line, index): [string, string] => [index === 0 ? "own commits" : "", line]),
    ...files("own files", ownFiles),
    ...files("uncommitted", uncommitted),
    ...files("shadows main", shadows),
  ];
}

function nodesUnder(parent: string | undefined, layers: LayerStatus[]): Node[] {
  return layers
    .filter((layer) => layer.parent === parent)
    .map((layer) => ({
      title: [paint("bold", safeLine(layer.branch)), layer.pin && `pinned at ${shortId(layer.pin)}`, stateText(layer)]
        .filter(Boolean)
        .join("  "),
      facts: factsOf(layer),
      children: layer.space === undefined ? nodesUnder(layer.branch, layers) : [],
    }));
}

function heading(name: string, details: (string | undefined)[]): string {
  return `${paint("bold", `ontology ${safeLine(name)}`)}  ${paint("dim", safeLine(details.filter(Boolean).join("  ")))}`;
}

function upstreamSummary({ name, upstream, upstreamError = "", layers, notices = [] }: OntologyStatus): string[] {
  if (upstream === "unchecked") return [];
  if (upstream === "unreachable")
    return [paint("yellow", `Could not ask the source for updates: ${safeLine(upstreamError)}`)];
  if (!layers.some(({ waiting }) => waiting))
    return layers.some(({ withdrawn }) => withdrawn) || notices.length > 0 ? [] : ["The source has no updates."];
  return [`To take the source's updates: ${paint("cyan", safeLine(`wopal ontology update ${shellWord(name)}`))}`];
}

export function ontologyStatusText(status: OntologyStatus): string {
  const { name, source, follows, mode, layers } = status;
  return [
    heading(name, [source, follows]),
    // The public ontology's agents look for these exact words.
    `Mode: ${mode}`,
    ...treeLines(nodesUnder(undefined, layers)),
    ...(status.notices ?? []).map(({ summary, next }) => paint("yellow", safeLine(`${summary}. ${next}`))),
    ...upstreamSummary(status),
  ].join("\n");
}

export function installedText({ name, path, source, fork, pin, types, otherTypes, spaces }: InstalledOntology): string {
  const leaf = (title: string): Node => ({ title, facts: [], children: [] });
  const typeNodes = types.map((type) => ({
    ...leaf(safeLine(`type/${type}`)),
    children: spaces.filter((space) => space.type === type).map((space) => leaf(safeLine(`space ${space.name}`))),
  }));
  const onMain = spaces
    .filter(({ type }) => type === undefined || !types.includes(type))
    .map((space) => leaf(safeLine(`space ${space.name}`)));
  const main: Node = {
    title: `main${pin ? `  pinned at ${shortId(pin)}` : ""}`,
    facts: [
      ["clone", safeLine(displayPath(path))],
      ...(otherTypes.length > 0 ? [["unused types", safeLine(otherTypes.join(", "))] as [string, string]] : []),
    ],
    children: [...typeNodes, ...onMain],
  };
  return [heading(name, [source, fork && `fork ${fork}`]), ...treeLines([main])].join("\n");
}

import { listed, plural, shellWord, shortId } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import type { InstalledOntology } from "../operations/ontologies.js";
import type { LayerStatus, OntologyStatus } from "../operations/status.js";
import { capabilityPhrases } from "./capabilities.js";
import { hanging, screenWidth, shown } from "./layout.js";
import { paint } from "./style.js";

interface Node {
  title: string;
  facts: [label: string, text: string][];
  children: Node[];
}

const MOST_COMMITS_SHOWN = 5;
const MOST_FILES_SHOWN = 8;

function drawn(nodes: Node[], indent = ""): string[] {
  return nodes.flatMap(({ title, facts, children }, index) => {
    const isLast = index === nodes.length - 1;
    const inner = indent + (isLast ? "   " : "│  ");
    const rail = paint("dim", inner + (children.length > 0 ? "│  " : "   "));
    const factLines = facts.flatMap(([label, text]) =>
      hanging(paint("dim", label.padEnd(13)), text, screenWidth() - inner.length - 3).map((line) => rail + line),
    );
    return [paint("dim", indent + (isLast ? "└─ " : "├─ ")) + title, ...factLines, ...drawn(children, inner)];
  });
}

const STATES: Record<LayerStatus["state"], string> = {
  "in-sync": paint("green", "in sync"),
  due: paint("yellow", "update due: wopal apply"),
  missing: paint("yellow", "not made yet: wopal apply"),
  blocked: paint("red", "blocked: wopal plan says why"),
};

function factsOf({ waiting, withdrawn, ownCommits, ownFiles, uncommitted, shadows }: LayerStatus): Node["facts"] {
  const files = (label: string, paths: string[]): Node["facts"] =>
    paths.length > 0 ? [[label, shown(listed(paths, MOST_FILES_SHOWN))]] : [];
  const commits = ownCommits
    .slice(0, MOST_COMMITS_SHOWN)
    .map(({ commit, subject }) => `${shortId(commit)} ${shown(subject)}`);
  if (ownCommits.length > commits.length) commits.push(`and ${ownCommits.length - commits.length} more`);
  const arrival = waiting && [
    `${plural(waiting.commits, "commit")}, to ${shortId(waiting.commit)}`,
    ...capabilityPhrases(waiting.capabilities, false),
  ];
  return [
    ...(arrival ? [["upstream", arrival.join("   ")] as [string, string]] : []),
    ...(withdrawn ? [["upstream", "the source no longer has this branch"] as [string, string]] : []),
    ...commits.map((line, index): [string, string] => [index === 0 ? "own commits" : "", line]),
    ...files("own files", ownFiles),
    ...files("uncommitted", uncommitted),
    ...files("shadows main", shadows),
  ];
}

function nodesUnder(parent: string | undefined, links: LayerStatus[]): Node[] {
  return links
    .filter((link) => link.parent === parent)
    .map((link) => ({
      title: [paint("bold", shown(link.branch)), link.pin && `pinned at ${shortId(link.pin)}`, STATES[link.state]]
        .filter(Boolean)
        .join("  "),
      facts: factsOf(link),
      children: link.space === undefined ? nodesUnder(link.branch, links) : [],
    }));
}

function heading(name: string, details: (string | undefined)[]): string {
  return `${paint("bold", `ontology ${shown(name)}`)}  ${paint("dim", shown(details.filter(Boolean).join("  ")))}`;
}

function upstreamVerdict({ name, upstream, upstreamError = "", layers }: OntologyStatus): string[] {
  if (upstream === "unchecked") return [];
  if (upstream === "unreachable")
    return [paint("yellow", `Could not tell what is waiting upstream: ${shown(upstreamError)}`)];
  if (!layers.some(({ waiting }) => waiting))
    return layers.some(({ withdrawn }) => withdrawn) ? [] : ["Nothing is waiting upstream."];
  return [`To take what is waiting upstream: ${paint("cyan", shown(`wopal ontology update ${shellWord(name)}`))}`];
}

export function chainText(chain: OntologyStatus): string {
  const { name, source, follows, layers } = chain;
  return [heading(name, [source, follows]), ...drawn(nodesUnder(undefined, layers)), ...upstreamVerdict(chain)].join(
    "\n",
  );
}

export function installedText({ name, path, source, fork, pin, types, otherTypes, spaces }: InstalledOntology): string {
  const leaf = (title: string): Node => ({ title, facts: [], children: [] });
  const typeNodes = types.map((type) => ({
    ...leaf(shown(`type/${type}`)),
    children: spaces.filter((space) => space.type === type).map((space) => leaf(shown(`space ${space.name}`))),
  }));
  const onMain = spaces
    .filter(({ type }) => type === undefined || !types.includes(type))
    .map((space) => leaf(shown(`space ${space.name}`)));
  const main: Node = {
    title: `main${pin ? `  pinned at ${shortId(pin)}` : ""}`,
    facts: [
      ["clone", shown(displayPath(path))],
      ...(otherTypes.length > 0 ? [["unused types", shown(otherTypes.join(", "))] as [string, string]] : []),
    ],
    children: [...typeNodes, ...onMain],
  };
  return [heading(name, [source, fork && `fork ${fork}`]), ...drawn([main])].join("\n");
}

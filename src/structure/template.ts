import { parseDocument, Scalar, visit } from "yaml";
import { inlineYaml, isPlain } from "../common/yaml.js";
import { findFrontMatter, replaceRange } from "./text.js";

export interface TemplateValues {
  spaceName: string;
  spaceRoot: string;
  ontologyRepo: string;
  ontologyName: string;
}

const PLACEHOLDER = /\{space-name\}|<space-root-path>|\$\{ONTOLOGY_(REPO|NAME)\}/g;

function valueFor(placeholder: string, values: TemplateValues): string {
  if (placeholder === "{space-name}") return values.spaceName;
  if (placeholder === "<space-root-path>") return values.spaceRoot;
  return placeholder.includes("REPO") ? values.ontologyRepo : values.ontologyName;
}

/** A template is not YAML yet, so plain words stand in for the values while the parser finds the scalars that hold them. */
function renderYaml(template: string, values: TemplateValues): string {
  const used: string[] = [];
  let yaml = template.replace(PLACEHOLDER, (found) => `wopalValue${used.push(valueFor(found, values)) - 1}x`);
  const fill = (text: string): string => text.replace(/wopalValue(\d+)x/g, (word, index) => used[index] ?? word);
  if (used.every(isPlain)) return fill(yaml);

  const scalars: Scalar[] = [];
  visit(parseDocument(yaml), { Scalar: (_, scalar) => void scalars.unshift(scalar) });
  for (const { value, range, type } of scalars) {
    const isBlock = type === Scalar.BLOCK_LITERAL || type === Scalar.BLOCK_FOLDED;
    if (typeof value !== "string" || !range || isBlock || fill(value) === value) continue;
    yaml = replaceRange(yaml, range[0], range[1], inlineYaml(fill(value)));
  }
  return fill(yaml);
}

/** Fills in a template's placeholders. In a front matter, each value is quoted where it needs that to stay a string. */
export function renderTemplate(text: string, values: TemplateValues): string {
  const end = findFrontMatter(text)?.end ?? 0;
  return (
    renderYaml(text.slice(0, end), values) + text.slice(end).replace(PLACEHOLDER, (found) => valueFor(found, values))
  );
}

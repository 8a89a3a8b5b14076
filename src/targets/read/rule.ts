import type { Capability } from "../../capabilities/load.js";

/** The globs of the files that a rule is for: Claude Code's `paths`, Copilot's `applyTo` or Cursor's `globs`. None for all files. */
export function scopeOf({ frontMatter }: Capability): string[] {
  const { paths, applyTo, globs, alwaysApply } = frontMatter;
  const written = [paths ?? applyTo ?? globs ?? []].flat().map(String);
  // A comma between braces is part of its glob.
  const scope = written.flatMap((text) => text.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).map((glob) => glob.trim());
  return alwaysApply === true || scope.some((glob) => glob === "**" || glob === "**/*") ? [] : scope.filter(Boolean);
}

/** A rule's `keywords`: a list, or one text with commas. */
export function keywordsOf({ frontMatter: { keywords, alwaysApply } }: Capability): string[] {
  const written = typeof keywords === "string" ? keywords.split(",") : [keywords ?? []].flat();
  return alwaysApply === true ? [] : written.map((keyword) => String(keyword ?? "").trim()).filter(Boolean);
}

/** The rules in `rules/<agent>/`. Without `agent`, the rules that belong to no agent. */
export function rulesFor<Found extends Capability>(capabilities: Found[], agent?: Capability): Found[] {
  const agents = capabilities.filter(({ kind }) => kind === "agent");
  const ownerOf = (rule: Capability): string | undefined =>
    agents.find(({ name }) => rule.name.startsWith(`${name.replace(/\.agent$/, "")}/`))?.name;
  // Looking up every rule's owner for every agent takes seconds in a collection of hundreds.
  const folder = agent ? `${agent.name.replace(/\.agent$/, "")}/` : "";
  return capabilities.filter(
    (found) => found.kind === "rule" && found.name.startsWith(folder) && ownerOf(found) === agent?.name,
  );
}

/** A rule's text, for a target that has no scopes: the text then says which files it is for. */
export function ruleText(rule: Capability): string {
  const scope = scopeOf(rule).map((glob) => `\`${glob}\``);
  return `${scope.length > 0 ? `This rule is only for files that match ${scope.join(" or ")}.\n\n` : ""}${rule.body.trim()}`;
}

import picomatch from "picomatch";
import { textField } from "../capabilities/front-matter.js";
import type { Capability } from "../capabilities/load.js";
import { keywordsOf, rulesFor, scopeOf } from "../targets/read/rule.js";
import type { ConditionalRule } from "./plugin/rules.js";

/** Whether it is a rule with `keywords` or `paths`, which the model gets only once it applies. */
export function isConditional(capability: Capability): boolean {
  return capability.kind === "rule" && keywordsOf(capability).length + scopeOf(capability).length > 0;
}

/** As in WopalSpace, `*` is any text, and a keyword that starts with an ASCII letter or digit must start a word. */
function keywordExpression(keyword: string): string {
  const parts = keyword.split("*").filter(Boolean);
  const source = parts.map((part) => part.replace(/[.+?^${}()|[\]\\]/g, "\\$&")).join(".*");
  return /^\w/.test(keyword) ? `\\b${source}` : source;
}

/** As in a .gitignore, a glob with no slash matches in any folder. */
function pathExpression(glob: string): string {
  return picomatch.makeRe(glob.includes("/") ? glob.replace(/^\/(?=.)/, "") : `**/${glob}`, { dot: true }).source;
}

/** The conditional rules among these capabilities, as wopal's plugin takes them. */
export function conditionalRules(all: Capability[]): ConditionalRule[] {
  return [undefined, ...all.filter(({ kind }) => kind === "agent")].flatMap((agent) =>
    rulesFor(all, agent)
      .filter(isConditional)
      .map((rule) => ({
        name: rule.name,
        // OpenCode would fill in `{env:…}` and `{file:…}` anywhere in its settings.
        base64: Buffer.from(rule.body.trim()).toString("base64"),
        agent: agent && (textField(agent.frontMatter, "name") ?? agent.name),
        keywords: keywordsOf(rule).map(keywordExpression),
        paths: scopeOf(rule).map(pathExpression),
      })),
  );
}

import { posix } from "node:path";
import picomatch from "picomatch";
import { parseMarkdown, SKILL_FILE, withoutKeys } from "../capabilities/front-matter.js";
import type { Kind } from "../capabilities/kinds.js";
import { referenceOf } from "../capabilities/references.js";
import { listed } from "../common/text.js";
import { decoded } from "../host/large-files.js";
import type { Offered } from "./collection.js";
import type { SkillFile } from "./scan/folder.js";
import { linkResolver } from "./scan/links.js";

// What an entry of `use` takes of a collection, and what stays off until the entry names it.

/** Keys of front matter that let an agent use tools unasked, or that start a server. */
const GRANTS = ["allowed-tools", "mcpServers", "mcp-servers"];

/** Whether an item of `only` covers a capability. A rule's `.md` is optional, and `*` stands for any text. */
export function covers(item: string, offered: Pick<Offered, "kind" | "name">): boolean {
  const reference = referenceOf(offered);
  const spellings = [reference, reference.replace(/\.mdc?$/, "")];
  return spellings.some(
    (spelling) => spelling === item || (item.includes("*") && picomatch.isMatch(spelling, item, { bash: true })),
  );
}

/** With no `only`, or one that only has `!` items, all else is chosen. */
export function isChosen(only: string[], offered: Pick<Offered, "kind" | "name">): boolean {
  const wanted = only.filter((item) => !item.startsWith("!"));
  const isExcluded = only.some((item) => item.startsWith("!") && covers(item.slice(1), offered));
  return !isExcluded && (wanted.length === 0 || wanted.some((item) => covers(item, offered)));
}

/** A pattern is no consent: it would cover what a later version adds. */
export function isNamedIn(items: string[], offered: Pick<Offered, "kind" | "name">): boolean {
  return items.some((item) => !item.includes("*") && covers(item, offered));
}

interface Permitted {
  /** Absent if the whole capability stays out. */
  files?: SkillFile[];
  notes: string[];
}

/** A capability's files without hooks in their front matter, and without grants unless the entry names it. */
export function permitted(kind: Kind, files: SkillFile[], isNamed: boolean): Permitted {
  const resolve = linkResolver(files);
  const loaded = files.filter(({ path }) =>
    kind === "skill" ? posix.basename(path) === SKILL_FILE : kind !== "plugin" && kind !== "mcp",
  );
  const entries = new Set(loaded.map(({ path }) => resolve(path)));
  const keys = isNamed ? ["hooks"] : ["hooks", ...GRANTS];
  const notes = new Set<string>();
  const kept: SkillFile[] = [];
  for (const file of files) {
    if (file.kind !== "file" || !entries.has(file.path)) {
      kept.push(file);
      continue;
    }
    const text = decoded(file.content);
    const { frontMatter } = parseMarkdown(text);
    // To take out only the allows would change what its other rules mean.
    if (!isNamed && JSON.stringify(frontMatter.permission ?? "").includes('"allow"'))
      return { notes: ["off until `accept` names it, since its `permission` allows tools"] };
    const stripped = withoutKeys(text, keys);
    if (stripped === undefined) return { notes: [`left out, since its front matter may hide ${listed(keys)}`] };
    for (const key of keys.filter((candidate) => candidate in frontMatter))
      notes.add(key === "hooks" ? "without its hooks" : `without its ${key}, until \`accept\` names it`);
    kept.push(stripped === text ? file : { ...file, content: Buffer.from(stripped) });
  }
  return { files: kept, notes: [...notes] };
}

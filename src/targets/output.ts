import type { Capability } from "../capabilities/load.js";
import type { Server } from "../capabilities/server.js";
import type { JsonObject } from "../common/json.js";
import { memoized, perObject } from "../common/memo.js";
import { type Limit, limitsIn, ruleName } from "./read/permission.js";
import { keywordsOf } from "./read/rule.js";
import type { Item, Loss, TargetFile, TargetInput, TargetKey, TargetOutput } from "./target.js";
import { itemsOf } from "./target.js";
import { sourceOf } from "./text.js";

/** A target is put together from parts. `keys` go into the file that {@link keysIn} names. */
export interface Part extends Partial<TargetOutput> {
  keys?: TargetKey[];
  /** Of a permission rule: the target has its exceptions too. */
  keepsExceptions?: boolean;
}

export function itemOf({ kind, name }: Item): Item {
  return { kind, name };
}

export function lost(item: Item, reason: string): Part {
  return { losses: [{ ...itemOf(item), reason }] };
}

/** One partial loss for each reason that is text. */
export function lacking(item: Item, ...reasons: (string | false | undefined)[]): Loss[] {
  return reasons.flatMap((reason) => (reason ? { ...itemOf(item), reason, isPartial: true } : []));
}

export function generatedFile(capability: Capability, path: string, content: string): TargetFile {
  return { path, policy: "managed", content, origin: sourceOf(capability), items: [itemOf(capability)] };
}

/** Remembers a conversion for as long as the capability lives, since many spaces share it. */
export function converter<Keys extends string[]>(
  convert: (capability: Capability, ...keys: Keys) => Part,
): (capability: Capability, ...keys: Keys) => Part {
  const converters = perObject((capability: Capability) => memoized((...keys: Keys) => convert(capability, ...keys)));
  return (capability, ...keys) => converters(capability)(...keys);
}

export function ofKind({ capabilities }: TargetInput, kind: Capability["kind"]): Capability[] {
  return capabilities.filter((capability) => capability.kind === kind);
}

/** Gathers the keys of these parts in one file. */
export function keysIn(path: string, format: "json" | "toml", parts: Part[]): Part[] {
  const keys = parts.flatMap((part) => part.keys ?? []);
  return keys.length > 0 ? [...parts, { files: [{ path, policy: "keys", format, keys }] }] : parts;
}

/** Each server as a key below `parent`. `convert` may give the reason why the target cannot have it. */
export function serverKeys(
  { servers }: TargetInput,
  parent: string,
  convert: (server: Server) => JsonObject | string,
): Part[] {
  return [...servers].map(([name, server]) => {
    const item: Item = { kind: "mcp", name };
    const value = convert(server);
    if (typeof value === "string") return lost(item, value);
    if (parent !== "mcp" && JSON.stringify(server).includes("{file:"))
      return lost(item, "it takes a value from a {file:…}, which only OpenCode reads");
    return { keys: [{ path: [parent, name], value, items: [item] }] };
  });
}

/** Converts each `ask` and `deny` rule of the settings. Most exceptions would need an allow, and are lost. */
export function permissionParts({ settings }: TargetInput, convert: (limit: Limit, item: Item) => Part): Part[] {
  const limits = limitsIn(JSON.stringify(settings.permission ?? {}));
  if (typeof limits === "string") return [lost({ kind: "setting", name: "permission" }, limits)];
  return limits.flatMap((limit) => {
    const item: Item = { kind: "permission", name: `${limit.action} ${ruleName(limit)}` };
    const part = convert(limit, item);
    const isStricter =
      limit.exceptions.length > 0 && !part.keepsExceptions && !part.losses?.some(({ isPartial }) => !isPartial);
    return [
      part,
      {
        losses: lacking(
          item,
          isStricter && "it applies without its exceptions, since wopal never writes a rule that allows",
        ),
      },
    ];
  });
}

/** These reach a target in another way, or are about the engine's own program. */
const OTHER_SETTINGS = ["permission", "mcp", "plugin", "$schema", "autoupdate", "share"];

/** What only `wopal start` gives: plugins, the engine's settings, and rules by their keywords. */
function engineLosses(input: TargetInput): Loss[] {
  const reason = "only `wopal start` loads plugins and the engine's settings";
  const ofKeywords = "only `wopal start` holds a rule back until one of its keywords comes up";
  return [
    ...ofKind(input, "rule").flatMap((rule) => lacking(rule, keywordsOf(rule).length > 0 && ofKeywords)),
    ...ofKind(input, "plugin").map((plugin) => ({ ...itemOf(plugin), reason })),
    ...Object.keys(input.settings)
      .filter((name) => !OTHER_SETTINGS.includes(name))
      .map((name): Loss => ({ kind: "setting", name, reason })),
  ];
}

/** Joins the parts. A file that is tracked, or whose path an earlier one took, becomes a loss. */
export function outputOf(input: TargetInput, parts: Part[]): TargetOutput {
  const losses = parts.flatMap((part) => part.losses ?? []);
  const native = parts.flatMap((part) => part.native ?? []);
  // Two paths that differ only in case are one file on macOS and Windows.
  const files = new Map<string, TargetFile>();
  for (const file of parts.flatMap((part) => part.files ?? [])) {
    const taken = files.get(file.path.toLowerCase());
    const [owner] = taken ? itemsOf(taken) : [];
    const reason = owner
      ? `the ${owner.kind} ${owner.name} has the same name here: rename one`
      : input.isTracked(file.path) && `${file.path} is tracked or declared, so wopal leaves it`;
    if (reason) losses.push(...itemsOf(file).map((item) => ({ ...item, reason })));
    else files.set(file.path.toLowerCase(), file);
  }
  const keyOf = ({ kind, name }: Item): string => `${kind} ${name}`;
  const carried = new Set([...[...files.values()].flatMap(itemsOf), ...native].map(keyOf));
  const isCarried = (item: Item): boolean => carried.has(keyOf(item));
  const all = [...losses, ...engineLosses(input)].filter((loss) => !loss.isPartial || isCarried(loss));
  return {
    files: [...files.values()],
    native,
    losses: [...new Map(all.map((loss) => [`${keyOf(loss)} ${loss.reason}`, loss])).values()],
    prompts: [...new Set(parts.flatMap((part) => part.prompts ?? []))],
  };
}

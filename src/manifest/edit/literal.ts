import { isJsonObject } from "../../host/jsonc.js";

export interface LiteralStyle {
  /** JSON quotes every key, and has no comma after the last member. */
  json: boolean;
  singleQuotes: boolean;
  /** One step of indentation. Without it, everything goes on one line. */
  unit?: string;
}

const MAX_INLINE = 80;

function quoted(text: string, { singleQuotes }: LiteralStyle): string {
  const double = JSON.stringify(text);
  return singleQuotes && !/['\\]/.test(double) ? `'${text}'` : double;
}

/** `key: value`, as JavaScript, JSON and YAML's flow style all read it. */
export function memberText(key: string, value: unknown, style: LiteralStyle): string {
  const bare = !style.json && /^[A-Za-z]\w*$/.test(key);
  return `${bare ? key : quoted(key, style)}: ${literalText(value, style)}`;
}

export function literalText(value: unknown, style: LiteralStyle): string {
  if (Array.isArray(value)) return `[${value.map((item) => literalText(item, style)).join(", ")}]`;
  if (!isJsonObject(value)) return typeof value === "string" ? quoted(value, style) : JSON.stringify(value);

  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  if (entries.length === 0) return "{}";
  const members = entries.map(([key, inner]) => memberText(key, inner, style));
  const inline = `{ ${members.join(", ")} }`;
  const fits = inline.length <= MAX_INLINE && !style.json && !entries.some(([, inner]) => isJsonObject(inner));
  if (fits || style.unit === undefined) return inline;
  return `{${`\n${members.join(",\n")}`.replaceAll("\n", `\n${style.unit}`)}${style.json ? "" : ","}\n}`;
}

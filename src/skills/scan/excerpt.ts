import { findCredentials, type Secret } from "../../common/secrets.js";
import { printable } from "../../common/text.js";
import { INVISIBLES } from "./hidden.js";
import { lineAround } from "./statements.js";

const WIDTH = 160;

const LEAD = 70;

const MASK = "•";

/** What may be a secret though secretlint does not know its shape. Masking too much costs little. */
const PERHAPS_SECRET = [
  // The user part of a URL.
  /(?<=:\/\/)[^\s/]+(?=@)/g,
  // A value after a secret's name, unless it is a variable or a file.
  /(?<=(?:key|token|secret|passw(?:or)?d|passphrase|pwd|credentials?|auth)["']? ?[=:] ?)(?:"[^"\n$]{1,200}"|'[^'\n]{1,200}'|(?![\w.]{1,40}[([])[^\s"'`$@&;(){<][^\s"'`&;]*)/gi,
  /(?<=(?:\bBearer|\bBasic|: token|\s--?(?:u|user|password|token|api-key)) ["']?)[^\s"'`$<{]{4}[^\s"'`]*/gi,
  // An AWS key without its name: unlike most keys, it holds slashes.
  /(?<![\w+/])(?=[\w+/]{0,39}[A-Z])[A-Za-z\d+/]{40}(?![\w+/])/g,
  // A long run of letters and digits.
  /(?<![\w+-])(?=[\w+-]{0,200}\d)(?=[\w+-]{0,200}[a-z])[\w+-]{20}[\w+-]*/gi,
];

/** Masks a whole text and keeps its length, so that no excerpt can cut a secret short of being recognised. */
export function maskSecrets(text: string, secrets: Secret[]): string {
  let masked = "";
  for (const { start, end } of secrets.toSorted((a, b) => a.start - b.start)) {
    masked += text.slice(masked.length, start);
    masked += MASK.repeat(Math.max(0, end - masked.length));
  }
  masked += text.slice(masked.length);
  return PERHAPS_SECRET.reduce((rest, shape) => rest.replace(shape, (found) => MASK.repeat(found.length)), masked);
}

/** The part of a masked text's line around an offset. */
export function excerptAt(masked: string, offset: number): string {
  const line = lineAround(masked, offset);
  const start = Math.max(line.start, Math.min(offset - LEAD, line.end - WIDTH));
  const end = Math.min(line.end, start + WIDTH);
  const shown = masked
    .slice(start, end)
    .replace(/•{2,}/g, "[masked]")
    .replace(/\p{Surrogate}/gu, "");
  return `${start > line.start ? "…" : ""}${printable(shown.trim())}${end < line.end ? "…" : ""}`;
}

/** An excerpt of a message that quotes the skill, such as a link's target. */
export function safeExcerpt(message: string): string {
  const text = message.replace(INVISIBLES, "").replaceAll("\n", " ");
  return excerptAt(maskSecrets(text, findCredentials("message", text)), 0);
}

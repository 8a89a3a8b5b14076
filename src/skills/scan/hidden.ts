const TAG_OFFSET = 0xe0000;
const INVISIBLE = String.raw`\p{Default_Ignorable_Code_Point}`;
const RIGHT_TO_LEFT = String.raw`[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]`;
const OTHER_SCRIPT = String.raw`[^\P{L}\p{sc=Latin}\p{sc=Common}${INVISIBLE}]`;
const FLAGS = ["gbeng", "gbsct", "gbwls"].map((region) =>
  String.fromCodePoint(0x1f3f4, ...[...region].map((letter) => TAG_OFFSET + letter.charCodeAt(0)), 0xe007f),
);

/** Invisible characters that ordinary text needs. Each use is tied to a visible character, so none can be repeated to carry a message. */
const ORDINARY_USE = new RegExp(
  [
    ...FLAGS,
    // Emoji: a presentation selector, a joiner, or both; and keycaps.
    String.raw`[\p{Extended_Pictographic}\p{Emoji_Modifier}](?:\ufe0f?\u200d(?=\p{Extended_Pictographic})|[\ufe0e\ufe0f])`,
    String.raw`[0-9#*]\ufe0f(?=\u20e3)`,
    // Joiners, word breaks and direction marks in Persian, Hindi, Thai and the like.
    String.raw`${OTHER_SCRIPT}[^\P{M}${INVISIBLE}]{0,3}[\p{P}\p{Nd} ]?[\u200b-\u200f\u061c]{1,2}`,
    // Glyph variants.
    String.raw`[\p{sc=Han}\p{Sm}][\ufe00-\ufe0f]|\p{sc=Han}[\u{e0100}-\u{e011f}]|\p{sc=Mongolian}[\u180b-\u180f]`,
    // Hyphenation points.
    String.raw`\p{L}\p{Ll}\u00ad(?=\p{Ll})`,
  ].join("|"),
  "gu",
);

/** An isolate or embedding that is closed again, in or around right-to-left text. Overrides are always reported. */
const ORDINARY_DIRECTION = new RegExp(
  String.raw`[\u2066-\u2068\u202a\u202b](?:(?<=${RIGHT_TO_LEFT}.{1,4})|(?=.{0,3}${RIGHT_TO_LEFT}))[^\n${INVISIBLE}]{1,200}[\u2069\u202c]`,
  "gu",
);
export const INVISIBLES = new RegExp(INVISIBLE, "gu");
const VISIBLE = new RegExp(String.raw`[^\n${INVISIBLE}]{1,1000}`, "gu");

/** Only a text's line breaks and those invisible characters that its writing does not explain. */
export function hiddenCharacters(text: string): string {
  if (text.search(INVISIBLES) < 0) return "";
  const visiblePart = (use: string): string => use.replace(INVISIBLES, "");
  return text.replace(ORDINARY_USE, visiblePart).replace(ORDINARY_DIRECTION, "").replace(VISIBLE, "");
}

/** Makes invisible characters readable. Tag characters mirror ASCII, and a model reads them as such. */
export function describeHidden(characters: string): string {
  const codes = Array.from(characters.slice(0, 4000), (character) => character.codePointAt(0) ?? 0);
  const spelled = codes.map((code) => code - TAG_OFFSET).filter((code) => code >= 0x20 && code < 0x7f);
  if (spelled.length > 0) return `invisible text: ${String.fromCharCode(...spelled)}`;
  return codes.map((code) => `U+${code.toString(16).toUpperCase().padStart(4, "0")}`).join(" ");
}

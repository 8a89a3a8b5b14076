// Finds secrets in a file's text. Every search is linear in the text's length, and none needs the file to parse.

import type * as Preset from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";

/** The offsets of a secret value, without its quotes. */
export interface Secret {
  start: number;
  end: number;
  /** `place` is the weakest sign: it also finds a log level under `env`. */
  foundBy: "name" | "place" | "shape";
  /** The key, variable or flag whose value it is. */
  key?: string;
}

export const HIDDEN = "[hidden]";

const SECRET_FILE = /(^|\/)(\.env(?!\.example$)[^/]*|[^/]*\.env|\.npmrc|\.netrc)$/i;
const DATA_FILE = /\.(json[c5]?|ya?ml|toml|ini|cfg|conf|properties)$/i;
const PROSE_FILE = /\.(mdx?|markdown|txt|rst)$/i;

const SECRET_NAME =
  /(?:(?:^|[_.-])(?:key|pass|pwd|pat|auth|dsn|sig)|token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|apikey)$/i;
const SECRET_PLACE = /(?:^|[_.-])(?:env|environment|headers|secrets|credentials)(?:\.|$)/i;
const REFERENCE = /\$\{(?:env:|input:)?[\w.-]+\}|\$\{\{[\w. ]+\}\}|\$[A-Z_][A-Z\d_]*|\{(?:env|file):[^{}]*\}/g;
/** What is left of a value that is no secret, once its references are taken out. */
const HARMLESS = /^(?:(?:Bearer|Basic|token) |true|false|null|allow|ask|deny|[|>][+-]?|[\s:/*)]*)$/;

/** Whether every value in a file of this name is a secret. */
export function holdsSecrets(path: string): boolean {
  return SECRET_FILE.test(path);
}

/** The secrets in a file, in order. They may overlap. `everyValue` treats the file like `.env`, whatever its name. */
export function findSecrets(path: string, text: string, everyValue = holdsSecrets(path)): Secret[] {
  const isData = DATA_FILE.test(path) || /^\s*(?:\{|\[\s*[{"])/.test(text);
  const data = isData ? text : (/^\uFEFF?---\r?\n.*?\n---/s.exec(text)?.[0] ?? "");
  const found = everyValue
    ? [...allValues(text)]
    : [...dataValues(data), ...namedValues(text, PROSE_FILE.test(path)), ...shapedValues(path, text)];
  return found
    .filter(({ start, end }) => !HARMLESS.test(text.slice(start, end).replace(REFERENCE, "")))
    .sort((a, b) => a.start - b.start);
}

/** Replaces each secret with `HIDDEN`. Every line keeps its number. */
export function hideSecrets(text: string, secrets: Secret[]): string {
  let result = "";
  let position = 0;
  for (const { start, end } of secrets) {
    if (start >= position) result += text.slice(position, start) + text.slice(start, end).replace(/\S.*/g, HIDDEN);
    else result += text.slice(position, Math.max(position, end)).replace(/[^\n]+/g, "");
    position = Math.max(position, end);
  }
  return result + text.slice(position);
}

/** `apiKey` is tested as `api_Key`. A key with a space or a glob, such as a permission rule, is no name. */
function isNamed(pattern: RegExp, key: string): boolean {
  return /^[\w.-]+$/.test(key) && pattern.test(key.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_"));
}

function unquoted(value: string, offset: number): { start: number; end: number } {
  const quote = /^(?:"""|'''|["'`])/.exec(value)?.[0] ?? "";
  const closing = value.length > quote.length && value.endsWith(quote) ? quote : "";
  return { start: offset + quote.length, end: offset + value.trimEnd().length - closing.length };
}

/** A string on one line. The closing quote is optional, so that a failed match never searches the line again. */
const QUOTED = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\n]*(?:''[^'\n]*)*'?`;

const ASSIGNMENT = new RegExp(
  [
    String.raw`(?<![^\n])[ \t\uFEFF]*(?:export )?(?:[A-Z_]+=(?=\r?\n|$)|(?<key>[\w.@/:-]+|"[\w.-]+")[ \t]*(?:=(?![=\r\n]|$)|(?<="):)[ \t]*` +
      String.raw`(?<value>(?:"[^"\\]*(?:\\[^][^"\\]*)*|'[^']*|\x60[^\x60]*)?.*))`,
    String.raw`[ \t]*\b(?:machine|login|password|account)[ \t]+(?<word>${QUOTED}|\S+)|[ \t]+`,
    String.raw`(?<rest>\S.*)`,
  ].join("|"),
  "dg",
);

/** Everything but the keys of `.env`, `.npmrc` and `.netrc`. Comments count too: they often keep an old value. */
function* allValues(text: string): Generator<Secret> {
  for (const { groups = {}, indices } of text.matchAll(ASSIGNMENT)) {
    const { value, word, rest } = indices?.groups ?? {};
    const [start, end] = value ?? word ?? rest ?? [0, 0];
    yield { ...unquoted(text.slice(start, end), start), foundBy: "place", key: groups.key };
  }
}

const DATA_TOKEN = new RegExp(
  [
    String.raw`(?<![^\n])\[\[?(?<table>[\w."' -]+)\]\]?(?=[ \t]*(?:#|\r?\n|$))`,
    String.raw`(?<comment>(?:#|//).*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<string>"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${QUOTED})(?<colon>[ \t]*[:=])?`,
    String.raw`(?<key>[\w.-]+)[ \t]*(?:=|:(?=\s))`,
    String.raw`(?<bracket>[{}[\],])|-(?=\s)|(?<![^\n])---(?!\S)|&[\w-]+(?=\r?\n)|\s+`,
  ].join("|"),
  "y",
);
/** An unquoted value ends with its line, and inside brackets also at a comma or a closing bracket. */
const BARE_VALUE = { block: /.+/y, flow: /(?:\$\{\w+\}|[^,\]}\r\n])+/y };

/** A key whose value is being read, or with no `column`, an open bracket or a TOML table. */
interface Scope extends Partial<Pick<Secret, "foundBy" | "key">> {
  column?: number;
  inBrackets?: boolean;
}

function scopeOf(key: string, parent: Scope = {}): Scope {
  const inherited = parent.foundBy || isNamed(SECRET_PLACE, key) ? "place" : undefined;
  return { key, inBrackets: parent.inBrackets, foundBy: isNamed(SECRET_NAME, key) ? "name" : inherited };
}

/** The values below a secret's name or a key such as `env`, in JSON, YAML and TOML: by brackets, indents and tables. */
function* dataValues(text: string): Generator<Secret> {
  let scopes: Scope[] = [];
  const closeKeys = (column: number): void => {
    while ((scopes.at(-1)?.column ?? -1) >= column) scopes.pop();
  };
  for (let offset = 0, lineStart = 0; offset < text.length; ) {
    const { foundBy, key, inBrackets } = scopes.at(-1) ?? {};
    const match = matchAt(DATA_TOKEN, text, offset) ?? matchAt(BARE_VALUE[inBrackets ? "flow" : "block"], text, offset);
    const token = match?.[0] ?? text.charAt(offset);
    const { table, comment, string, colon, key: name = colon && string, bracket } = match?.groups ?? {};
    if (table && !inBrackets) {
      scopes = [scopeOf(table.replace(/["' ]/g, ""))];
    } else if (name) {
      closeKeys(offset - lineStart);
      scopes.push({ ...scopeOf(name.replace(/["']/g, ""), scopes.at(-1)), column: offset - lineStart });
    } else if (bracket === "{" || bracket === "[") {
      scopes.push({ foundBy, key, inBrackets: true });
    } else if (bracket) {
      if (inBrackets) closeKeys(0);
      if (inBrackets && bracket !== ",") scopes.pop();
    } else if (foundBy && comment) {
      const value = /[:=] *(\S.*)/ds.exec(comment)?.indices?.[1];
      if (value) yield { start: offset + value[0], end: offset + value[1], foundBy: "place" };
    } else if (foundBy && (string || table || !match?.groups)) {
      yield { ...unquoted(token, offset), foundBy, key };
    }
    if (token.includes("\n")) lineStart = offset + token.lastIndexOf("\n") + 1;
    offset += token.length;
  }
}

function matchAt(sticky: RegExp, text: string, offset: number): RegExpExecArray | null {
  sticky.lastIndex = offset;
  return sticky.exec(text);
}

/** `NAME=`, `name: `, or a flag and what parts it from the next word in a command, a JSON list or a YAML list. */
const NAME =
  /(?<![\w.-])(?<key>[\w.-]+)(?<separator>\\?["']?[ \t]*[:=](?![=>:])[ \t]*|(?<=--[\w-]{1,60})["']?,?\s+(?:- +)?)/g;
/** A flag, a placeholder, a list or a call is no value. Nor is `$(command)`, which a reviewer has to see. */
const NOT_A_VALUE = String.raw`[-<{[]|[\w.]{1,80}[([]|"?\$\(`;
const NAMED_VALUE = new RegExp(
  String.raw`(?<scheme>(?:Bearer|Basic|token) +)?(?!${NOT_A_VALUE})(?<value>${QUOTED}|(?:\$?\{[\w:.-]+\}|[^\s"'\x60&;,\\)\]}])+)`,
  "y",
);

/** The values that follow a secret's name anywhere: in code, prose, a command line or a URL's query. */
function* namedValues(text: string, isProse: boolean): Generator<Secret> {
  let position = 0;
  for (const { 0: lead, index, groups: { key = "", separator = "" } = {} } of text.matchAll(NAME)) {
    if (index < position || !isNamed(SECRET_NAME, key)) continue;
    const { scheme = "", value = "" } = matchAt(NAMED_VALUE, text, index + lead.length)?.groups ?? {};
    const offset = index + lead.length + scheme.length;
    position = offset + value.length;
    const isQuoted = /^["']/.test(value);
    const isRandom = value.length >= 6 && /\d/.test(value);
    const isLiteral = key.startsWith("-")
      ? !(isProse && /^[A-Za-z_]+\.?$/.test(value))
      : /[?&]/.test(text.charAt(index - 1)) ||
        (!/^key$/i.test(key) && (isQuoted || scheme !== "")) ||
        (separator === "=" && key === key.toUpperCase()) ||
        (isProse && key !== "key" && /^[\r\n]?$/.test(text.charAt(position)));
    if (isLiteral || isRandom) yield { ...unquoted(value, offset), foundBy: "name", key };
  }
}

/** Shapes that secretlint has no rule for, or only a narrower one. The first group is the secret. */
const SHAPES = [
  // The user part of a URL. For ssh, the user's name is part of the address.
  /(?<!ssh):\/\/([^\s/"']+)@/dg,
  /ssh:\/\/[^\s/:]*:([^\s/]+)@/dg,
  // The headers and base64 lines of a private key.
  /BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:(?:\s|\\[rn]){1,80}(?:[A-Za-z\d+/=]+(?=[\r\n\\"-]|$)|[\w-]+: [\w,-]+)){1,1000})/dg,
  /\bBearer +((?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{8,})/dg,
  // A JSON web token, a key with a service's prefix, and a long mix of digits and both cases, which no commit id is.
  /(?<![\w.-])(eyJ[\w-]{8,}\.[\w.-]{8,})/dg,
  /(?<![\w-])((?:sk|glpat|hf)[-_](?=[\w-]{0,40}\d)[\w-]{16,})/dg,
  /(?<![\w-])((?=[\w-]{0,40}[a-z]\d)(?=[\w-]{0,40}\d[A-Z])(?=[\w-]{0,40}\d[a-z])[\w-]{32,})/dg,
];

function* shapedValues(path: string, text: string): Generator<Secret> {
  yield* findCredentials(path, text);
  for (const shape of SHAPES) {
    for (const { indices } of text.matchAll(shape)) {
      const [start, end] = indices?.[1] ?? [0, 0];
      yield { start, end, foundBy: "shape" };
    }
  }
}

/** A secret in a format that secretlint knows. */
interface Credential extends Secret {
  /** It is the kind of example that documentation uses. */
  isPlaceholder: boolean;
}

/** One obeys `secretlint-disable` comments. The other reads from disk, and is the only one that is asynchronous. */
const UNUSED_RULES = ["@secretlint/secretlint-rule-filter-comments", "@secretlint/secretlint-rule-gcp"];

/**
 * Runs secretlint's recommended rules, which are loaded at the first call. They are called directly, because
 * `lintSource` takes quadratic time in a file's matches (to drop doubles) and in the number of files (in its profiler).
 */
export function findCredentials(filePath: string, content: string): Credential[] {
  const { rules } = require("@secretlint/secretlint-rule-preset-recommend") as typeof Preset;
  const found: Credential[] = [];
  const context = {
    createTranslator: () => (messageId: string, data: object) => ({ messageId, data }),
    report: ({ message, range }: { message: { messageId: string; data: object }; range: [number, number] }): void => {
      const [value = ""] = Object.values(message.data);
      // Some rules give a range that starts at the key's name and stops short of the value's end.
      const start = Math.max(content.indexOf(value, range[0]), range[0]);
      const isPlaceholder = message.messageId !== "PrivateKey" && isExample(value);
      found.push({ start, end: start + value.length, foundBy: "shape", isPlaceholder });
    },
  };
  for (const rule of rules.filter(({ meta }) => !UNUSED_RULES.includes(meta.id))) {
    rule.create(context as unknown as SecretLintRuleContext, {}).file?.({ filePath, content } as SecretLintSourceCode);
  }
  return found;
}

const EXAMPLE = /(.)\1{5}|123456|abcdef|example|placeholder|your|change_?me|redacted|dummy|[<>*…]|\.\.\./i;
const WORDS = /^(?:[a-z_-]+|[A-Z_-]+)$/;
const URL_PASSWORD = /^[\w:+]+\/\/[^:/]+:([^@]+)@([^/:?]+)/;

function isExample(value: string): boolean {
  const [, password, host] = URL_PASSWORD.exec(value) ?? [];
  if (password === undefined) return EXAMPLE.test(value) || WORDS.test(value);
  const isLocal = /^(?:localhost|127\.0\.0\.1|[^.]+)$/.test(host ?? "");
  return isLocal || EXAMPLE.test(password) || WORDS.test(password) || /pass|secret|^\[/i.test(password);
}

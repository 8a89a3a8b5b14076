// A plan file as text: reading it, and edits that keep every other line.
import { createHash } from "node:crypto";

/**
 * @typedef {{ subject: string, result: string, commit?: string, scope?: string, note: string }} Entry
 *   A line under Evidence. For the subjects `moved` and `returned`, the result is the new state.
 * @typedef {{ fields: Record<string, string>, state: string, title: string, goal: string, checks: string[],
 *   steps: { text: string, ticked: boolean }[], entries: Entry[], scope: string }} Plan
 *   `scope` is a digest of Goal and Done when, which is what the user approves.
 */

/** An error for the user, shown with no stack trace. */
export class Refusal extends Error {}

export const STATES = ["planning", "building", "reviewing", "verifying", "done", "dropped"];
const VERSION = "1";
const FRONT_MATTER = /^(\uFEFF?---[ \t]*\r?\n)(.*?)^---[ \t]*$/ms;
const ENTRY = /^[-*+] \d{4}-\S+Z ([\w-]+) (\w+)(?: \((?:commit ([0-9a-f]+), )?scope ([0-9a-f]+)\))?(?:: (.*))?$/;
const LIST_ITEM = /^( *)(?:[-*+]|\d+[.)])\s+(?:\[([ xX])\](?:\s+|$))?(.*)$/;

export const digest = (/** @type {string} */ text) => createHash("sha256").update(text).digest("hex").slice(0, 8);
export const oneLine = (/** @type {string} */ text) => text.replace(/[\s\p{Cc}]+/gu, " ").trim();
const lineEnding = (/** @type {string} */ text) => (text.includes("\r\n") ? "\r\n" : "\n");

/** Each line with the `##` heading above it. A heading inside a code block is text. @param {string} text */
function linesOf(text) {
  let [section, fence] = ["", ""];
  return text.split("\n").map((raw) => {
    const line = raw.trimEnd();
    const [, mark = "", rest] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    const code = Boolean(fence || mark);
    if (!fence) fence = mark;
    else if (mark.startsWith(fence) && !rest) fence = "";
    const heading = code ? undefined : /^##\s+(.*?)[\s:#]*$/.exec(line)?.[1];
    section = heading?.toLowerCase() ?? section;
    return { line, section, code, heading, inOpenBlock: Boolean(fence) };
  });
}

/** @param {string} text @returns {Record<string, string>} */
function fieldsOf(text) {
  const block = FRONT_MATTER.exec(text)?.[2];
  if (block === undefined)
    throw new Refusal("It is not a plan: it does not begin with fields between two `---` lines.");
  const pairs = [...block.matchAll(/^(\w+):(.*)$/gm)].map(([, key, rest = ""]) => {
    const [, double, single, plain] = /^\s*(?:"((?:[^"\\]|\\.)*)"|'(.*)'|(.*?))\s*(?:\s#.*)?$/.exec(rest) ?? [];
    return [key, double?.replace(/\\(.)/g, "$1") ?? single ?? plain];
  });
  return Object.fromEntries(pairs);
}

/** @param {string} text @returns {Plan} */
export function parsePlan(text) {
  const fields = fieldsOf(text);
  const { version = VERSION, state = "" } = fields;
  if (version !== VERSION)
    throw new Refusal(`It has version ${version}, and this script reads ${VERSION}. Update the dev-flow skill.`);
  if (!STATES.includes(state)) throw new Refusal(`Its state is "${state}". Set it to one of: ${STATES.join(", ")}.`);
  const lines = linesOf(text.replace(FRONT_MATTER, ""));
  if (lines.at(-1)?.inOpenBlock) throw new Refusal("Its last code block has no end. Close it.");

  const under = (/** @type {string} */ name) => lines.filter(({ section, heading }) => section === name && !heading);
  const matches = (/** @type {string} */ name, /** @type {RegExp} */ pattern) =>
    under(name).flatMap(({ line, code }) => {
      const match = code ? null : pattern.exec(line);
      return match ? [match] : [];
    });
  // An indented item is a detail of the one above it, unless it has a box of its own.
  const items = (/** @type {string} */ name) =>
    matches(name, LIST_ITEM)
      .filter(([, indent = "", box, text], _, [first]) => text && (box || indent.length <= (first?.[1]?.length ?? 0)))
      .map(([, , box = " ", text = ""]) => ({ text: oneLine(text), ticked: box !== " " }));
  // List marks and boxes are left out, so that ticking a check does not undo the approval.
  const words = (/** @type {string} */ name) =>
    oneLine(
      under(name)
        .map(({ line }) => line.replace(LIST_ITEM, "$3"))
        .join(" "),
    );
  return {
    fields,
    state,
    title: oneLine(lines.find(({ line }) => line.startsWith("# "))?.line.slice(2) ?? ""),
    goal: words("goal"),
    checks: items("done when").map(({ text }) => text),
    steps: items("steps"),
    entries: matches("evidence", ENTRY).map(([, subject = "", result = "", commit, scope, note = ""]) => ({
      subject,
      result,
      commit,
      scope,
      note,
    })),
    scope: digest(`${words("goal")}\n${words("done when")}`),
  };
}

/** @param {string} text @param {string} key @param {string} value */
export function withField(text, key, value) {
  const line = `${key}: ${/^\w[\w./-]*$/.test(value) ? value : JSON.stringify(value)}`;
  const present = new RegExp(`^${key}:.*$`, "m");
  return text.replace(FRONT_MATTER, (_, start, block) => {
    const edited = present.test(block) ? block.replace(present, () => line) : block + line + lineEnding(text);
    return `${start}${edited}---`;
  });
}

/** Adds a line at the end of Evidence. @param {string} text @param {Entry} entry @param {Date} time @returns {string} */
export function withEntry(text, entry, time) {
  const { subject, result, commit, scope, note } = entry;
  const end = lineEnding(text);
  const whole = text.endsWith("\n") ? text : text + end;
  const last = linesOf(whole).findLastIndex(({ section, line }) => section === "evidence" && line);
  if (last < 0) return withEntry(`${whole}${end}## Evidence${end}`, entry, time);
  const about = scope ? ` (${commit ? `commit ${commit}, ` : ""}scope ${scope})` : "";
  const line = `- ${time.toISOString().slice(0, 19)}Z ${subject} ${result}${about}${note && `: ${oneLine(note)}`}`;
  return whole
    .split("\n")
    .toSpliced(last + 1, 0, line + end.slice(0, -1))
    .join("\n");
}

/**
 * The request is quoted, so that no line of an issue can pass for a heading, a step or evidence.
 * @param {{ title: string, request: string, fields: Record<string, string | undefined> }} start
 */
export function newPlan({ title, request, fields }) {
  const quoted = request.trim().split(/\r\n|[\n\r\u2028\u2029]/);
  const parts = [
    `---\nversion: ${VERSION}\nstate: planning\n---`,
    `# ${oneLine(title)}`,
    "## Request",
    quoted.map((line) => `> ${line}`.trimEnd()).join("\n"),
    ...["## Goal", "## Done when", "## Steps", "## Evidence\n"],
  ];
  return Object.entries(fields).reduce(
    (text, [key, value]) => (value ? withField(text, key, value) : text),
    parts.join("\n\n"),
  );
}

// The command line of the development flow. It needs Node 20 and git, and gh for issues.
import { existsSync, mkdirSync, realpathSync, renameSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createFile, defaultFolder, editPlan, filesIn, findPlan, readPlan } from "./files.mjs";
import { digest, newPlan, Refusal, withEntry, withField } from "./plan.mjs";
import { checkoutOf, closeIssue, commentOnIssue, isBranchName, readIssue, workOf } from "./programs.mjs";
import { conditionLine, conditions, evidenceEntry, hasEnded, issueComment, moveEntry, nextState } from "./states.mjs";

/** @typedef {{ dir: string, repo?: string, issue?: string, branch?: string, yes?: boolean, close?: boolean }} Flags */

const shown = (/** @type {string} */ path) => relative(".", path);

/** @param {string} title */
function slugOf(title) {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["plan"];
  return [...words.join("-")].slice(0, 40).join("").replace(/-$/, "");
}

/** @param {string} path */
function describe(path) {
  const { plan } = readPlan(path);
  const { issue, branch, repo = "." } = plan.fields;
  const next = nextState(plan);
  const needs = next ? [`To move to ${next}:`, ...conditions(plan, workOf(path, plan)).map(conditionLine)] : [];
  const facts = [
    `State: ${plan.state}`,
    branch && `Branch: ${branch}, in ${resolve(dirname(path), repo)}`,
    issue && `Issue: ${issue}`,
  ];
  return [`${shown(path)}: ${plan.title}`, ...facts.filter(Boolean), ...needs].join("\n");
}

/** A folder's plans by path, each with the reason if it cannot be read. @param {string} folder */
function plansIn(folder) {
  return filesIn(folder).map((path) => {
    try {
      return { path, plan: readPlan(path).plan };
    } catch (error) {
      return { path, problem: /** @type {Error} */ (error).message };
    }
  });
}

/** @param {string[]} words @param {Flags} flags */
function start([text = ""], { dir, repo = ".", ...flags }) {
  if (!text.trim() === !flags.issue) throw new Refusal("Give either the request as text, or --issue.");
  const root = checkoutOf(resolve(repo));
  if (!root) throw new Refusal(`${resolve(repo)} is not a git repository. Name the project with --repo.`);
  const issue = flags.issue ? readIssue(flags.issue, root) : undefined;
  // gh takes a pull request's number too.
  if (issue && /\/pull\/\d+$/.test(issue.url)) throw new Refusal(`${issue.url} is a pull request. Give an issue.`);
  if (issue && issue.state !== "OPEN") throw new Refusal(`${issue.url} is closed. Reopen it, or start from text.`);
  const earlier = issue && plansIn(dir).find(({ plan }) => plan?.fields.issue === issue.url);
  if (earlier)
    throw new Refusal(`${shown(earlier.path)} is already the plan for this issue. Resume it with \`status\`.`);

  const title = issue?.title ?? text.trim().split("\n")[0] ?? "";
  const topic = `${issue ? `${issue.number}-` : ""}${slugOf(title)}`;
  const branch = flags.branch ?? topic;
  if (!isBranchName(branch, root))
    throw new Refusal(`git does not allow "${branch}" as a branch. Give another --branch.`);
  mkdirSync(dir, { recursive: true });
  const folder = realpathSync(dir);
  const path = join(folder, `${slugOf(basename(root))}-${topic}.md`);
  const fields = { repo: relative(folder, root) || ".", branch, issue: issue?.url };
  if (!createFile(path, newPlan({ title, request: issue?.body ?? text, fields })))
    throw new Refusal(`${shown(path)} exists. Resume it with \`status\`, or begin the request with other words.`);
  return describe(path);
}

/** @param {string[]} words @param {Flags} flags */
function status([name], { dir }) {
  if (name) return describe(findPlan(name, dir));
  const lines = plansIn(dir).map(({ path, plan, problem }) =>
    plan ? `${plan.state.padEnd(10)} ${basename(path, ".md")}: ${plan.title}` : `${"unread".padEnd(10)} ${problem}`,
  );
  return lines.join("\n") || `There is no plan in ${dir}.`;
}

/** @param {string[]} words @param {Flags} flags */
async function record([name = "", subject = "", result = "", note = ""], { dir }) {
  const path = findPlan(name, dir);
  await editPlan(path, ({ text, plan }) =>
    withEntry(text, evidenceEntry(plan, workOf(path, plan), { subject, result, note }), new Date()),
  );
  return describe(path);
}

/** @param {string[]} words @param {Flags} flags */
async function move([name = "", to = "", reason = ""], { dir }) {
  const path = findPlan(name, dir);
  await editPlan(path, ({ text, plan }) =>
    withField(withEntry(text, moveEntry(plan, workOf(path, plan), to, reason), new Date()), "state", to),
  );
  return describe(path);
}

/** @param {string[]} words @param {Flags} flags */
async function sync([name = ""], { dir, yes, close }) {
  const path = findPlan(name, dir);
  const { plan } = readPlan(path);
  const { issue, repo = ".", synced } = plan.fields;
  if (!issue) throw new Refusal(`${shown(path)} has no issue. Add \`issue: URL\` to the fields at its top.`);
  if (close && !hasEnded(plan))
    throw new Refusal(`The plan is in ${plan.state}. Only one that is done or dropped closes its issue.`);
  const comment = issueComment(plan);
  const mark = digest(`${issue}\n${comment}`);
  const isNew = mark !== synced;
  if (!isNew && !close) return `${issue} already has this state.`;
  if (!yes) {
    const actions = [
      isNew && `This would be posted on ${issue}:\n\n${comment}\n`,
      close && `${issue} would be closed.`,
    ];
    return [...actions.filter(Boolean), "Nothing was sent. Once the user agrees, add --yes."].join("\n");
  }
  const root = checkoutOf(resolve(dirname(path), repo)) ?? dirname(path);
  const lines = [];
  if (isNew) {
    lines.push(`Posted ${commentOnIssue(issue, root, comment)}`);
    await editPlan(path, ({ text }) => withField(text, "synced", mark));
  }
  if (close) {
    closeIssue(issue, root, plan.state === "done" ? "completed" : "not planned");
    lines.push(`Closed ${issue}`);
  }
  return lines.join("\n");
}

/** @param {string[]} words @param {Flags} flags */
async function archive([name = ""], { dir }) {
  const path = findPlan(name, dir);
  const { plan } = readPlan(path);
  if (!hasEnded(plan)) throw new Refusal(`The plan is in ${plan.state}. Move it to done or dropped first.`);
  if (basename(dirname(path)) === "archive") throw new Refusal(`${shown(path)} is already archived.`);
  const stem = join(dirname(path), "archive", `${new Date().toISOString().slice(0, 10)}-${basename(path, ".md")}`);
  let target = `${stem}.md`;
  for (let number = 2; existsSync(target); number++) target = `${stem}-${number}.md`;
  mkdirSync(dirname(target), { recursive: true });
  renameSync(path, target);
  const repo = relative(dirname(target), resolve(dirname(path), plan.fields.repo ?? "."));
  await editPlan(target, ({ text }) => withField(text, "repo", repo));
  return `Archived as ${shown(target)}`;
}

/** In `operands`, brackets mark what may be left out. A flag with a word after it takes a value. */
const COMMANDS = [
  { run: start, operands: ["[TEXT]"], flags: ["issue NUMBER|URL", "repo FOLDER", "branch NAME"] },
  { run: status, operands: ["[PLAN]"], flags: [] },
  { run: record, operands: ["PLAN", "SUBJECT", "pass|fail|skipped", "TEXT"], flags: [] },
  { run: move, operands: ["PLAN", "STATE", "[REASON]"], flags: [] },
  { run: sync, operands: ["PLAN"], flags: ["close", "yes"] },
  { run: archive, operands: ["PLAN"], flags: [] },
].map(({ run, operands, flags }) => ({ name: run.name, run, operands, flags: [...flags, "dir FOLDER"] }));

/** @param {(typeof COMMANDS)[number]} command */
const usageOf = ({ name, operands, flags }) =>
  ["node flow.mjs", name, ...operands, ...flags.map((flag) => `[--${flag}]`)].join(" ");

/** @param {string[]} args */
function main([name, ...args]) {
  const usage = COMMANDS.map(usageOf).join("\n");
  if (!name || [name, ...args].includes("--help")) return usage;
  const command = COMMANDS.find((each) => each.name === name);
  if (!command) throw new Refusal(`There is no command "${name}". Use one of:\n${usage}`);
  const options = command.flags.map((flag) => [
    flag.split(" ")[0],
    { type: flag.includes(" ") ? "string" : "boolean" },
  ]);
  const { values, positionals } = parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true });
  const required = command.operands.filter((operand) => !operand.startsWith("["));
  if (positionals.length < required.length || positionals.length > command.operands.length)
    throw new Refusal(`Usage: ${usageOf(command)}\nPut a text of several words in quotes.`);
  return command.run(positionals, { dir: defaultFolder(), ...values });
}

/** An issue's text must not send control codes to the terminal. @param {string} text */
const printable = (text) => text.replace(/[^\P{Cc}\n]/gu, " ");

try {
  console.log(printable(await main(process.argv.slice(2))));
} catch (error) {
  // Node's own errors for a file or a flag have a code, and name the cause.
  if (!(error instanceof Refusal || (error instanceof Error && "code" in error))) throw error;
  console.error(printable(error.message));
  process.exitCode = 1;
}

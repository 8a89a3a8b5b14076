// What the flow asks of git and gh. No text goes through a shell.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { lockOf } from "./files.mjs";
import { oneLine, Refusal } from "./plan.mjs";

/** @param {string} program @param {string[]} args @param {string} cwd @param {string} [input] */
function run(program, args, cwd, input = "") {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  if (error && status === null)
    throw new Refusal(`Cannot run ${program} (${error.message}). Check that it is installed.`);
  return { ok: status === 0, stdout, failure: `${program} failed: ${oneLine(stderr)}` };
}

/** @param {string} program @param {string[]} args @param {string} cwd @param {string} [input] */
function output(program, args, cwd, input) {
  const { ok, stdout, failure } = run(program, args, cwd, input);
  if (!ok) throw new Refusal(failure);
  return stdout;
}

/** The root of the checkout that holds a folder. @param {string} folder */
export function checkoutOf(folder) {
  if (!existsSync(folder)) return undefined;
  const { ok, stdout } = run("git", ["rev-parse", "--show-toplevel"], folder);
  return ok ? stdout.replace(/\n$/, "") : undefined;
}

/** @param {string} name @param {string} repo */
export const isBranchName = (name, repo) => run("git", ["check-ref-format", "--branch", name], repo).ok;

/** @param {string} path the plan file @param {import("./plan.mjs").Plan} plan @returns {import("./states.mjs").Work} */
export function workOf(path, { fields: { repo = ".", branch = "" } }) {
  const missing = (/** @type {string} */ problem) => ({ problem, isCurrent: () => false });
  const root = checkoutOf(resolve(dirname(path), repo));
  if (!root) return missing(`${repo} is no git repository. Set \`repo:\` to the project's path from the plan's folder`);
  const ref = `refs/heads/${branch}`;
  const commit = run("git", ["show-ref", "--verify", "--hash", ref], root).stdout.slice(0, 12);
  if (!commit) return missing(`${root} has no branch "${branch}". Create it, or correct \`branch:\` or \`repo:\``);

  const trees = output("git", ["worktree", "list", "--porcelain"], root)
    .split("\n\n")
    .map((block) => ({ folder: /^worktree (.*)/.exec(block)?.[1] ?? "", lines: block.split("\n") }));
  // A plan that is kept in the project changes with every entry, and is not part of the work.
  const home = checkoutOf(dirname(path));
  const own =
    home && trees.some(({ folder }) => folder === home)
      ? [path, lockOf(path)].map((file) => `:(exclude,literal)${relative(home, file)}`)
      : [];
  const paths = ["--", ".", ...own];
  const tree = trees.find(({ folder, lines }) => lines.includes(`branch ${ref}`) && existsSync(folder))?.folder;
  const changed = tree && output("git", ["status", "--porcelain", "--untracked-files=all", ...paths], tree);
  return {
    commit,
    problem: changed ? `${tree} has uncommitted changes: ${oneLine(changed).slice(0, 200)}` : undefined,
    isCurrent: (earlier) => run("git", ["diff-tree", "--quiet", "-r", earlier, commit, ...paths], root).ok,
  };
}

/** A number, for an issue of the project's own repository, or a URL. @param {string} text */
function issueArgument(text) {
  const issue = /^#?(\d+)$/.exec(text)?.[1] ?? /^https?:\/\/\S+\/issues\/\d+/.exec(text)?.[0];
  if (!issue) throw new Refusal(`"${text}" is not an issue. Give its number or its URL.`);
  return issue;
}

/** @param {string} issue @param {string} repo @returns {{ number: number, title: string, body: string, url: string, state: string }} */
export function readIssue(issue, repo) {
  return JSON.parse(
    output("gh", ["issue", "view", issueArgument(issue), "--json", "number,title,body,url,state"], repo),
  );
}

/** @param {string} issue @param {string} repo @param {string} body */
export function commentOnIssue(issue, repo, body) {
  return output("gh", ["issue", "comment", issueArgument(issue), "--body-file", "-"], repo, body).trim();
}

/** @param {string} issue @param {string} repo @param {"completed" | "not planned"} reason */
export function closeIssue(issue, repo, reason) {
  output("gh", ["issue", "close", issueArgument(issue), "--reason", reason], repo);
}

// The state machine: which moves exist, and what each needs. It reads no file and runs no program.
import { Refusal, STATES } from "./plan.mjs";

/**
 * @typedef {import("./plan.mjs").Plan} Plan
 * @typedef {{ problem?: string, commit?: string, isCurrent: (commit: string) => boolean }} Work
 *   The plan's branch. `problem` says why no commit holds all its work. `isCurrent` says whether a commit has the branch's files.
 * @typedef {{ name: string, problem?: string }} Condition
 */

export const RESULTS = ["pass", "fail", "skipped"];

/** @type {Record<string, string[]>} */
const MOVES = {
  planning: ["building", "dropped"],
  building: ["reviewing", "planning", "dropped"],
  reviewing: ["verifying", "building", "planning", "dropped"],
  verifying: ["done", "building", "planning", "dropped"],
  done: [],
  dropped: ["planning"],
};

const rank = (/** @type {string} */ state) => STATES.indexOf(state);
export const hasEnded = (/** @type {Plan} */ { state }) => rank(state) >= rank("done");
export const nextState = (/** @type {Plan} */ plan) => (hasEnded(plan) ? undefined : STATES[rank(plan.state) + 1]);

/** What needs evidence, each with the state in which it is first recorded. @param {Plan} plan */
function subjectsOf({ checks }) {
  return [
    { subject: "approval", state: "planning", about: "the user approves the plan" },
    { subject: "tests", state: "building", about: "the project's tests and linters pass" },
    { subject: "review", state: "reviewing", about: 'the review leaves no "must fix" open' },
    ...checks.map((about, index) => ({ subject: `check-${index + 1}`, state: "verifying", about })),
    { subject: "acceptance", state: "verifying", about: "the user accepts the result" },
  ];
}

/** Why the newest evidence of a subject does not count. @param {Plan} plan @param {Work} work @param {{ subject: string, state: string }} wanted */
function evidenceProblem({ entries, scope }, work, { subject, state }) {
  const index = entries.findLastIndex((entry) => entry.subject === subject);
  const entry = entries[index];
  if (!entry) return "not recorded";
  if (entry.result !== "pass") return `recorded as ${entry.result}: ${entry.note}`;
  const back = entries.slice(index).find((later) => later.subject === "returned" && rank(later.result) <= rank(state));
  if (back) return `the plan went back to ${back.result} since it was recorded`;
  if (entry.scope !== scope) return 'Goal or "Done when" changed since it was recorded';
  if (subject !== "approval" && !(entry.commit && work.isCurrent(entry.commit)))
    return "the branch changed since it was recorded";
  return undefined;
}

/** @param {Plan} plan @returns {Condition[]} */
function draftConditions({ goal, checks, steps }) {
  return [
    { name: "Goal", problem: goal ? undefined : "it is empty" },
    { name: "Done when", problem: checks.length > 0 ? undefined : "it has no list of checks" },
    { name: "Steps", problem: steps.length > 0 ? undefined : "it has no list of steps" },
  ];
}

/** What the next state needs: the conditions of this state, and those of every earlier one. @param {Plan} plan @param {Work} work @returns {Condition[]} */
export function conditions(plan, work) {
  if (hasEnded(plan)) return [];
  const open = plan.steps.filter(({ ticked }) => !ticked).map(({ text }) => text);
  const built = [
    { name: "Every step is ticked", problem: open.length > 0 ? `still open: ${open.join("; ")}` : undefined },
    { name: "The work is committed", problem: work.problem },
  ];
  const evidence = subjectsOf(plan)
    .filter(({ state }) => rank(state) <= rank(plan.state))
    .map((wanted) => ({ name: `${wanted.subject} (${wanted.about})`, problem: evidenceProblem(plan, work, wanted) }));
  return [...draftConditions(plan), ...(plan.state === "planning" ? [] : built), ...evidence];
}

/** @param {Condition} condition */
export const conditionLine = ({ name, problem }) => (problem ? `  [ ] ${name}: ${problem}` : `  [x] ${name}`);

/** @param {string} action @param {Condition[]} needed */
function refuseUnmet(action, needed) {
  const unmet = needed.filter(({ problem }) => problem);
  if (unmet.length > 0)
    throw new Refusal([`Cannot ${action} until these hold:`, ...unmet.map(conditionLine)].join("\n"));
}

/** The entry for a move, or a refusal. @param {Plan} plan @param {Work} work @param {string} to @param {string} reason */
export function moveEntry(plan, work, to, reason) {
  const allowed = MOVES[plan.state] ?? [];
  if (!allowed.includes(to)) {
    const next = allowed.length > 0 ? `It can move to: ${allowed.join(", ")}.` : "Start a new plan for more work.";
    throw new Refusal(`There is no move from ${plan.state} to ${to}. ${next}`);
  }
  const forward = to === nextState(plan);
  if (forward) refuseUnmet(`move to ${to}`, conditions(plan, work));
  else if (!reason.trim()) throw new Refusal(`A move to ${to} needs a reason. Add it after the state.`);
  return { subject: rank(to) < rank(plan.state) ? "returned" : "moved", result: to, note: reason };
}

/** The entry for a piece of evidence, or a refusal. @param {Plan} plan @param {Work} work @param {{ subject: string, result: string, note: string }} evidence */
export function evidenceEntry(plan, work, { subject, result, note }) {
  if (hasEnded(plan)) throw new Refusal(`The plan is ${plan.state}, and takes no more evidence.`);
  const due = subjectsOf(plan).flatMap((each) => (rank(each.state) <= rank(plan.state) ? [each.subject] : []));
  if (!due.includes(subject))
    throw new Refusal(`Cannot record "${subject}" in ${plan.state}. Record one of: ${due.join(", ")}.`);
  if (!RESULTS.includes(result)) throw new Refusal(`"${result}" is not a result. Use one of: ${RESULTS.join(", ")}.`);
  if (!note.trim()) throw new Refusal("The text is empty. Say what was run or said, and what it showed.");
  const ofPlan = subject === "approval";
  if (result === "pass") {
    const committed = { name: "The work is committed", problem: work.problem };
    refuseUnmet(`record a pass of ${subject}`, ofPlan ? draftConditions(plan) : [committed]);
  }
  return { subject, result, note, scope: plan.scope, commit: ofPlan ? undefined : work.commit };
}

/** The comment for the issue. Evidence stays out of it, because it may hold paths and private words. @param {Plan} plan */
export function issueComment({ state, goal, checks, steps }) {
  const box = (/** @type {boolean} */ ticked, /** @type {string} */ text) => `- [${ticked ? "x" : " "}] ${text}`;
  const section = (/** @type {string} */ name, /** @type {string[]} */ lines) =>
    lines.length > 0 && `**${name}**\n${lines.join("\n")}`;
  const parts = [
    `**State: ${state}**`,
    goal,
    section(
      "Done when",
      checks.map((text) => box(state === "done", text)),
    ),
    section(
      "Steps",
      steps.map(({ ticked, text }) => box(ticked, text)),
    ),
  ];
  return parts.filter(Boolean).join("\n\n");
}

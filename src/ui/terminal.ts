import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { plural } from "../common/text.js";
import type { Plan } from "../generated/plan.js";
import { canDrawFooter, drawFooter, eraseFooter } from "./footer.js";
import { safeLine, screenWidth, truncated } from "./layout.js";
import { type PlanOptions, planText } from "./plan.js";
import type { ProgressDisplay } from "./progress.js";
import type { Answer } from "./question.js";
import { paint } from "./style.js";

const TYPE_AHEAD_MILLISECONDS = 50;
const SLOW_MILLISECONDS = 400;
/** Ctrl-C and Ctrl-D. Linux delivers a Ctrl-D from before raw mode as NUL. */
const ENDINGS = ["\x03", "\x04", "\0"];

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** Takes what was typed before the question. Raw mode releases an unfinished line too. */
async function takeTypeAhead(): Promise<string> {
  const { stdin } = process;
  let typed = "";
  const take = (chunk: Buffer | string): void => {
    typed += chunk;
  };
  stdin.setRawMode(true).ref().on("data", take).resume();
  await sleep(TYPE_AHEAD_MILLISECONDS);
  // On a busy machine the timer can fire before the first read.
  await nextTurn();
  stdin.off("data", take);
  return typed;
}

async function answerTo(question: string, offersReview: boolean): Promise<Answer> {
  if (!isInteractive()) return "no";
  const { ask } = await import("./question.js");
  try {
    const typed = await takeTypeAhead();
    if (process.stdin.readableEnded || ENDINGS.some((ending) => typed.includes(ending))) return "no";
    return await ask(question, offersReview);
  } finally {
    // Once Ink has let go of the stream, stop reading, so that later keys reach git's prompts.
    await nextTurn();
    process.stdin.setRawMode(false).pause();
  }
}

/** Asks a question whose default is No. */
export async function confirm(question: string): Promise<boolean> {
  if (isInteractive()) process.stdout.write("\n");
  return (await answerTo(safeLine(question), false)) === "yes";
}

/** Asks whether to apply a plan that is already on the screen. */
export async function confirmPlan(plan: Plan): Promise<boolean> {
  const question = `Apply ${plural(plan.changes.filter(({ action }) => action !== "blocked").length, "change")}?`;
  process.stdout.write("\n");
  for (;;) {
    const answer = await answerTo(question, true);
    if (answer !== "review") return answer === "yes";
    if (!canDrawFooter(process.stdout)) process.stdout.write(`${planText(plan, { diff: true })}\n\n`);
    else if ((await (await import("./review-screen.js")).reviewPlan(plan)) === "cancel") return false;
  }
}

/** A plan for the standard output. On a terminal Ink draws it, unless it is empty or has thousands of lines of diffs. */
export async function shownPlan(plan: Plan, { diff, idle }: PlanOptions = {}): Promise<string> {
  const { stdout } = process;
  if (diff || plan.changes.length === 0 || !canDrawFooter(stdout) || !stdout.columns)
    return planText(plan, { diff, idle });
  return (await import("./plan-view.js")).drawPlan(plan, stdout.columns);
}

/** Shows a run as it goes, where there is a terminal. */
export async function showProgress(plan: Plan): Promise<ProgressDisplay | undefined> {
  const isWatched = isInteractive() && canDrawFooter(process.stdout);
  return isWatched ? (await import("./progress.js")).liveProgress(plan) : undefined;
}

/** Shows a label on a terminal while work takes long. */
export async function whileWorking<T>(label: string, work: Promise<T>): Promise<T> {
  const { stderr } = process;
  if (!canDrawFooter(stderr)) return work;
  // Ctrl-C keeps its usual effect, but would leave the label under the shell's prompt.
  const interrupt = (): void => {
    eraseFooter(stderr);
    if (process.listenerCount("SIGINT") === 0) process.kill(process.pid, "SIGINT");
  };
  let drawn = false;
  const timer = setTimeout(() => {
    drawn = true;
    process.prependOnceListener("SIGINT", interrupt);
    drawFooter(stderr, [paint("dim", truncated(`${safeLine(label)}…`, screenWidth(stderr)), stderr)]);
  }, SLOW_MILLISECONDS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    process.off("SIGINT", interrupt);
    if (drawn) eraseFooter(stderr);
  }
}

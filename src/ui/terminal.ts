import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { plural } from "../common/text.js";
import type { Plan } from "../generated/plan.js";
import { canDrawFooter, drawFooter, eraseFooter } from "./footer.js";
import { safeLine, screenWidth, truncated } from "./layout.js";
import { type PlanTextOptions, planText } from "./plan.js";
import type { ProgressDisplay } from "./progress.js";
import { paint } from "./style.js";

const TYPE_AHEAD_MILLISECONDS = 50;
const SLOW_MILLISECONDS = 400;
/** Ctrl-C and Ctrl-D. Linux delivers a Ctrl-D from before raw mode as NUL. */
const ENDINGS = ["\x03", "\x04", "\0"];

export function isInteractive(): boolean {
  return Boolean(process.stdout.isTTY && process.stdin.isTTY);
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

/** Asks until the answer is yes or no. `review` runs when the user presses d, and gives false if that ended in No. */
async function agrees(question: string, review?: () => Promise<boolean>): Promise<boolean> {
  if (!isInteractive()) return false;
  const { ask } = await import("./question.js");
  process.stdout.write("\n");
  try {
    for (;;) {
      const typed = await takeTypeAhead();
      if (process.stdin.readableEnded || ENDINGS.some((ending) => typed.includes(ending))) return false;
      // Ink lets go of the stream one turn after a view has ended.
      const answer = await ask(question, review !== undefined).finally(nextTurn);
      if (answer !== "review") return answer === "yes";
      if (!(await review?.().finally(nextTurn))) return false;
    }
  } finally {
    // Stop reading, so that later keys reach git's prompts.
    process.stdin.setRawMode(false).pause();
  }
}

/** Asks a question whose default is No. */
export function confirm(question: string): Promise<boolean> {
  return agrees(safeLine(question));
}

/** Asks whether to apply a plan that is already on the screen. */
export function confirmPlan(plan: Plan): Promise<boolean> {
  const question = `Apply ${plural(plan.changes.filter(({ action }) => action !== "blocked").length, "change")}?`;
  return agrees(question, async () => {
    if (canDrawFooter(process.stdout)) return (await (await import("./review-screen.js")).reviewPlan(plan)) === "back";
    process.stdout.write(`${planText(plan, { diff: true })}\n\n`);
    return true;
  });
}

/** A plan for the standard output. On a terminal Ink draws it, unless it is empty or has thousands of lines of diffs. */
export async function shownPlan(plan: Plan, { diff, idle }: PlanTextOptions = {}): Promise<string> {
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

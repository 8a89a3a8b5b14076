import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { cleanup, render } from "ink-testing-library";
import { afterEach, describe, expect, test, vi } from "vitest";
import { ProgressView, RunProgress } from "../src/ui/progress.js";
import { Question } from "../src/ui/question.js";
import { confirm, whileWorking } from "../src/ui/terminal.js";
import { newSpace, planOf, upgradePlan } from "./support/plans.js";
import { asTerminal } from "./support/screen.js";

afterEach(() => {
  cleanup();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function written(stream) {
  const chunks = [];
  vi.spyOn(stream, "write").mockImplementation((chunk) => chunks.push(chunk) > 0);
  return chunks;
}

describe("the question", () => {
  async function answered(act, offersReview = true) {
    const onAnswer = vi.fn();
    const { stdin, frames } = render(<Question question="Apply?" offersReview={offersReview} onAnswer={onAnswer} />);
    await vi.waitFor(() => expect(stdin.listenerCount("readable")).toBe(1));
    act(stdin);
    await vi.waitFor(() => expect(onAnswer).toHaveBeenCalledOnce());
    return { answer: onAnswer.mock.calls[0][0], frames: frames.map(stripVTControlCharacters) };
  }
  const typing = (keys) => (stdin) => keys.map((key) => stdin.write(key));

  test.each([
    ["yes", ["y"]],
    ["yes", ["Y\r"]],
    ["review", ["d"]],
    ["no", ["n", "y"]],
    ["no", ["\r"]],
    ["no", ["\x1b"]],
    ["no", ["\x03"]],
    ["no", ["\x04"]],
    ["no", ["yarn add", "x", "\x1b[A", "\x19", "\x1by", "n"]],
  ])("is answered %s by %j", async (expected, keys) => {
    const { answer, frames } = await answered(typing(keys));
    expect(answer).toBe(expected);
    expect(frames[0]).toBe("Apply? [y/N, d to review]");
    expect(frames.at(-1)).toBe(`Apply? ${expected}`);
  });

  test("is declined when input ends", async () => {
    expect((await answered((stdin) => stdin.emit("end"))).answer).toBe("no");
  });

  test("ignores d when there is no plan to review", async () => {
    const { answer, frames } = await answered(typing(["d", "y"]), false);
    expect([frames[0], answer]).toEqual(["Apply? [y/N]", "yes"]);
  });

  test("is declined unasked without a terminal", async () => {
    expect(await confirm("Go on?")).toBe(false);
  });
});

describe("progress", () => {
  const frameOf = (tally) => stripVTControlCharacters(render(<ProgressView run={tally} frame={0} />).lastFrame());

  test("counts what can be applied, and names what is running", () => {
    const plan = upgradePlan();
    const tally = new RunProgress(plan);
    for (const { id } of plan.changes.slice(0, 3)) tally.record({ event: "started", id });
    tally.record({ event: "finished", outcome: { id: plan.changes[0].id, status: "done" } });
    tally.record({ event: "finished", outcome: { id: plan.changes[1].id, status: "failed" } });
    tally.record({ event: "finished", outcome: { id: plan.changes[5].id, status: "blocked" } });
    expect(frameOf(tally)).toMatch(/Applying ━+─+ 2\/5, 1 failed\n {2}work: projects\/api$/);

    tally.record({ event: "interrupted" });
    expect(frameOf(tally)).toContain("Stopping");
  });

  test("stays short however much is running", () => {
    const plan = planOf(["a", "b", "长".repeat(200)].flatMap((name) => newSpace(name)).reverse());
    const tally = new RunProgress(plan);
    for (const { id } of plan.changes) tally.record({ event: "started", id });
    expect(frameOf(tally).split("\n")).toHaveLength(5);
  });
});

describe("slow work", () => {
  test("shows its label on a terminal, and takes it away even after a failure", async () => {
    vi.stubEnv("TERM", "xterm");
    asTerminal(process.stderr);
    const stderr = written(process.stderr);
    expect(await whileWorking("Planning", Promise.resolve(7))).toBe(7);
    expect(stderr).toEqual([]);

    const failing = sleep(450).then(() => Promise.reject(new Error("no answer")));
    await expect(whileWorking("Planning", failing)).rejects.toThrow("no answer");
    expect(stderr).toEqual([expect.stringContaining("Planning…"), "\x1b[J"]);
  });

  test("shows nothing without a terminal", async () => {
    const stderr = written(process.stderr);
    await whileWorking("Planning", sleep(450));
    expect(stderr).toEqual([]);
  });
});

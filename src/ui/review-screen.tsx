import { type Key, render, useApp, useInput, useStdin } from "ink";
import { type ReactElement, useEffect, useLayoutEffect, useState } from "react";
import type { Plan } from "../generated/plan.js";
import { FullScreen } from "./review/full-screen.js";
import { press, type Review, startReview } from "./review/state.js";
import { planTree } from "./review/tree.js";
import { ReviewView } from "./review/view.js";

const NAMED_KEYS: Partial<Record<keyof Key, string>> = {
  upArrow: "up",
  downArrow: "down",
  leftArrow: "left",
  rightArrow: "right",
  pageUp: "pageup",
  pageDown: "pagedown",
  home: "home",
  end: "end",
  return: "enter",
  escape: "escape",
  tab: "tab",
  backspace: "backspace",
  delete: "backspace",
};

const CONTROL_CHARACTERS: Record<string, string> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\x7f": "backspace",
  "\x03": "cancel",
  "\x04": "cancel",
};

/** Text that is pasted, or typed while a frame is drawn, arrives as one input. */
function keysIn(input: string, key: Key): string[] {
  const named = Object.entries(NAMED_KEYS).find(([name]) => key[name as keyof Key]);
  if (named) return [named[1]];
  if (key.ctrl) return input === "c" || input === "d" ? ["cancel"] : [];
  return key.meta ? [] : [...input].map((character) => CONTROL_CHARACTERS[character] ?? character);
}

function ReviewScreen({ start, screen }: { start: Review; screen: FullScreen }): ReactElement {
  const [review, setReview] = useState(start);
  const [size, setSize] = useState(screen.size);
  const [{ exit }, { stdin }] = [useApp(), useStdin()];
  const pressAll = (keys: string[]): void =>
    setReview((now) => keys.reduce((state, key) => press(state, key, size), now));
  useInput((input, key) => pressAll(keysIn(input, key)));
  // Ink unmounts when a signal ends the process, so the terminal is restored then too.
  useLayoutEffect(() => () => screen.leave(), [screen]);
  useEffect(() => {
    const cancel = (): void => exit("cancel");
    const resize = (): void => {
      screen.forget();
      setSize(screen.size);
    };
    stdin.once("end", cancel);
    process.stdout.on("resize", resize);
    return () => {
      stdin.off("end", cancel);
      process.stdout.off("resize", resize);
    };
  }, [stdin, screen, exit]);
  useEffect(() => {
    if (review.exit) exit(review.exit);
  }, [review.exit, exit]);
  return <ReviewView review={review} size={size} />;
}

/** Shows the review screen until the user leaves it. The terminal then shows what it showed before. */
export async function reviewPlan(plan: Plan): Promise<"back" | "cancel"> {
  const start = startReview(planTree(plan));
  const screen = new FullScreen(process.stdout);
  try {
    // With `debug`, Ink writes each frame whole, and leaves the cursor alone.
    const options = {
      stdout: screen as unknown as NodeJS.WriteStream,
      debug: true,
      exitOnCtrlC: false,
      patchConsole: false,
    };
    return (await render(<ReviewScreen start={start} screen={screen} />, options).waitUntilExit()) === "back"
      ? "back"
      : "cancel";
  } finally {
    screen.leave();
  }
}

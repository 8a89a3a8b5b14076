import { type Key, render, Text, useInput, useStdin } from "ink";
import { type ReactElement, useEffect, useState } from "react";
import { paint } from "./style.js";

type Answer = "yes" | "no" | "review";

interface QuestionProps {
  question: string;
  offersReview: boolean;
  onAnswer: (answer: Answer) => void;
}

/** Pasted text arrives as one input, so a word that merely starts with y is no answer. */
function answerTo(input: string, key: Key, offersReview: boolean): Answer | undefined {
  if (key.ctrl) return input === "c" || input === "d" ? "no" : undefined;
  if (key.return || key.escape) return "no";
  if (key.meta) return undefined;
  if (/^y(es)?\s*$/i.test(input)) return "yes";
  if (/^(no?\s*|[\r\n]+)$/i.test(input)) return "no";
  return offersReview && /^d\s*$/i.test(input) ? "review" : undefined;
}

export function Question({ question, offersReview, onAnswer }: QuestionProps): ReactElement {
  const [answer, setAnswer] = useState<Answer>();
  const { stdin } = useStdin();
  useInput((input, key) => setAnswer((given) => given ?? answerTo(input, key, offersReview)));
  useEffect(() => {
    const decline = (): void => setAnswer((given) => given ?? "no");
    stdin.once("end", decline);
    return () => void stdin.off("end", decline);
  }, [stdin]);
  useEffect(() => {
    if (answer) onAnswer(answer);
  }, [answer, onAnswer]);

  const keys = offersReview ? "[y/N, d to review]" : "[y/N]";
  return (
    <Text>
      {paint("bold", question)} {answer ? paint("cyan", answer) : paint("dim", keys)}
    </Text>
  );
}

/** Shows a question until a key answers it, and leaves it on the screen with a yes or no. */
export async function ask(question: string, offersReview: boolean): Promise<Answer> {
  // A terminal may report no size, as in a container. Ink would then clear it and print a letter a line.
  process.stdout.columns ||= 80;
  process.stdout.rows ||= 24;
  let answer: Answer = "no";
  const finish = (given: Answer): void => {
    answer = given;
    // The question is asked again after the review, in the same place.
    if (given === "review") view.clear();
    view.unmount();
  };
  const view = render(<Question question={question} offersReview={offersReview} onAnswer={finish} />, {
    exitOnCtrlC: false,
    patchConsole: false,
  });
  await view.waitUntilExit();
  return answer;
}

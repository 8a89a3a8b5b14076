import { Box, renderToString, Text } from "ink";
import type { ReactElement } from "react";
import type { Progress } from "../core/execute.js";
import type { Plan } from "../generated/plan.js";
import { drawFooter, eraseFooter } from "./footer.js";
import { changeLabels, safeLine } from "./layout.js";
import { paint } from "./style.js";

export interface ProgressDisplay {
  update(progress: Progress): void;
  close(): Promise<void>;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MILLISECONDS = 120;
const BAR_WIDTH = 16;
const MOST_RUNNING_SHOWN = 4;

/** How far a run has come. */
export class RunProgress {
  readonly running = new Map<string, string>();
  finished = 0;
  failed = 0;
  interrupted = false;
  private readonly due: Set<string>;
  private readonly label: (id: string) => string;

  constructor(plan: Plan) {
    this.due = new Set(plan.changes.filter(({ action }) => action !== "blocked").map(({ id }) => id));
    this.label = changeLabels(plan);
  }

  get total(): number {
    return this.due.size;
  }

  record(progress: Progress): void {
    if (progress.event === "interrupted") this.interrupted = true;
    if (progress.event === "started") this.running.set(progress.id, this.label(progress.id));
    if (progress.event === "finished" && this.due.has(progress.outcome.id)) {
      this.running.delete(progress.outcome.id);
      this.finished += 1;
      if (progress.outcome.status === "failed") this.failed += 1;
    }
  }
}

function headline({ interrupted, finished, failed, total }: RunProgress): string {
  if (interrupted) return paint("yellow", "Stopping after the running changes");
  const filled = Math.floor((BAR_WIDTH * finished) / Math.max(1, total));
  const bar = paint("green", "━".repeat(filled)) + paint("dim", "─".repeat(BAR_WIDTH - filled));
  return `Applying ${bar} ${finished}/${total}${failed > 0 ? paint("red", `, ${failed} failed`) : ""}`;
}

export function ProgressView({ run, frame }: { run: RunProgress; frame: number }): ReactElement {
  return (
    <Box flexDirection="column">
      <Text wrap="truncate">
        {paint("cyan", SPINNER.charAt(frame % SPINNER.length))} {headline(run)}
      </Text>
      {[...run.running].slice(0, MOST_RUNNING_SHOWN).map(([id, label]) => (
        <Text key={id} wrap="truncate">
          {paint("dim", `  ${safeLine(label)}`)}
        </Text>
      ))}
    </Box>
  );
}

/** Ink lays the frames out but does not own the terminal: it would erase git's password prompt and catch signals. */
export function liveProgress(plan: Plan): ProgressDisplay {
  const { stdout } = process;
  const run = new RunProgress(plan);
  let frame = 0;
  const timer = setInterval(() => {
    const text = renderToString(<ProgressView run={run} frame={frame++} />, { columns: stdout.columns || 80 });
    drawFooter(stdout, text.split("\n").slice(0, (stdout.rows || 24) - 1));
  }, FRAME_MILLISECONDS).unref();
  return {
    update: (progress) => run.record(progress),
    close: async () => {
      clearInterval(timer);
      eraseFooter(stdout);
    },
  };
}

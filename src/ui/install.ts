import type { OnProgress } from "../memory/install.js";
import { canDrawFooter } from "./footer.js";
import { safeLine } from "./layout.js";

const ERASE_LINE = "\r\x1b[K";

/** Runs an install, with a line on standard error for each step. A terminal shows each percent, and a log each tenth. */
export async function showInstall(install: (onProgress: OnProgress) => Promise<void>): Promise<void> {
  const { stderr } = process;
  const isWatched = canDrawFooter(stderr);
  const unit = isWatched ? 1 : 10;
  let shown = { step: "", line: "" };
  try {
    await install((step, share) => {
      const percent = share === undefined ? "" : ` ${Math.floor((100 * share) / unit) * unit}%`;
      const line = `${safeLine(step)}…${percent}`;
      if (line === shown.line) return;
      const lineStart = isWatched && step === shown.step ? ERASE_LINE : "\n";
      stderr.write(shown.line ? lineStart + line : line);
      shown = { step, line };
    });
  } finally {
    if (shown.line) stderr.write("\n");
  }
}

const ERASE_BELOW = "\x1b[J";
const SAVE_CURSOR = "\x1b7";
const RESTORE_CURSOR = "\x1b8";
/** One line down in the same column, scrolling if need be. */
const INDEX = "\x1bD";
const UP = "\x1b[A";

/**
 * Draws lines below the cursor, in place of those drawn before, and leaves the cursor where it was.
 * Git and ssh ask for passwords at the cursor, unknown to wopal, so that line is never touched.
 */
export function drawFooter(stream: NodeJS.WriteStream, lines: string[]): void {
  const room = INDEX.repeat(lines.length) + UP.repeat(lines.length);
  const text = lines.map((line) => `\r\n${line}`).join("");
  stream.write(ERASE_BELOW + room + SAVE_CURSOR + text + RESTORE_CURSOR);
}

export function eraseFooter(stream: NodeJS.WriteStream): void {
  stream.write(ERASE_BELOW);
}

export function canDrawFooter(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== "dumb";
}

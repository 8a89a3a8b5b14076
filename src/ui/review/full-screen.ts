import { Writable } from "node:stream";
import type { Size } from "./state.js";

/** The alternate screen, no cursor, and no wrapping: a line that the terminal finds too wide must not scroll the rest. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";

/**
 * Takes whole frames from Ink, and draws the rows that changed on the terminal's alternate screen. Ink's own drawing
 * clears the scrollback whenever a frame is as tall as the window, as any frame is once the window shrinks.
 */
export class FullScreen extends Writable {
  private drawn: string[] = [];
  private isOpen = true;

  constructor(private readonly terminal: NodeJS.WriteStream) {
    super();
    terminal.write(ENTER);
  }

  get columns(): number {
    return this.terminal.columns || 80;
  }

  get size(): Size {
    return { columns: this.columns, rows: this.terminal.rows || 24 };
  }

  /** After a resize, nothing is known of what the terminal shows. */
  forget(): void {
    this.drawn = [];
  }

  leave(): void {
    if (this.isOpen) this.terminal.write(LEAVE);
    this.isOpen = false;
  }

  override _write(frame: Buffer, _encoding: string, done: () => void): void {
    if (this.isOpen && frame.length > 0) {
      const lines = frame.toString().split("\n");
      const rows = Array.from({ length: this.size.rows }, (_, row) => lines[row] ?? "");
      const updates = rows.map((line, row) => (line === this.drawn[row] ? "" : `\x1b[${row + 1};1H\x1b[2K${line}`));
      this.terminal.write(updates.join(""));
      this.drawn = rows;
    }
    done();
  }
}

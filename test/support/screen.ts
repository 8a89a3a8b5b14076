import { onTestFinished } from "vitest";

/** Makes a standard stream look like a terminal until the test ends. */
export function asTerminal(stream, columns = 80) {
  const before = { isTTY: stream.isTTY, columns: stream.columns, getColorDepth: stream.getColorDepth };
  Object.assign(stream, { isTTY: true, columns, getColorDepth: () => 1 });
  onTestFinished(() => void Object.assign(stream, before));
}

import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta";

/** Colours a text when the stream is a terminal that wants colour (`NO_COLOR` and `FORCE_COLOR` count). */
export function paint(style: Style | Style[], text: string, stream: NodeJS.WriteStream = process.stdout): string {
  // Given a list of styles, Node 20 colours the text whatever the stream.
  return [style].flat().reduce((painted, one) => styleText(one, painted, { stream }), text);
}

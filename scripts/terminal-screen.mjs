import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";

/** wopal draws a row of the review screen by going to its start and erasing it. */
const ROW = /.\[(\d+);1H.\[2K/;

/** The arguments with which util-linux's `script` runs a shell command on a terminal of this size. */
function onTerminal(command, columns, rows) {
  return ["--quiet", "--return", "--command", `stty rows ${rows} cols ${columns}; ${command}`, "/dev/null"];
}

/** What a shell command prints on a terminal. */
export function printed(command, { columns, rows, ...options }) {
  const output = execFileSync("script", onTerminal(command, columns, rows), { ...options, encoding: "utf8" });
  return output.replaceAll("\r\n", "\n");
}

/**
 * Runs a shell command on a terminal, and gives the review screen that it draws.
 * Each step is a text to wait for, and the keys to press then. The last step's keys come after the picture.
 */
export async function reviewScreen(command, { columns, rows, ...options }, steps) {
  const child = spawn("script", onTerminal(command, columns, rows), { ...options, timeout: 60_000 });
  const ahead = [...steps];
  let [output, seen] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
    if (ahead.length === 0 || !output.includes(ahead[0][0], seen)) return;
    seen = output.length;
    const [, keys] = ahead.shift();
    setTimeout(() => child.stdin.write(keys), 500);
  });
  await once(child, "close");
  if (ahead.length > 0) throw new Error(`The terminal never showed "${ahead[0][0]}":\n${output}`);

  const [, ...drawn] = output.slice(0, output.indexOf("\x1b[?7h")).split(ROW);
  const screen = [];
  for (let index = 0; index < drawn.length; index += 2) screen[drawn[index] - 1] = drawn[index + 1];
  return screen.join("\n");
}

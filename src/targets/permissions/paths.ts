import { posix, sep } from "node:path";
import type { TargetInput } from "../target.js";

/** OpenCode matches a path from the root of the repository that it runs in, so `*../x` is `x` above that repository. */
const ABOVE = "*../";

function isAboveRepository(pattern: string): boolean {
  return pattern.startsWith(ABOVE);
}

/** A pattern of `read` or `edit`, for absolute paths. What is above a repository is looked for at the space's root. */
export function absolutePattern({ root, folder }: TargetInput, pattern: string): string {
  const from = root.replaceAll(sep, "/");
  if (isAboveRepository(pattern)) return posix.join(from, pattern.slice(ABOVE.length));
  return /^[*/]/.test(pattern) ? pattern : posix.join(from, folder, pattern).replace(/^.*?\/(~|\$HOME)\//, "*/");
}

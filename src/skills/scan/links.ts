import type { SkillFile } from "./folder.js";

/** Enough for any real chain of links; it also ends a loop. */
const MAX_STEPS = 256;

const MAX_TARGET = 1024;

/**
 * Gives a function that follows a path through the skill's links, as a file system would: `..` after a link starts
 * at the link's target. It yields nothing for a path that leaves the skill, on Linux or where case does not count.
 */
export function linkResolver(files: SkillFile[]): (path: string) => string | undefined {
  const exact = follower(files, (path) => path);
  const caseless = follower(files, (path) => path.normalize().toUpperCase());
  return (path) => (caseless(path) === undefined ? undefined : exact(path));
}

function follower(files: SkillFile[], keyOf: (path: string) => string): (path: string) => string | undefined {
  const targets = new Map(files.flatMap((file) => (file.kind === "link" ? [[keyOf(file.path), file.target]] : [])));
  return (path) => {
    const reached: string[] = [];
    const ahead = path.split("/");
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const segment = ahead.shift();
      if (segment === undefined) return reached.join("/");
      if (segment === "" || segment === ".") continue;
      if (segment === "..") {
        if (reached.pop() === undefined) return undefined;
        continue;
      }
      const target = targets.get(keyOf([...reached, segment].join("/")));
      if (target === undefined) reached.push(segment);
      // A backslash is a separator on Windows and a letter elsewhere, so no one answer would hold.
      else if (target.length > MAX_TARGET || /^(?:\/|[a-z]:)|\\/i.test(target)) return undefined;
      else ahead.unshift(...target.split("/"));
    }
    return undefined;
  };
}

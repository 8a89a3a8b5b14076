import { createHash } from "node:crypto";
import { scanSkill } from "../../src/skills/scan/scan.js";

export const MANUAL = "---\nname: demo\ndescription: Shows a sample.\n---\n";

/** Takes a map of path to content, `{ link }` or `{ unreadable }`. The skill has a sound SKILL.md unless said. */
export function scan(files, accept = []) {
  const entries = Object.entries({ "SKILL.md": MANUAL, ...files }).filter(([, content]) => content !== null);
  const toFile = ([path, content]) => {
    if (typeof content.link === "string") return { path, kind: "link", target: content.link };
    if (content.unreadable) return { path, kind: "unreadable", reason: content.unreadable };
    return { path, kind: "file", content: Buffer.from(content), executable: false };
  };
  return scanSkill("demo", entries.map(toFile), accept);
}

/** Random-looking letters and digits. Secrets are put together at run time, so that the repository holds none. */
export function noise(length, seed = "seed") {
  const bytes = createHash("shake256", { outputLength: length * 2 })
    .update(seed)
    .digest("base64");
  return bytes.replace(/\W/g, "").slice(0, length);
}

export const GITHUB_TOKEN = ["ghp", noise(36)].join("_");

export function pem(body) {
  const fence = (word) => `-----${word} RSA ${"PRIVATE"} KEY-----`;
  return [fence("BEGIN"), body, fence("END")].join("\n");
}

/** Spells ASCII in invisible tag characters. */
export function tags(text) {
  return String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.charCodeAt(0)));
}

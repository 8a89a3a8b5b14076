// Where plans are kept, and how one is changed on disk.
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parsePlan, Refusal } from "./plan.mjs";

const LOCK_WAIT_MS = 10_000;

export const lockOf = (/** @type {string} */ path) => `${path}.lock`;

/** `docs/plans` of the space around the working directory, or of that directory if it is in no space. */
export function defaultFolder() {
  for (let folder = resolve("."); folder !== dirname(folder); folder = dirname(folder))
    if (fs.existsSync(join(folder, ".wopal-space"))) return join(folder, "docs", "plans");
  return resolve("docs", "plans");
}

/** The Markdown files of a folder. @param {string} folder */
export function filesIn(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(".md")).map((name) => join(folder, name));
}

/** @param {string} name a path, or the name of a plan in `folder` @param {string} folder */
export function findPlan(name, folder) {
  const candidates = [name, join(folder, name), join(folder, `${name}.md`)];
  const path = candidates.find((each) => fs.statSync(each, { throwIfNoEntry: false })?.isFile());
  if (!path) throw new Refusal(`There is no plan "${name}". \`status\` lists those in ${folder}.`);
  return fs.realpathSync(path);
}

/** @param {string} path */
export function readPlan(path) {
  const bytes = fs.readFileSync(path);
  const text = bytes.toString();
  try {
    if (!bytes.equals(Buffer.from(text))) throw new Refusal("It is not UTF-8. Save it as UTF-8.");
    return { text, plan: parsePlan(text) };
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(`${path}: ${error.message}`) : error;
  }
}

/** Writes a file unless it exists, and says whether it did. @param {string} path @param {string} text */
export function createFile(path, text) {
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    fs.writeFileSync(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "EEXIST") return false;
    throw error;
  }
}

/**
 * Replaces a plan with what `edit` makes of it. Agents run commands side by side, so the new text goes into a lock
 * file, which is then renamed into place.
 * @param {string} path @param {(current: ReturnType<typeof readPlan>) => string} edit
 */
export async function editPlan(path, edit) {
  const lock = lockOf(path);
  for (const start = Date.now(); !createFile(lock, ""); await setTimeout(25)) {
    if (Date.now() - start > LOCK_WAIT_MS)
      throw new Refusal(`Another command is changing this plan. If none is running, delete ${lock}.`);
  }
  try {
    fs.chmodSync(lock, fs.statSync(path).mode);
    fs.writeFileSync(lock, edit(readPlan(path)));
    fs.renameSync(lock, path);
  } catch (error) {
    fs.rmSync(lock);
    throw error;
  }
}

import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";

/** The commit of each release. To guard another, add it here. */
export const RELEASES = ["61cefa0"];

/** The package under test, as `npm run build` left it. */
export const CURRENT = resolve(import.meta.dirname, "../..");

const CACHE = join(CURRENT, ".releases");

/** The folder of a release's built package. */
export const packageOf = (release) => join(CACHE, release);

/** Copies what npm would install of a package, in place of whatever is there. */
export function install(from, to) {
  const { files } = JSON.parse(fs.readFileSync(join(from, "package.json"), "utf8"));
  fs.rmSync(to, { recursive: true, force: true });
  for (const name of ["package.json", ...files]) fs.cpSync(join(from, name), join(to, name), { recursive: true });
}

function build(release) {
  if (spawnSync("git", ["cat-file", "-e", `${release}^{commit}`], { cwd: CURRENT }).status !== 0) {
    throw new Error(
      `${CURRENT}: the released commit ${release} is not in this repository's history, so it cannot be built.\n` +
        "In a shallow clone, run `git fetch --unshallow`.",
    );
  }
  console.log(`Building the release ${release} into ${packageOf(release)}`);
  fs.mkdirSync(CACHE, { recursive: true });
  const work = fs.mkdtempSync(join(CACHE, "building-"));
  const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, stdio: "inherit" });
  try {
    run(CURRENT, "git", "archive", `--output=${join(work, "source.tar")}`, release);
    run(work, "tar", "-xf", "source.tar");
    run(work, "npm", "ci", "--include=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund");
    run(work, "npm", "run", "build", "--silent");
    // Renamed into place, so that an interrupted build is never reused.
    install(work, join(work, "package"));
    fs.renameSync(join(work, "package"), packageOf(release));
  } finally {
    fs.rmSync(work, { recursive: true, force: true });
  }
}

/** Vitest calls this once, before the tests. */
export function setup() {
  for (const release of RELEASES) if (!fs.existsSync(packageOf(release))) build(release);
}

import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { checkpoint } from "../support/crashes.js";
import { Machine } from "../support/machines.js";
import { scratch } from "../support/world.js";
import { jsonFacts, lost } from "./facts.js";
import { CURRENT, install, packageOf } from "./releases.js";

/** Git's and wopal's own records, which a build may keep in its own way, and the sources. */
const RECORDS = /(^|\/)\.git$|^\.wopal\/reconcile$|^(sources|hub)$/;

/** A machine with a release installed. Every build goes to the same path, which the scheduled job names. */
export class UpgradeMachine extends Machine {
  installed = join(scratch(), "wopal");

  constructor(release) {
    super();
    this.released = packageOf(release);
    this.install(this.released);
  }

  install(build) {
    install(build, this.installed);
  }

  /** With the release's starter ontology in the package, any change is the program's own. */
  installWithReleasedStarter(build) {
    this.install(build);
    for (const content of ["starter/main", "starter/types"]) {
      rmSync(join(this.installed, content), { recursive: true });
      cpSync(join(this.released, content), join(this.installed, content), { recursive: true });
    }
  }

  start(words, options) {
    return super.start(words, { ...options, bin: join(this.installed, "dist/wopal.js") });
  }

  /** Writes a shell script into a folder of its own, and gives a PATH on which it comes first. */
  standIn(program, script) {
    const path = `stand-ins/${program}/${program}`;
    chmodSync(this.write({ [path]: `#!/bin/sh\n${script}\n` }).path(path), 0o755);
    return `${this.path("stand-ins", program)}:${this.env.PATH}`;
  }

  /** Runs wopal, and kills its process group when its `git clone` has ended, before the clone is renamed into place. */
  async killAfterClone(words) {
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    const script = `case " $* " in *" clone "*) '${git}' "$@"; kill -s KILL -- "-$PPID" ;; *) exec '${git}' "$@" ;; esac`;
    const { signal, output } = await this.run(words, { detached: true, env: { PATH: this.standIn("git", script) } });
    expect(signal, output).toBe("SIGKILL");
  }

  /** The user's files, with a digest of each. */
  userFiles() {
    return this.snapshot(RECORDS);
  }

  /**
   * Plays a story twice from the present state, with the release and then with the current build, and requires every
   * fact of the first of the second. The machine is then as it was. The story is given:
   * - `ask(words, options)`, which runs a command with `--json`, and notes its exit code and its output;
   * - `noteFiles(skip)`, which notes the user's files and the crontab.
   */
  async compare(story) {
    const resets = [this, this.scheduler].map(checkpoint);
    const play = async (build) => {
      const facts = [];
      let count = 0;
      const ask = async (words, options) => {
        const { code, ...envelope } = await this.json(words, options);
        const place = `${++count}. wopal ${words}: `;
        facts.push(`${place}exits with ${code}`, ...jsonFacts(envelope, place));
        return { code, ...envelope };
      };
      const noteFiles = (skip = /^$/) => {
        const files = Object.entries({ ...this.userFiles(), crontab: this.crontab });
        for (const [path, what] of files) facts.push(`after ${count}: ${path}${skip.test(path) ? "" : ` is ${what}`}`);
      };
      this.installWithReleasedStarter(build);
      await story({ ask, noteFiles });
      for (const reset of resets) reset();
      return facts;
    };
    const released = await play(this.released);
    const current = await play(CURRENT);
    this.install(this.released);
    expect.soft(lost(released, current), "what the release gave, and the current build does not").toEqual([]);
  }
}

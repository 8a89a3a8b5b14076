import { execFile } from "node:child_process";
import { TestRunner } from "vitest";
import { fakeSchedulers } from "./schedulers.js";
import { World } from "./world.js";

/** A machine with a stand-in cron, and a stand-in systemd whose user manager is not running. Only Linux uses those. */
export class Machine extends World {
  constructor() {
    if (process.platform !== "linux") {
      TestRunner.getCurrentTest()?.context.skip("it needs the schedulers of Linux");
      throw new Error("A Machine has only the schedulers of Linux.");
    }
    super();
    const schedulers = fakeSchedulers(["crontab", "systemctl"]);
    this.scheduler = schedulers.folder("state");
    this.env.PATH = `${schedulers.path("bin")}:${this.env.PATH}`;
  }

  get crontab() {
    return this.scheduler.exists("crontab") ? this.scheduler.read("crontab") : "";
  }

  /** Runs the crontab's wopal entry as cron does: in a shell, in the user's folder, with next to no environment. */
  tick(env = {}) {
    const [, line] = /^(?:\S+ ){5}(.* # wopal-\w+)$/m.exec(this.crontab);
    const options = { cwd: this.root, env: { HOME: this.root, PATH: "/usr/bin:/bin", ...env } };
    return new Promise((ended) => {
      execFile("/bin/sh", ["-c", line], options, (error, _, stderr) => ended({ code: error?.code ?? 0, stderr }));
    });
  }

  /** The folder with the results and the log of the home's only manifest. */
  get checks() {
    return this.home.folder(`reconcile/checks/${this.home.list("reconcile/checks")[0]}`);
  }

  /** Makes the dotfiles a repository, pushes all that is in it to a new remote, and gives that remote's path. */
  shareDotfiles() {
    const remote = this.path("dotfiles.git");
    this.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main", remote);
    this.dotfiles.git("init", "--quiet", "--template=", "--initial-branch=main");
    this.dotfiles.git("remote", "add", "origin", remote);
    this.pushDotfiles("Start");
    return remote;
  }

  pushDotfiles(message = "Change the dotfiles") {
    this.dotfiles.git("add", "--all");
    this.dotfiles.git("commit", "--quiet", "--message", message);
    this.dotfiles.git("push", "--quiet", "--set-upstream", "origin", "main");
  }

  cloneDotfiles(remote) {
    this.git("clone", "--quiet", "--template=", remote, "dotfiles");
    return this;
  }
}

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import glob from "fast-glob";

export const BIN = fileURLToPath(new URL("../dist/wopal.js", import.meta.url));

export interface Declaration {
  format?: "yaml" | "ts";
  targets?: string[];
}

export interface Usage {
  time: number;
  /** The most memory that wopal's process held. */
  megabytes: number;
}

/** A scratch HOME, with none of the user's settings, in which commands are timed. */
export class Machine {
  constructor(readonly root: string) {
    mkdirSync(root, { recursive: true });
    writeFileSync(join(root, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n");
  }

  /** Runs a program, which must succeed, and gives the milliseconds that it took. */
  time(program: string, args: string[], cwd = this.root, env: Record<string, string> = {}): number {
    const started = performance.now();
    const { status, stderr, error } = spawnSync(program, args, {
      cwd,
      env: { PATH: process.env.PATH, HOME: this.root, GIT_CONFIG_NOSYSTEM: "1", ...env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    if (status !== 0) throw error ?? new Error(`${program} ${args.join(" ")} exited with ${status}\n${stderr}`);
    return performance.now() - started;
  }

  shell(script: string, cwd?: string): number {
    return this.time("sh", ["-ec", script], cwd);
  }

  wopal(words: string, env?: Record<string, string>): number {
    return this.time(process.execPath, [BIN, ...words.split(" ")], this.root, env);
  }

  read(path: string): string {
    return readFileSync(join(this.root, path), "utf8");
  }

  /** Writes a manifest of spaces in `~/spaces`. */
  declare(source: string, count: number, { format = "yaml", targets = [] }: Declaration = {}): this {
    const names = Array.from({ length: count }, (_, index) => `s${index}`);
    const spaces = names.map((name) => `${name}: { path: "~/spaces/${name}", type: "coding" }`);
    const ontologies = `ontologies: { team: { source: ${JSON.stringify(source)} } }`;
    const agents = `targets: ${JSON.stringify(targets)}`;
    writeFileSync(
      join(this.root, `wopal.config.${format}`),
      format === "yaml"
        ? `${ontologies}\n${agents}\nspaces:\n  ${spaces.join("\n  ") || "{}"}\n`
        : `import { defineConfig } from "wopal";\nexport default defineConfig({ ${ontologies}, ${agents}, spaces: { ${spaces} } });\n`,
    );
    return this;
  }

  /** Git's own trace counts its processes, those that it starts itself included. */
  gitProcesses(words: string): number {
    const trace = this.takeOutput((path) => this.wopal(words, { GIT_TRACE2_EVENT: path }));
    return trace.split("\n").filter((line) => line.startsWith('{"event":"start"')).length;
  }

  usage(words: string): Usage {
    const probe = join(this.root, "probe.cjs");
    const report = 'require("fs").writeFileSync(process.env.PEAK_FILE, String(process.resourceUsage().maxRSS))';
    writeFileSync(probe, `process.on("exit", () => ${report});`);
    let time = 0;
    const kibibytes = this.takeOutput((path) => {
      time = this.wopal(words, { NODE_OPTIONS: `-r "${probe}"`, PEAK_FILE: path });
    });
    return { time, megabytes: (Number(kibibytes) * 1024) / 1e6 };
  }

  /** The milliseconds of CPU, user and system, that wopal and its child processes use. */
  cpuTime(words: string): number {
    const script = `TIMEFORMAT='%3U %3S'; { time "$0" "$1" ${words}; } 2>"$2"`;
    const seconds = this.takeOutput((path) => this.time("bash", ["-c", script, process.execPath, BIN, path]));
    return seconds.split(" ").reduce((sum, part) => sum + Number(part) * 1000, 0);
  }

  /** How many pack files the repositories in wopal's home have. */
  packs(): number {
    return glob.sync(".wopal/**/objects/pack/*.pack", { cwd: this.root, dot: true }).length;
  }

  private takeOutput(write: (path: string) => void): string {
    const path = join(this.root, "output");
    rmSync(path, { force: true });
    write(path);
    return readFileSync(path, "utf8");
  }
}

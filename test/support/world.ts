import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { archetypeOf, assemblyPath } from "./archetypes.js";
import { homeVariables } from "./sandbox.js";

export const BIN = resolve(import.meta.dirname, "../../dist/wopal.js");

const IDENTITY = {
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

/** A recent git goes on repacking after a commit, which would pass for a write by wopal. */
const NO_BACKGROUND_WORK = ["-c", "maintenance.auto=false"];

/** `WOPAL_TEST_GIT` names the folder of another git, 2.45 or later. Every story then runs on it, with reftable. */
const GIT_UNDER_TEST = process.env.WOPAL_TEST_GIT
  ? { PATH: process.env.WOPAL_TEST_GIT + delimiter + process.env.PATH, GIT_DEFAULT_REF_FORMAT: "reftable" }
  : { PATH: process.env.PATH };

/** A scratch folder that is removed when the test ends. */
export function scratch() {
  const path = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "wopal-test-")));
  onTestFinished(() => fs.rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

/** A folder to read, write and run git in. */
export class Folder {
  constructor(root, env = { ...GIT_UNDER_TEST, ...homeVariables(root), GIT_CONFIG_NOSYSTEM: "1" }) {
    this.root = root;
    this.env = env;
  }

  path(...segments) {
    return resolve(this.root, ...segments);
  }

  folder(path) {
    return new Folder(this.path(path), this.env);
  }

  exists(path) {
    return fs.lstatSync(this.path(path), { throwIfNoEntry: false }) !== undefined;
  }

  read(path) {
    return fs.readFileSync(this.path(path), "utf8");
  }

  list(path = ".") {
    return fs.readdirSync(this.path(path)).sort();
  }

  /** Takes a map of path to content; `null` removes, and `{ link }` makes a link. */
  write(files) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null || typeof content.link === "string") this.remove(path);
      if (content === null) continue;
      fs.mkdirSync(dirname(this.path(path)), { recursive: true });
      if (typeof content.link === "string") fs.symlinkSync(content.link, this.path(path));
      else fs.writeFileSync(this.path(path), content);
    }
    return this;
  }

  remove(path) {
    fs.rmSync(this.path(path), { recursive: true, force: true });
  }

  move(from, to) {
    fs.mkdirSync(dirname(this.path(to)), { recursive: true });
    fs.renameSync(this.path(from), this.path(to));
  }

  git(...args) {
    const env = { ...this.env, ...IDENTITY };
    return execFileSync("git", [...NO_BACKGROUND_WORK, ...args], {
      cwd: this.root,
      env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  commit(files, message = "Change files") {
    this.write(files);
    this.git("add", "--force", "--sparse", "--", ...Object.keys(files));
    this.git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", message);
    return this.git("rev-parse", "HEAD");
  }

  /** Every path below the folder with a digest of what is there, less those that `skip` matches. */
  snapshot(skip = /^$/, prefix = "", found = {}) {
    for (const entry of fs.readdirSync(this.path(prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (skip.test(path)) continue;
      if (entry.isSymbolicLink()) found[path] = `link to ${fs.readlinkSync(this.path(path))}`;
      else if (entry.isFile())
        found[path] = createHash("sha1")
          .update(fs.readFileSync(this.path(path)))
          .digest("hex");
      else if (entry.isDirectory()) this.snapshot(skip, `${path}/`, Object.assign(found, { [path]: "folder" }));
    }
    return found;
  }
}

/** A repository that stands in for a published one. */
export class Source extends Folder {
  /** Commits on a branch, which starts from the current one if it is new. */
  publish(branch, files, message) {
    const current = this.git("branch", "--show-current");
    if (branch === current) return this.commit(files, message);
    this.git("switch", "--quiet", ...(this.git("branch", "--list", branch) ? [] : ["--create"]), branch);
    const commit = this.commit(files, message);
    this.git("switch", "--quiet", current);
    return commit;
  }
}

/** Publishes types as archetypes: all is committed on main, and a type's file refers to what was published for it. */
class ArchetypeSource extends Source {
  published = { common: Object.keys(ONTOLOGY_FILES) };

  publish(branch, files, message) {
    const type = branch === "main" ? "common" : /^type\/(.+)/.exec(branch)?.[1];
    if (!type) return super.publish(branch, files, message);
    const moved = Object.fromEntries(
      Object.entries(files).map(([path, content]) => [assemblyPath(path, type), content]),
    );
    this.write(moved);
    this.published[type] = [...(this.published[type] ?? []), ...Object.keys(moved)];
    const archetypes = Object.entries(this.published).map(([name, own]) =>
      archetypeOf(
        name,
        [...new Set([...this.published.common, ...own])].filter((path) => this.exists(path)),
      ),
    );
    return super.publish("main", { ...moved, ...Object.fromEntries(archetypes) }, message);
  }
}

let sourceKind = "branches";

function onKinds(kinds) {
  return (name, story) =>
    test.each(kinds)(`${name} (%s)`, (kind) => {
      sourceKind = kind;
      onTestFinished(() => {
        sourceKind = "branches";
      });
      return story();
    });
}

/** A test that runs twice: `world.source` publishes its types as branches, then as archetypes. */
export const onBothKinds = onKinds(["branches", "archetypes"]);

/** A test that holds for both kinds too. To keep the suite short, it runs on archetypes only with BOTH_KINDS=1. */
export const onEitherKind = process.env.BOTH_KINDS ? onBothKinds : onKinds(["branches"]);

export const ONTOLOGY_FILES = {
  ".gitignore": ".env\nconfig/settings.local.jsonc\n",
  ".env.example": "API_KEY=\n",
  "agents/lead.md": "lead\n",
  "commands/help.md": "help\n",
  "plugins/memory/index.ts": "export {};\n",
  "rules/tone.md": "be kind\n",
  "skills/plan/SKILL.md": "---\nname: plan\ndescription: Plans work.\n---\n",
};

/** One machine: a scratch HOME with `dotfiles/`, `spaces/` and the home `.wopal/`. */
export class World extends Folder {
  constructor() {
    super(scratch());
    fs.mkdirSync(this.path("dotfiles"));
    this.dotfiles = this.folder("dotfiles");
    this.home = this.folder(".wopal");
  }

  /** Makes the repository `sources/<name>` with these files on its first branch. */
  repository(name, files, branch = "main") {
    const source = new Source(this.path("sources", name), this.env);
    fs.mkdirSync(source.root, { recursive: true });
    source.git("init", "--quiet", "--template=", `--initial-branch=${branch}`);
    source.commit(files, "Start");
    return source;
  }

  /** An ontology with the published types `coding` and `content`, made on first use. */
  get source() {
    if (!this.made) {
      this.made = this.repository("team", ONTOLOGY_FILES);
      if (sourceKind === "archetypes") this.made = new ArchetypeSource(this.made.root, this.env);
      this.made.publish("type/coding", { "rules/code.md": "test it\n" });
      this.made.publish("type/content", { "rules/prose.md": "read it aloud\n" });
    }
    return this.made;
  }

  /** Writes the manifest. The ontology is `team` from `source`, and a space lies in `~/spaces/<name>`, unless said. */
  declare({ spaces = {}, team = {}, ...rest } = {}) {
    const manifest = {
      // Archetypes get a base only on request, and the scenarios look at it.
      ...(sourceKind === "archetypes" && { base: {} }),
      ontologies: rest.ontologies ?? { team: { source: team.source ?? this.source.root, ...team } },
      spaces: Object.fromEntries(
        Object.entries(spaces).map(([name, space]) => [name, { path: `~/spaces/${name}`, ...space }]),
      ),
      ...rest,
    };
    this.dotfiles.write({ "wopal.config.yaml": stringify(manifest) });
    return this;
  }

  /** The branch on which the spaces of a published type stand. */
  layerOf(type) {
    return sourceKind === "archetypes" ? "main" : `type/${type}`;
  }

  space(name) {
    return this.folder(`spaces/${name}`);
  }

  worktree(name) {
    return this.folder(`spaces/${name}/.wopal`);
  }

  clone(name = "team") {
    return this.home.folder(`ontologies/${name}`);
  }

  /** Starts the built CLI; `done` resolves when it has ended. Words are a list, or a string split at spaces. */
  start(words, { cwd = "dotfiles", env = {}, bin = BIN, ...options } = {}) {
    const args = Array.isArray(words) ? words : words.split(" ");
    const child = spawn(process.execPath, [bin, ...args], {
      cwd: this.path(cwd),
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      ...options,
    });
    const text = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
    const exit = new Promise((ended) => child.on("close", (code, signal) => ended({ code, signal })));
    const done = Promise.all([exit, text(child.stdout), text(child.stderr)]).then(([status, stdout, stderr]) => ({
      ...status,
      stdout,
      stderr,
      output: stdout + stderr,
    }));
    return { child, done };
  }

  /** Runs the CLI, whatever its exit code. */
  run(words, options) {
    return this.start(words, options).done;
  }

  /** Runs the CLI, expects success and gives its output. */
  async wopal(words, options) {
    const result = await this.run(words, options);
    expect(result.code, result.output).toBe(0);
    return result.stdout;
  }

  /** Runs the CLI with `--json`, and gives the envelope with the exit `code`. */
  async json(words, options) {
    const result = await this.run([...(Array.isArray(words) ? words : words.split(" ")), "--json"], options);
    expect(result.stdout, result.stderr).toMatch(/^\{/);
    return { ...JSON.parse(result.stdout), code: result.code };
  }

  /** Everything but wopal's own folder and git's object stores. */
  files() {
    return this.snapshot(/^\.wopal\/reconcile$|\.git\/objects$/);
  }

  /** Plans, and checks that planning wrote nothing. */
  async plan(flags = [], options = undefined) {
    const before = this.files();
    const { data, error } = await this.json(["plan", ...flags], options);
    expect(error).toBeUndefined();
    expect({ ...this.files(), ".wopal": "" }).toEqual({ ...before, ".wopal": "" });
    return data;
  }

  /** Applies, checks that a second plan is empty, and gives what was applied. */
  async converge(flags = [], options = undefined) {
    const { data, error } = await this.json(["apply", "--yes", ...flags], options);
    expect(error, JSON.stringify(data, null, 1)).toBeUndefined();
    expect((await this.plan(flags, options)).changes).toEqual([]);
    return data;
  }
}

/** A world in which this manifest has been applied. */
export async function applied(manifest = { spaces: { work: { type: "coding" } } }) {
  const world = new World().declare(manifest);
  await world.wopal("apply --yes");
  return world;
}

/** `["update space:work:.wopal", …]`, for comparing plans at a glance. */
export function actions({ changes }) {
  return changes.map(({ action, id }) => `${action} ${id}`);
}

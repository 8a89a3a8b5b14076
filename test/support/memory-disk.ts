import { dirname, relative, resolve } from "node:path";
import { expect } from "vitest";
import { assemble } from "../../src/core/plan.js";
import { runResources } from "../../src/core/resource.js";
import { SimulatedFs } from "../../src/core/simulated-fs.js";
import { FOLDER, sameEntry } from "../../src/host/files.js";

const TOP = resolve("/in-memory");
const GROUP = { id: "space:work", kind: "space", name: "work", detail: "" };

/** A space's files and their records, with no disk: a text is a file, `{ link }` a link and `{}` a folder. */
export class MemoryDisk {
  files = {};
  records = new Map();

  constructor(files = {}) {
    this.write(files);
  }

  path(name) {
    return resolve(TOP, "work", name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      for (let folder = dirname(name); folder !== "."; folder = dirname(folder)) this.files[folder] ??= {};
      this.files[name] = content;
    }
  }

  /** What is set in a SimulatedFs hides the real disk below it. */
  get fs() {
    const fs = new SimulatedFs();
    for (const folder of [TOP, this.path(".")]) fs.set(folder, FOLDER);
    for (const [name, content] of Object.entries(this.files).sort()) {
      if (typeof content === "string") fs.write(this.path(name), content);
      else fs.set(this.path(name), content.link ? { kind: "link", target: content.link } : FOLDER);
    }
    return fs;
  }

  async assemble(items, { prune } = {}) {
    const files = { group: GROUP.id, root: this.path("."), fs: this.fs, records: this.records, prune };
    return assemble({ home: TOP, scope: {} }, [
      { group: GROUP, items: await runResources([() => items], { files }), update: {} },
    ]);
  }

  async plan(items, options) {
    return (await this.assemble(items, options)).plan;
  }

  /** Applies a plan, checks that a second one has nothing to run, and gives `["create a", "notice b"]`. */
  async apply(items, options) {
    const { plan, updates } = await this.assemble(items, options);
    for (const { path, before, after, payload } of plan.changes.flatMap(({ steps }) => steps)) {
      const name = relative(this.path("."), path).replaceAll("\\", "/");
      expect(sameEntry(this.fs.entry(path), before), `${name} is as the step expects`).toBe(true);
      if (before.kind === "folder") expect(this.fs.list(path)).toEqual([]);
      if (after.kind === "absent") delete this.files[name];
      else if (after.kind === "file") this.write({ [name]: Buffer.from(payload, "base64").toString() });
      else this.write({ [name]: after.kind === "link" ? { link: after.target } : {} });
    }
    for (const { path, entry, shared, ownership } of updates[0].claims)
      this.records.set(path, { entry: shared ? undefined : entry, ownership });
    expect((await this.plan(items, options)).changes.filter(({ action }) => action !== "blocked")).toEqual([]);
    const key = ({ id }) => id.slice(GROUP.id.length + 1);
    return [
      ...plan.changes.map((made) => `${made.action} ${key(made)}`),
      ...plan.notices.map((made) => `notice ${key(made)}`),
    ];
  }
}

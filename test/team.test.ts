// The story of docs/team.md: the guide's own commands, on examples/team, with four machines and two bare repositories.
import * as fs from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { follow, forGuides } from "./support/guide.js";
import { Machine } from "./support/machines.js";
import { Folder, scratch } from "./support/world.js";

const project = new Folder(resolve(import.meta.dirname, ".."));

/** The guide's code blocks in one language, in order. */
function blocks(language) {
  const all = [...project.read("docs/team.md").matchAll(/^```(\w*)\n(.*?)^```/gms)];
  return all.filter((block) => block[1] === language).map((block) => block[2]);
}

/** A table without what differs from run to run: commits, ids, wopal's version and a time of less than two days. */
function comparable(table) {
  return table
    .replace(/\b[0-9a-f]{7,16}\b| \d+\.\d+\.\d+ /g, " ")
    .replace(/just now|\d+ (minute|hour)s? ago/g, "")
    .replace(/ +/g, " ");
}

class Member extends Machine {
  constructor(name, remotes) {
    super();
    forGuides(this, remotes).git("config", "--global", "user.name", name);
    const preload = JSON.stringify(project.path("test/support/host-and-clock.cjs"));
    this.host = name.toLowerCase();
    this.variables = { NODE_OPTIONS: `--require ${preload}`, TEST_HOST: this.host };
    Object.assign(this.env, this.variables);
  }

  skipHours(hours) {
    this.env.TEST_HOURS_AHEAD = this.variables.TEST_HOURS_AHEAD = `${hours}`;
  }

  async job() {
    expect(await this.tick(this.variables)).toEqual({ code: 0, stderr: "" });
  }

  /** A rule as Claude Code reads it. */
  rule(name) {
    const path = `spaces/work/.claude/rules/wopal.${name}.md`;
    return this.exists(path) ? this.read(path).trim().split("\n").at(-1) : undefined;
  }
}

test("a lead and three members release, roll out, override, contribute, roll back and go silent", async () => {
  const remotes = new Folder(scratch());
  for (const name of ["ontology", "setup"]) remotes.git("init", "--quiet", "--bare", "-b", "main", `${name}.git`);
  const team = ["Ana", "Ben", "Cho", "Dev"].map((name) => new Member(name, remotes));
  const [ana, ben, cho, dev] = team;
  fs.cpSync(project.path("examples/team"), ana.root, { recursive: true });
  expect(blocks("yaml")).toEqual([ana.read("setup/wopal.config.yaml")]);

  const [commands, tables] = [blocks("sh"), blocks("")];
  const nextCommands = () => {
    const block = commands.shift();
    const names = block.split("\n")[0].toLowerCase();
    return Promise.all(team.filter(({ host }) => names.includes(host)).map((member) => follow(member, block)));
  };
  const jobs = (...members) => Promise.all(members.map((member) => member.job()));
  const nextTable = async () =>
    expect(comparable(await ana.wopal("status --machines", { cwd: "setup" }))).toBe(comparable(tables.shift()));

  /** The rules of `type/coding` in which a member's space differs from a release. */
  const differences = (member, tag) => {
    const source = remotes.folder("ontology.git");
    const record = source.git("log", "-1", "--format=%(trailers:key=Wopal-Release,valueonly)", tag);
    const textOf = (name) => source.git("grep", "-h", "", JSON.parse(record).types.coding, "--", `rules/${name}.md`);
    const published = source.git("ls-tree", "--name-only", `${JSON.parse(record).types.coding}:rules`);
    return ["review", "code", "logging"].filter(
      (name) => member.rule(name) !== (published.includes(name) ? textOf(name) : undefined),
    );
  };

  /** Each row must be as given, and must agree with git and with the files of its machine. */
  const expectMachines = async (expected) => {
    const { items } = (await ana.json("status --machines", { cwd: "setup" })).data;
    const summary = ({ state, ontologies, ownChanges }) => `${state} ${ontologies.team} own ${ownChanges.commits}`;
    expect(Object.fromEntries(items.map((row) => [row.host, summary(row)]))).toEqual(expected);
    for (const row of items) {
      const member = team.find(({ host }) => host === row.host);
      const commit = member.folder("setup").git("rev-parse", "HEAD");
      const behind = Number(remotes.folder("setup.git").git("rev-list", "--count", `${commit}..main`));
      expect(row).toMatchObject({ commit, behind, edited: false, isThisMachine: member === ana });
      expect(differences(member, row.ontologies.team).length > 0, row.host).toBe(row.result === "drift");
    }
  };
  const everyone = (text) => ({ ana: text, ben: text, cho: text, dev: text });

  // Release
  await nextCommands();
  await nextCommands();
  await nextCommands();
  await expectMachines({});
  await jobs(...team);
  await expectMachines(everyone("in-sync v1.0.0 own 0"));

  // Roll out a release that changes only a type. Dev's laptop is closed from here on.
  await nextCommands();
  await jobs(ana);
  await expectMachines({ ...everyone("behind v1.0.0 own 0"), ana: "in-sync v1.1.0 own 0" });
  await jobs(ben, cho);
  const rolledOut = { ...everyone("in-sync v1.1.0 own 0"), dev: "behind v1.0.0 own 0" };
  await expectMachines(rolledOut);
  await nextTable();
  expect(cho.rule("code")).toBe("Write a failing test before each fix.");

  // Override
  await nextCommands();
  const override = ben.worktree("work").git("rev-parse", "HEAD");
  await jobs(ben);
  await expectMachines(rolledOut);
  expect([ben.rule("review"), ben.rule("brief")]).toEqual([ana.rule("review"), "Answer briefly."]);
  const regulations = "spaces/work/.wopal-space/REGULATIONS.md";
  expect(ben.read(regulations)).toBe(ana.read("ontology/templates/REGULATIONS.md").replace("{space-name}", "work"));
  expect(ben.worktree("work").git("rev-list", "HEAD")).toContain(override);
  const backup = ben.home.folder(`reconcile/runs/${ben.home.list("reconcile/runs").at(-1)}/backup`);
  expect(backup.list().map((name) => backup.read(name))).toContain("Anything goes.\n");
  expect(ben.folder("setup").git("status", "--porcelain")).toBe("");

  // Contribute: neither the override nor Ben's personal rule goes along.
  await nextCommands();
  const sent = remotes.folder("ontology.git").git("diff", "--name-only", "type/coding", "contribute/coding-ben");
  expect(sent).toBe("rules/logging.md");
  await nextCommands();
  await jobs(ana, ben, cho);
  await expectMachines({ ...everyone("in-sync v1.2.0 own 0"), dev: rolledOut.dev });
  expect(cho.rule("logging")).toBe("Log every request.");

  // Roll back
  await nextCommands();
  const softened = cho.worktree("work").git("rev-parse", "HEAD");
  await nextCommands();
  await jobs(ana, ben, cho);
  await expectMachines({ ...rolledOut, cho: "drift v1.1.0 own 1" });
  await nextTable();
  await nextCommands();
  expect(cho.worktree("work").git("rev-list", "HEAD")).toContain(softened);

  // Two days pass. Ana's and Ben's results have not changed, and their jobs report all the same.
  for (const member of team) member.skipHours(48);
  await jobs(ana, ben, cho);
  await expectMachines({ ...rolledOut, dev: "silent v1.0.0 own 0" });
  await nextTable();
  await jobs(dev);
  await expectMachines(everyone("in-sync v1.1.0 own 0"));
  expect([...commands, ...tables]).toEqual([]);
}, 600_000);

import fc from "fast-check";
import { expect, test } from "vitest";
import { World } from "./support/world.js";

const TYPES = ["common", "coding", "content"];
const slot = fc.nat(2);

const event = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant("publish"),
      type: fc.constantFrom(...TYPES),
      slot,
      removes: fc.boolean(),
    }),
  },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("update") }) },
  fc.record({ kind: fc.constant("rollback"), to: fc.nat() }),
  fc.record({ kind: fc.constant("retype"), type: fc.constantFrom(...TYPES) }),
  fc.record({ kind: fc.constant("editOverlay"), slot, removes: fc.boolean() }),
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("commit"), slot }) },
  fc.record({ kind: fc.constant("handMerge") }),
  fc.record({ kind: fc.constant("reset"), to: fc.nat() }),
  fc.record({ kind: fc.constant("loseState") }),
);

/** A space, and a plain model of what its `rules/` must hold. Each party writes files of its own, so nothing conflicts. */
class Story {
  world = new World();
  type = "coding";
  overlay = {};
  own = {};
  locks = [];
  tips = [];
  count = 0;

  constructor() {
    // Declaring both types keeps them pinned, so that any earlier lock is complete.
    this.types = { coding: {}, content: {} };
    this.world.dotfiles.write({ "overlay/README.md": "" });
    this.worktree = this.world.worktree("work");
  }

  async apply(command = "apply") {
    this.world.declare({
      base: false,
      team: { types: this.types },
      spaces: { work: { type: this.type, overlay: "./overlay" } },
    });
    await this.world.wopal(`${command} --yes`);
    this.locks.push(this.world.dotfiles.read("wopal.lock"));
    this.tips.push([this.worktree.git("rev-parse", "HEAD"), { ...this.own }]);
  }

  publish({ type, slot, removes }) {
    const { source } = this.world;
    const [branch, path] = [type === "common" ? "main" : `type/${type}`, `rules/${type}-${slot}.md`];
    const isThere = source.git("ls-tree", branch, path) !== "";
    source.publish(branch, { [path]: removes && isThere ? null : `version ${++this.count}` });
  }

  update() {
    return this.apply("ontology update");
  }

  rollback({ to }) {
    this.world.dotfiles.write({ "wopal.lock": this.locks[to % this.locks.length] });
    return this.apply();
  }

  retype({ type }) {
    this.type = type;
    return this.apply();
  }

  // It lies over main's files, and is applied by whatever comes next.
  editOverlay({ slot, removes }) {
    const name = `common-${slot}.md`;
    this.overlay[name] = removes ? null : `overlay ${++this.count}`;
    this.world.dotfiles.write({ [`overlay/rules/${name}`]: this.overlay[name] });
  }

  commit({ slot }) {
    this.own[`own-${slot}.md`] = `own ${++this.count}`;
    this.worktree.commit({ [`rules/own-${slot}.md`]: this.own[`own-${slot}.md`] });
  }

  /** Takes the type's tip by hand, which does something after a reset. */
  handMerge() {
    const branch = this.type === "common" ? "main" : `type/${this.type}`;
    try {
      this.worktree.git("merge", "--no-edit", branch);
    } catch {
      // A person who meets a conflict with the overlay backs out.
      this.worktree.git("merge", "--abort");
    }
  }

  reset({ to }) {
    const [tip, own] = this.tips[to % this.tips.length];
    this.worktree.git("reset", "--hard", tip);
    this.own = { ...own };
  }

  loseState() {
    this.world.home.remove("reconcile");
  }

  rulesAt(commit) {
    const { source } = this.world;
    const names = source.git("ls-tree", "--name-only", `${commit}:rules`).split("\n");
    return Object.fromEntries(names.map((name) => [name, source.git("show", `${commit}:rules/${name}`)]));
  }

  expectedRules() {
    const { commit, types } = JSON.parse(this.world.dotfiles.read("wopal.lock")).ontologies.team;
    const overlay = Object.fromEntries(Object.entries(this.overlay).filter(([, text]) => text !== null));
    return {
      ...this.rulesAt(commit),
      ...(types[this.type] && this.rulesAt(types[this.type])),
      ...overlay,
      ...this.own,
    };
  }
}

// WOPAL_TEST_RUNS and WOPAL_TEST_SEED make a longer or another search.
const settings = {
  numRuns: Number(process.env.WOPAL_TEST_RUNS ?? 3),
  seed: Number(process.env.WOPAL_TEST_SEED ?? 2026),
  endOnFailure: true,
};

test("whatever happens, a space ends as its baseline plus its own changes", {
  timeout: settings.numRuns * 60_000,
}, async () => {
  const property = fc.asyncProperty(fc.array(event, { minLength: 14, maxLength: 18 }), async (events) => {
    const story = new Story();
    await story.apply();
    for (const next of events) await story[next.kind](next);
    await story.apply();

    const { worktree, world } = story;
    expect(
      Object.fromEntries(worktree.list("rules").map((name) => [name, worktree.read(`rules/${name}`).trimEnd()])),
    ).toEqual(story.expectedRules());
    expect(worktree.git("status", "--porcelain")).toBe("");
    expect((await world.plan()).changes).toEqual([]);
  });
  await fc.assert(property, settings);
});

import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { actions, ONTOLOGY_FILES, onBothKinds, onEitherKind, World } from "./support/world.js";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const notices = ({ notices }) => notices.map(({ summary }) => summary).join("\n");

/** Keeps its pull requests in `pulls.json`, and fails for the subcommand that a file `fail` names. */
const FAKE_GH = `#!${process.execPath}
const fs = require("node:fs");
process.chdir(process.env.HOME);
const args = process.argv.slice(2);
const pulls = JSON.parse(fs.readFileSync("pulls.json", "utf8"));
if (fs.existsSync("fail") && fs.readFileSync("fail", "utf8") === args[1]) {
  console.error("HTTP 401: Bad credentials");
  process.exit(1);
}
if (args[1] === "list") console.log(JSON.stringify(pulls));
else if (args.includes("--jq=.default_branch")) console.log("main");
else if (args.some((arg) => arg.startsWith("--head=labs:"))) {
  console.error("pull request create failed: GraphQL: Head ref must be a branch (createPullRequest)");
  process.exit(1);
} else {
  const login = /^--head=(.*):/m.exec(args.join("\\n"))?.[1] ?? "acme";
  const url = "https://github.com/acme/team/pull/" + (pulls.length + 1);
  const pull = { url, state: "OPEN", headRepositoryOwner: { login }, args, body: fs.readFileSync(0, "utf8") };
  fs.writeFileSync("pulls.json", JSON.stringify([pull, ...pulls]));
}
`;

/** A machine on which `acme/team` and its fork `ada/team` at GitHub are bare repositories in `hub/`. */
function hosted(source = undefined, world = new World()) {
  const maintainer = source ?? world.source;
  const [upstream, fork] = ["acme", "ada"].map((owner) => {
    world.git("clone", "--quiet", "--bare", maintainer.root, `hub/${owner}/team.git`);
    return world.folder(`hub/${owner}/team.git`);
  });
  maintainer.git("remote", "add", "origin", upstream.root);
  const rewrites = ["https://github.com/", "https://ada:hunter2@github.com/"].map((url) => `insteadOf = ${url}\n`);
  world.write({
    ".gitconfig": `[user]\nname = Ada Lovelace\nemail = ada@example.com\n[url "${world.path("hub")}/"]\n${rewrites.join("")}`,
    "bin/gh": FAKE_GH,
    "pulls.json": "[]",
  });
  chmodSync(world.path("bin/gh"), 0o755);
  world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
  return { world, maintainer, upstream, fork, pulls: () => JSON.parse(world.read("pulls.json")) };
}

function typeWorktree(world) {
  world.clone().git("worktree", "add", "--quiet", world.path("type"), "type/coding");
  return world.folder("type");
}

const BRANCH = "contribute/coding-ada-lovelace";
const CONTRIBUTE = "ontology contribute --type coding --yes";

test("a contribution that is squash-merged, edited there and pulled leaves nothing to contribute", async () => {
  const { world, maintainer, upstream, fork, pulls } = hosted();
  world.dotfiles.write({ "coding/rules/private.md": "private\n" });
  const team = {
    source: "acme/team",
    fork: "https://ada:hunter2@github.com/ada/team.git",
    types: { coding: { overlay: "./coding" } },
  };
  await world.declare({ team, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  world.worktree("work").commit({ "rules/mine.md": "mine\n" });
  await world.wopal("space contribute --space work --yes");
  const tip = maintainer.publish("type/coding", { "rules/later.md": "later\n" });
  maintainer.git("push", "--quiet", "origin", "type/coding");

  const before = world.files();
  expect(await world.wopal("ontology contribute --type coding")).toContain("This was a preview");
  expect(world.files()).toEqual(before);
  const output = await world.wopal([...CONTRIBUTE.split(" "), "--message", "--Add my rule\n\nBecause $(it) helps."]);
  expect(output).toContain("Pull request: https://github.com/acme/team/pull/1");
  expect(fork.git("log", "-1", "--format=%P %an %s", BRANCH)).toBe(`${tip} Ada Lovelace --Add my rule`);
  expect(fork.git("diff", "--name-status", tip, BRANCH)).toBe("A\trules/mine.md");
  expect(upstream.git("branch", "--list", "contribute/*")).toBe("");
  const args = ["--repo=github.com/acme/team", `--head=ada:${BRANCH}`, "--base=type/coding", "--title=--Add my rule"];
  expect(pulls()).toMatchObject([{ args: ["pr", "create", ...args, "--body-file=-"], body: "Because $(it) helps." }]);
  const stored = Object.entries(world.home.snapshot()).filter(([, kind]) => /^\w{40}$/.test(kind));
  expect(notices((await world.json("undo --yes")).data)).toMatch(/pull request .* cannot be undone/);
  expect(output + stored.map(([path]) => world.home.read(path)).join("")).not.toContain("hunter2");

  maintainer.publish("type/coding", { "rules/mine.md": "mine\n" }, "Squashed");
  maintainer.publish("type/coding", { "rules/mine.md": "mine, polished\n" });
  maintainer.git("push", "--quiet", "origin", "type/coding");
  world.write({ "pulls.json": JSON.stringify([{ ...pulls()[0], state: "MERGED" }]) });
  expect((await world.json(CONTRIBUTE)).data.changes).toEqual([]);
  await world.wopal("ontology update --yes");
  expect(world.worktree("work").read("rules/mine.md")).toBe("mine, polished\n");
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });
  expect((await world.json(CONTRIBUTE)).data.changes).toEqual([]);

  // The merged branch is still on the fork.
  const spent = fork.git("rev-parse", BRANCH);
  typeWorktree(world).commit({ "rules/mine.md": "mine, polished twice\n" });
  expect((await world.json(CONTRIBUTE)).data.pullRequest).toBe("https://github.com/acme/team/pull/2");
  expect(fork.git("merge-base", spent, BRANCH)).toBe(spent);
  expect(fork.git("diff", "--name-status", `${upstream.git("rev-parse", "type/coding")}...${BRANCH}`)).toBe(
    "M\trules/mine.md",
  );
});

test("running it again adds to the same branch and pull request, and keeps a maintainer's commits", async () => {
  const { world, maintainer, upstream, pulls } = hosted();
  await world.declare({ team: { source: "acme/team" }, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  const type = typeWorktree(world);
  type.commit({ "rules/list.md": LINES, "rules/old.md": "old\n", "rules/code.md": "mine\n" });
  await world.wopal(CONTRIBUTE);
  expect((await world.json(CONTRIBUTE)).data).toMatchObject({
    changes: [],
    branch: BRANCH,
    pullRequest: pulls()[0].url,
  });

  maintainer.git("fetch", "--quiet", "origin", `${BRANCH}:${BRANCH}`);
  const reviewed = maintainer.publish(BRANCH, { "rules/list.md": LINES.replace("1", "one") });
  maintainer.git("push", "--quiet", "origin", BRANCH);
  type.commit({ "rules/list.md": LINES.replace("9", "nine"), "rules/old.md": null, "rules/code.md": "mine again\n" });
  expect(actions((await world.json(CONTRIBUTE)).data)).toEqual([`update ontology:team:${BRANCH}`]);
  expect(upstream.git("rev-parse", `${BRANCH}^`)).toBe(reviewed);
  expect(upstream.git("diff", "--name-only", "type/coding", BRANCH)).toBe("rules/code.md\nrules/list.md");

  // An update comes in while the pull request is open, and is edited too.
  maintainer.publish("type/coding", { "rules/later.md": "later\n" });
  maintainer.git("push", "--quiet", "origin", "type/coding");
  await world.wopal("ontology update --yes");
  type.commit({ "rules/list.md": LINES.replace("9", "NINE"), "rules/later.md": "sooner\n" });
  await world.wopal(CONTRIBUTE);
  expect(upstream.git("show", `${BRANCH}:rules/list.md`)).toBe(LINES.replace("1", "one").replace("9\n", "NINE"));
  expect(upstream.git("diff", "--name-status", `type/coding...${BRANCH}`)).toBe(
    "M\trules/code.md\nM\trules/later.md\nA\trules/list.md",
  );
  expect(pulls()).toHaveLength(1);

  type.commit({ "rules/list.md": LINES.replace("1", "uno") });
  const clash = await world.json(CONTRIBUTE);
  expect([clash.code, clash.error.message]).toEqual([
    1,
    expect.stringContaining(`${BRANCH} both change rules/list.md`),
  ]);

  upstream.git("branch", "--delete", "--force", BRANCH);
  await world.wopal(CONTRIBUTE);
  expect(upstream.git("rev-parse", `${BRANCH}^`)).toBe(upstream.git("rev-parse", "type/coding"));
});

test("what the source took from an open contribution stays there, and what a maintainer removed stays out", async () => {
  const { world, maintainer, upstream } = hosted();
  await world.declare({ team: { source: "acme/team" }, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  const type = typeWorktree(world);
  type.commit({ "rules/taken.md": "taken\n", "rules/refused.md": "refused\n", "rules/open.md": "open\n" });
  await world.wopal(CONTRIBUTE);

  maintainer.git("fetch", "--quiet", "origin", `${BRANCH}:${BRANCH}`);
  maintainer.publish(BRANCH, { "rules/refused.md": null });
  maintainer.publish("type/coding", { "rules/taken.md": "taken\n" });
  maintainer.git("push", "--quiet", "origin", BRANCH, "type/coding");
  await world.wopal("ontology update --yes");
  type.commit({ "rules/open.md": "open, edited\n" });
  await world.wopal(CONTRIBUTE);

  expect(upstream.git("diff", "--name-status", "type/coding", BRANCH)).toBe("A\trules/open.md");
  expect(upstream.git("show", `${BRANCH}:rules/open.md`)).toBe("open, edited");
});

onEitherKind("common goes to the default branch, and is pushed whatever gh does", async () => {
  const machine = new World();
  const { world, maintainer, upstream, pulls } = hosted(machine.repository("old", ONTOLOGY_FILES, "master"), machine);
  await world.declare({ team: { source: "acme/team", types: { local: {} } } }).wopal("apply --yes");
  world.clone().commit({ "rules/tone.md": "be brief\n" });
  const [words, branch] = ["ontology contribute --type common --yes", "contribute/common-ada-lovelace"];
  const page = `https://github.com/acme/team/compare/${branch}?expand=1`;

  upstream.write({ "hooks/pre-receive": "#!/bin/sh\nexit 1\n" });
  chmodSync(upstream.path("hooks/pre-receive"), 0o755);
  const refused = await world.json(words);
  expect(refused.data.changes.map(({ status }) => status)).toEqual(["failed", "skipped"]);
  expect(refused.error.suggestion).toContain("`fork`");
  upstream.remove("hooks/pre-receive");

  world.write({ "only-git/git": { link: execFileSync("which", ["git"], { encoding: "utf8" }).trim() } });
  const withoutGh = await world.json(words, { env: { PATH: world.path("only-git") } });
  expect([withoutGh.code, withoutGh.data.next]).toEqual([0, `Open the pull request at ${page}`]);
  expect(notices(withoutGh.data)).toContain("gh is not on PATH");
  expect(await world.write({ fail: "list" }).wopal(words)).toContain(page);
  expect(upstream.git("log", "-1", "--format=%P %s", branch)).toBe(
    `${upstream.git("rev-parse", "master")} Update rules/tone.md`,
  );
  const failed = await world.write({ fail: "create" }).json(words);
  expect([failed.code, failed.error.suggestion]).toEqual([1, expect.stringContaining(page)]);
  await world.write({ fail: null }).wopal(words);
  expect(pulls()[0].args.join(" ")).toContain(`--head=${branch} --title=`);

  maintainer.commit({ "rules/tone.md": "be loud\n" });
  maintainer.git("push", "--quiet", "origin", "master", `:${branch}`);
  expect((await world.json(words)).data.changes).toMatchObject([
    { action: "blocked", next: expect.stringContaining("ontology update") },
  ]);
  expect((await world.json("ontology contribute --type local")).error).toMatchObject({
    message: expect.stringContaining("does not publish type/local"),
    suggestion: expect.stringContaining("ontology promote"),
  });
});

onEitherKind("on another host the branch is pushed, and the next step printed", async () => {
  const { world, upstream, pulls } = hosted();
  await world.declare({ team: { source: upstream.root } }).wopal("apply --yes");
  world.clone().commit({ "rules/new.md": "new\n" });

  const { data, code } = await world.json("ontology contribute --type common --yes");
  expect([code, data.next]).toEqual([0, expect.stringMatching(/^Ask for contribute\/common-ada-lovelace of /)]);
  expect(notices(data)).toContain("only within GitHub");
  expect(upstream.git("diff", "--name-only", "main", data.branch)).toBe("rules/new.md");
  expect(pulls()).toEqual([]);
});

test("a type's edit to a file that only main publishes is pointed to promote", async () => {
  const world = new World();
  world.source.publish("main", { "rules/late.md": "late\n" });
  await world.declare({ spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  typeWorktree(world).commit({ "rules/late.md": "better\n" });
  expect(await world.wopal(CONTRIBUTE)).toContain("rules/late.md: that comes from main, so promote it");
});

onBothKinds("a space's commits are offered, and one command takes them to a pull request", async () => {
  const { world, upstream, pulls } = hosted();
  await world.declare({ team: { source: "acme/team" }, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  world.worktree("work").commit({ "rules/mine.md": "mine\n", "rules/draft.md": "draft\n" });
  const base = world.layerOf("coding");

  const { data } = await world.json(CONTRIBUTE);
  expect(data.changes).toEqual([]);
  expect(data.notices).toMatchObject([
    { summary: expect.stringContaining("rules/mine.md"), next: expect.stringContaining("contribute --space work") },
  ]);

  const words = "ontology contribute --exclude rules/draft.md --yes";
  expect((await world.write({ fail: "create" }).json(`${words} --space work`)).code).toBe(1);
  const inSpace = { cwd: "spaces/work", env: { WOPAL_CONFIG: world.dotfiles.path("wopal.config.yaml") } };
  const sent = (await world.write({ fail: null }).json(words, inSpace)).data;
  expect(sent.pullRequest).toBe(pulls()[0].url);
  expect(upstream.git("diff", "--name-status", base, sent.branch)).toBe("A\trules/mine.md");
  expect(world.clone().git("show", `${base}:rules/mine.md`)).toBe("mine");
  expect(world.worktree("work").list("rules")).toEqual(expect.arrayContaining(["draft.md", "mine.md"]));
});

test.each(["labs/team", "acme/drafts"])("a pull request is opened from the organisation's fork %s", async (fork) => {
  const { world, upstream, pulls } = hosted();
  world.git("clone", "--quiet", "--bare", upstream.root, `hub/${fork}.git`);
  await world.declare({ team: { source: "acme/team", fork } }).wopal("apply --yes");
  world.clone().commit({ "rules/new.md": "new\n" });
  await world.wopal("ontology contribute --type common --yes");

  const [{ args, body }] = pulls();
  expect(args).toEqual(["api", "repos/acme/team/pulls", "--hostname=github.com", "--method=POST", "--input=-"]);
  const head = `${fork.split("/")[0]}:contribute/common-ada-lovelace`;
  expect(JSON.parse(body)).toEqual({ title: "Add rules/new.md", body: "", base: "main", head, head_repo: fork });
});

// Writes docs/plan.svg and docs/review.svg: a real plan of the built CLI and its review screen, in a scratch home where
// a team's ontology has a new release.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { printed, reviewScreen } from "./terminal-screen.mjs";
import { terminalSvg } from "./terminal-svg.mjs";

const home = realpathSync(mkdtempSync(join(tmpdir(), "wopal-screenshot-")));
const env = {
  PATH: process.env.PATH,
  HOME: home,
  FORCE_COLOR: "1",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ALLOW_PROTOCOL: "file",
  // Fixed dates give the same commit ids every time.
  GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z",
  GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z",
};

const terminal = {
  ...{ columns: 110, rows: 22, cwd: join(home, "dotfiles") },
  env: { ...env, TERM: "xterm", NODE: process.execPath, WOPAL: resolve("dist/wopal.js") },
};

const run = (folder, program, args) => execFileSync(program, args, { cwd: join(home, folder), env, encoding: "utf8" });
const git = (folder, ...args) => run(folder, "git", args);
const wopal = (...args) => run("dotfiles", process.execPath, [resolve("dist/wopal.js"), ...args]);

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(home, folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

function commit(folder, files) {
  write(folder, files);
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "Change files");
}

function repository(folder, files) {
  write(folder, files);
  git(folder, "init", "--quiet", "--initial-branch=main");
  commit(folder, {});
}

function declare(version, repos) {
  const spaces = { work: { path: "~/spaces/work", dirs: ["projects"], repos }, blog: { path: "~/spaces/blog" } };
  const manifest = { ontologies: { team: { source: "acme/ontology", version } }, spaces };
  write("dotfiles", { "wopal.config.yaml": JSON.stringify(manifest) });
}

const plugin = (body) =>
  `import { appendFile } from "node:fs/promises";\n\nexport async function remember(note) {\n${body.map((line) => `  ${line}\n`).join("")}}\n`;
const SAVE = 'await appendFile("MEMORY.md", note);';

function planOfAnUpgrade() {
  const ontology = "hosted/acme/ontology.git";
  write(".", {
    ".gitconfig": `[user]\nname = Example\nemail = me@example.com\n[url "${home}/hosted/"]\ninsteadOf = https://github.com/\n`,
  });
  repository("hosted/acme/api.git", { "README.md": "Billing API\n" });
  repository(ontology, {
    "skills/plan/SKILL.md": "---\nname: plan\ndescription: Plans work.\n---\n",
    "rules/tone.md": "Be kind.\n",
    "plugins/memory/index.ts": plugin([SAVE]),
  });
  git(ontology, "tag", "v1.0.0");
  declare("1.0.0", {});
  wopal("apply", "--yes");

  commit("spaces/work/.wopal", { "rules/reviews.md": "Review within a day.\n" });
  commit("spaces/blog/.wopal", { "rules/tone.md": "Be playful.\n" });
  commit(ontology, {
    "rules/tone.md": "Be brief.\n",
    "plugins/memory/index.ts": plugin([
      'if (note.trim() === "") return;',
      "const day = new Date().toDateString();",
      'await appendFile("MEMORY.md", [day, note].join(": "));',
    ]),
    "agents/reviewer.md": "---\ndescription: Reviews changes.\n---\n",
    ...Object.fromEntries(["faq", "memory", "pdf", "reviews"].map((name) => [`docs/${name}.md`, `# ${name}\n`])),
    "skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Reads PDF files.\n---\n",
  });
  git(ontology, "tag", "v1.1.0");
  declare("^1.1", { "projects/api": { url: "acme/api", description: "Billing API" } });
  // The label of a slow run goes to the standard error.
  return printed('"$NODE" "$WOPAL" plan 2>/dev/null', terminal);
}

function reviewOfThePlan() {
  return reviewScreen('"$NODE" "$WOPAL" apply', terminal, [
    ["d to review", "d"],
    ["help", "cl"],
    ["toDateString", "\x03"],
  ]);
}

function draw(file, output, title) {
  if (output.includes(home)) throw new Error(`The picture names the scratch folder:\n${output}`);
  writeFileSync(file, terminalSvg(output, title));
  console.log(output);
}

try {
  draw("docs/plan.svg", `$ wopal plan\n${planOfAnUpgrade()}`, "The output of wopal plan");
  draw("docs/review.svg", await reviewOfThePlan(), "The review screen: a tree of changes, and the diff of a plugin");
} finally {
  rmSync(home, { recursive: true, force: true });
}

// Writes docs/plan.svg: a real plan of the built CLI, in a scratch home where a team's ontology has a new release.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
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

function planOfAnUpgrade() {
  const ontology = "hosted/acme/ontology.git";
  write(".", {
    ".gitconfig": `[user]\nname = Example\nemail = me@example.com\n[url "${home}/hosted/"]\ninsteadOf = https://github.com/\n`,
  });
  repository("hosted/acme/api.git", { "README.md": "Billing API\n" });
  repository(ontology, {
    "skills/plan/SKILL.md": "---\nname: plan\ndescription: Plans work.\n---\n",
    "rules/tone.md": "Be kind.\n",
    "plugins/memory/index.ts": "export {};\n",
  });
  git(ontology, "tag", "v1.0.0");
  declare("1.0.0", {});
  wopal("apply", "--yes");

  commit("spaces/work/.wopal", { "rules/reviews.md": "Review within a day.\n" });
  commit("spaces/blog/.wopal", { "rules/tone.md": "Be playful.\n" });
  commit(ontology, {
    "rules/tone.md": "Be brief.\n",
    "plugins/memory/index.ts": "export const remember = () => {};\n",
    "skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Reads PDF files.\n---\n",
  });
  git(ontology, "tag", "v1.1.0");
  declare("^1.1", { "projects/api": { url: "acme/api", description: "Billing API" } });
  return wopal("plan");
}

try {
  const output = planOfAnUpgrade();
  if (output.includes(home)) throw new Error(`The plan names the scratch folder:\n${output}`);
  mkdirSync("docs", { recursive: true });
  writeFileSync("docs/plan.svg", terminalSvg(`$ wopal plan\n${output}`, "The output of wopal plan"));
  console.log(output);
} finally {
  rmSync(home, { recursive: true, force: true });
}

import { expect, test } from "vitest";
import { findPull } from "../src/operations/pull.js";
import { Machine } from "./support/machines.js";

function twoMachines(files) {
  const first = new Machine();
  first.dotfiles.write(files);
  return [first, new Machine().cloneDotfiles(first.shareDotfiles())];
}

test("--pull changes nothing without consent, and then applies the new manifest with its new imports", async () => {
  const names = (list) => `export const names = ${JSON.stringify(list)};`;
  const [first, second] = twoMachines({
    "names.mjs": names(["old"]),
    "wopal.config.ts": `import { names } from "./names.mjs";
      export default {
        home: "~/elsewhere",
        ontologies: { starter: { source: "builtin:starter" } },
        spaces: Object.fromEntries(names.map((name) => [name, { path: "~/spaces/" + name }])),
      };`,
  });
  first.dotfiles.write({ "names.mjs": names(["new"]), "seed.md": "the same on both\n" });
  first.pushDotfiles("Rename \x1b[2J the space");
  second.dotfiles.write({ "seed.md": "the same on both\n" });

  const before = second.files();
  const preview = await second.run("apply --pull");
  expect(preview).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/pull 1 commit.*Rename \\x1b\[2J the space/s),
  });
  expect(second.files()).toEqual(before);

  const { data } = await second.json("apply --pull --yes");
  expect(data.pulled.to).toBe(first.dotfiles.git("rev-parse", "HEAD"));
  expect(second.list("spaces")).toEqual(["new"]);
  expect(second.exists(".wopal")).toBe(false);
  expect(second.dotfiles.git("status", "--short", "--branch")).toBe("## main...origin/main");
});

test("a repository that cannot simply be fast-forwarded is refused, with the cause", async () => {
  const [first, { dotfiles }] = twoMachines({
    "wopal.config.yaml": "{}\n",
    "notes.md": "one\n",
    ".gitignore": "*.env",
  });
  const pull = () => findPull(dotfiles.path("wopal.config.yaml"));
  const refused = (code, cause) =>
    expect(pull()).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
  dotfiles.commit({ "ahead.md": "" });
  expect(await pull()).toBeUndefined();

  first.dotfiles.commit({ "notes.md": "two\n", "work.env": "theirs\n" });
  first.dotfiles.git("push", "--quiet");
  await refused("PULL_DIVERGED", "diverged");
  // The advice works beside uncommitted edits, which a memory folder nearly always has.
  const start = dotfiles.git("rev-parse", "HEAD^");
  const { suggestion } = await pull().catch((error) => error);
  dotfiles.write({ "ahead.md": "edited\n" }).git(.../`git (.+)`/.exec(suggestion)[1].split(" "));
  expect([await pull(), dotfiles.read("ahead.md")]).toEqual([undefined, "edited\n"]);
  dotfiles.git("reset", "--quiet", "--hard", start);

  for (const file of ["wopal.config.yaml", "notes.md", "work.env"]) {
    dotfiles.write({ [file]: "mine\n" });
    await refused("PULL_DIRTY", file);
    expect((await pull().catch((error) => error)).suggestion).toContain(
      file === "work.env" ? "move it away" : "status",
    );
    dotfiles.remove(file);
    dotfiles.git("checkout", "--", ".");
  }
  expect(await pull()).toMatchObject({ step: { after: first.dotfiles.git("rev-parse", "HEAD") } });

  dotfiles.git("config", "merge.verifySignatures", "true");
  await refused("PULL_FAILED", "no trusted signature");
  first.remove("dotfiles.git");
  await refused("SOURCE_UNREACHABLE", "does not appear to be a git repository");
  dotfiles.git("switch", "--quiet", "--create", "local");
  await refused("PULL_FAILED", "local follows no remote branch");
  dotfiles.git("switch", "--quiet", "--detach");
  await refused("PULL_FAILED", "no branch");
  dotfiles.remove(".git");
  await refused("PULL_FAILED", "in no git repository");
});

import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { loadManifest } from "../../src/manifest/load.js";
import { fetchSkill } from "../../src/operations/skills/reference.js";
import { manual, published, skills } from "../support/skills.js";
import { World } from "../support/world.js";

/** Publishes a skill with tree entries as given, among them such as `git add` would refuse. */
function publishRaw(hub, branch, entriesOf) {
  const piped = (args, input) => execFileSync("git", args, { cwd: hub.root, env: hub.env, input }).toString().trim();
  const blob = (content) => piped(["hash-object", "-w", "--stdin"], content);
  const tree = (entries) => piped(["mktree"], entries.map((entry) => `${entry}\n`).join(""));
  const file = (name, id) => `100644 blob ${id}\t${name}`;
  const folder = (name, entries) => `040000 tree ${tree(entries)}\t${name}`;
  const entries = [file("SKILL.md", blob(manual("odd", ""))), ...entriesOf({ blob, file, folder })];
  hub.git("branch", branch, hub.git("commit-tree", tree([folder("odd", entries)]), "-m", branch));
}

test("a repository's skill that is too large, or whose paths leave its folder, is refused", async () => {
  const { world, hub } = published(skills({ pdf: "" }));
  const cases = {
    up: ({ blob, file, folder }) => [folder("..", [file("out.md", blob(""))])],
    git: ({ blob, file, folder }) => [folder(".Git", [file("config", blob(""))])],
    through: ({ blob, file, folder }) => [`120000 blob ${blob("sub")}\tA`, folder("a", [file("x", blob(""))])],
    many: ({ blob, file }) =>
      Array(5000)
        .fill(blob(""))
        .map((id, index) => file(`${index}`, id)),
    large: ({ blob, file }) =>
      Array(50)
        .fill(blob(Buffer.alloc(2 ** 20)))
        .map((id, index) => file(`${index}`, id)),
  };
  const codes = {};
  for (const [ref, entriesOf] of Object.entries(cases)) {
    publishRaw(hub, ref, entriesOf);
    codes[ref] = await fetchSkill(world.home.root, `${hub.root}@odd`, { ref }).catch(({ code }) => code);
  }
  const [unsafe, large] = ["SKILL_UNSAFE_PATH", "SKILL_TOO_LARGE"];
  expect(codes).toEqual({ up: unsafe, git: unsafe, through: unsafe, many: large, large });

  world.declare({ spaces: { work: { skills: { odd: { source: "acme/skills", ref: "many" } } } } });
  const { error } = await world.json("apply --yes");
  expect(error).toMatchObject({ code: large, message: expect.stringContaining("spaces.work.skills.odd") });
  expect(world.exists("spaces")).toBe(false);
});

test("a reference that git could take for an option or a program is refused", async () => {
  const { world, hub } = published(skills({ pdf: "" }));
  const refusal = (reference, flags = {}) => fetchSkill(world.home.root, reference, flags).catch(({ code }) => code);
  expect(await refusal("--upload-pack=true/x@pdf")).toBe("SOURCE_INVALID");
  expect(await refusal("ext::true/x@pdf")).toBe("SOURCE_INVALID");
  expect(await refusal(`${hub.root}@pdf`, { ref: "--all" })).toBe("USAGE");
  expect(await refusal(`${hub.root}@pdf`, { path: "../skills/skills/pdf" })).toBe("SKILL_NOT_FOUND");
  expect(await refusal(`${hub.root}@..`, { path: "skills/pdf" })).toBe("SKILL_NAME_INVALID");
});

test("a skill that the directory lists under a title with spaces gets its folder's name", async () => {
  const { world, hub } = published({ "skills/pdf/SKILL.md": manual("PDF Tools", "") });
  expect(await fetchSkill(world.home.root, `${hub.root}@PDF Tools`, {})).toMatchObject({ name: "pdf" });
});

test("a declared skill's name, source, path and ref are checked with the manifest", async () => {
  const source = "acme/skills";
  const entries = {
    "..": source,
    option: "--upload-pack=true/x",
    program: "ext::true",
    up: { source, path: "../x" },
    absolute: { source, path: "/etc" },
    ref: { source, ref: "--all" },
  };
  const world = new World().declare({ team: { source: "builtin:starter" }, spaces: { work: { skills: entries } } });
  vi.stubEnv("HOME", world.root);
  const flags = { config: world.dotfiles.path("wopal.config.yaml"), home: world.home.root };
  const { problems } = await loadManifest(flags).catch((error) => error);
  vi.unstubAllEnvs();
  expect(problems).toHaveLength(6);
  for (const [index, name] of Object.keys(entries).entries()) expect(problems[index].place).toContain(name);
});

test("a link out of a skill reaches neither the INBOX nor an overlay, and an oversized folder is refused", async () => {
  const { world, hub } = published({ ...skills({ pdf: "" }), "skills/pdf/key": { link: "../../../../../secret" } });
  await world.declare({ spaces: { work: {} } }).wopal("apply --yes");
  world.write({ ...skills({ linked: "", large: "" }), "skills/linked/up": { link: ".." }, "skills/large/data": "" });
  truncateSync(world.path("skills/large/data"), 51 * 2 ** 20);

  const before = world.files();
  const refusal = async (words) => (await world.json(`skills ${words} --space work`)).error?.code;
  expect(await refusal("download acme/skills@pdf")).toBe("SKILL_UNSAFE_PATH");
  expect(await refusal("install ../skills/linked --accept escaping-link --yes")).toBe("SKILL_UNSAFE_PATH");
  expect(await refusal("install ../skills/large --yes")).toBe("SKILL_TOO_LARGE");
  // A repository's path needs no @name, so this reaches its only skill.
  expect(await refusal(`install ${hub.root} --yes`)).toBe("SKILL_BLOCKED");
  expect(await refusal("remove ../memory --yes")).toBe("SKILL_NOT_FOUND");
  expect(world.files()).toEqual(before);
});

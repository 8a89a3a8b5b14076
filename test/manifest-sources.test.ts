import { afterEach, expect, test, vi } from "vitest";
import { parseAddress, parseRepositoryAddress, splitLocation, withRef } from "../src/manifest/address.js";
import { loadManifestText } from "../src/manifest/load.js";
import { parseSource, typedOntology } from "../src/manifest/source.js";
import { Folder, scratch } from "./support/world.js";

afterEach(() => vi.unstubAllEnvs());

test.each([
  "acme/ontology",
  "acme/ontology.git",
  "https://github.com/acme/ontology/",
  "https://me:s3cret@github.com/acme/ontology.git",
  "git@github.com:acme/ontology.git",
  "ssh://git@GitHub.com:22/acme/ontology",
])("%s has one name in the lock, and shows no token", (spec) => {
  const { secretUrl, ...shown } = parseSource(spec, "/");
  expect(shown).toMatchObject({ kind: "remote", lockName: "github.com/acme/ontology" });
  expect(JSON.stringify(shown)).not.toContain("s3cret");
  expect(secretUrl.includes("s3cret")).toBe(spec.includes("s3cret"));
});

test("the lock names a local source without a machine path", () => {
  const root = new Folder(scratch());
  vi.stubEnv("HOME", root.root);
  expect(parseSource("../o", root.path("d"))).toMatchObject({ kind: "path", url: root.path("o"), lockName: "../o" });
  expect(parseSource("~/o", "/")).toMatchObject({ url: root.path("o"), lockName: "~/o" });
  const { lockName } = parseSource(root.path("o"), "/");
  expect(lockName).toMatch(/^path:[\da-f]+$/);
  expect(parseSource(`file://${root.path("o")}`, "/").lockName).toBe(lockName);
});

test.each([
  "--upload-pack=s3cret",
  "ssh://-oProxyCommand=s3cret/x",
  "git@-oProxyCommand=s3cret:x",
  "fd::s3cret",
  "helper://s3cret/x",
  "https://me:a/s3cret@example.com/x",
  "https://example.com/x?token=s3cret",
  "me:s3cret@example.com:x",
  "builtin:s3cret",
  "s3cret",
  "https://me:1#s3cret@example.com/x",
  "https://me:1/a#s3cret@example.com/x",
  "https://me:1?s3cret@example.com/x",
])("%s is refused without being quoted", (spec) => {
  expect(() => parseSource(parseAddress(spec).repository, "/")).toThrow(/^(?!.*s3cret)./);
});

test.each([
  "acme/skills/",
  "https://github.com/acme/skills/",
  "https://gitlab.com/group/sub/tree",
  "https://git.example.com/pub/scm/tree/main",
  "https://git.example.com/a/b/src/branch/x.git",
  "https://t@host/skills",
  "https://dev.azure.com/org/project/_git/repo",
  "git@host:skills",
  "github:acme/skills",
  "host.example:a/b/c",
  "./vendor/@scope",
  "./c#/what?",
  "builtin:starter",
])("the plain address %s stays as it is", (text) => {
  expect(parseAddress(text)).toEqual({ repository: text });
  expect(parseRepositoryAddress(text)).toEqual({ repository: text });
});

const SHA = "0123456789abcdef0123456789abcdef01234567";
const PAGE = { refAndFolder: "main/skills/x" };

test.each([
  ["o/r@x", "o/r", { name: "x" }],
  ["o/r@react:parts/A b", "o/r", { name: "react:parts/A b" }],
  ["o/r/skills/x/", "o/r", { folder: "skills/x" }],
  ["o/r/skills/x/SKILL.md#v1", "o/r", { folder: "skills/x", ref: "v1" }],
  ["o/r/plugins/p@x", "o/r", { folder: "plugins/p", name: "x" }],
  ["o/r#feature/a@x", "o/r", { ref: "feature/a", name: "x" }],
  ["o/r@x#v1", "o/r", { ref: "v1", name: "x" }],
  ["github.com/o/r@x", "o/r", { name: "x" }],
  ["github.com/o/r/", "o/r/", {}],
  ["www.github.com/o/r/tree/main/skills/x", "o/r", PAGE],
  ["https://www.github.com/o/r", "https://www.github.com/o/r", {}],
  ["https://github.com/o/r/@x", "https://github.com/o/r/", { name: "x" }],
  ["https://github.com/o/r#readme", "https://github.com/o/r", {}],
  ["https://github.com/o/r?tab=readme-ov-file#install", "o/r", {}],
  ["https://github.com/o/r/tree/main/", "o/r", { ref: "main" }],
  ["https://github.com/o/r/tree/HEAD/a%20b", "o/r", { folder: "a b" }],
  ["https://github.com/o/r/tree/main/skills/@team/x", "o/r", { refAndFolder: "main/skills/@team/x" }],
  ["https://github.com/o/r/blob/main/skills/x/SKILL.md?plain=1#L3", "o/r", PAGE],
  [`https://github.com/o/r/blob/${SHA}/SKILL.md`, "o/r", { ref: SHA }],
  ["https://github.com/o/r/releases/tag/v1.2", "o/r", { ref: "v1.2" }],
  ["https://github.com/o/r/issues/4", "o/r", {}],
  ["https://t@github.com/o/r/tree/main/skills/x", "https://t@github.com/o/r", PAGE],
  ["https://raw.githubusercontent.com/o/r/refs/heads/main/skills/x/SKILL.md", "o/r", PAGE],
  ["https://github.example.com/o/r/tree/main/skills/x", "https://github.example.com/o/r", PAGE],
  ["https://skills.sh/o/r/x", "o/r", { name: "x" }],
  ["skills.sh/o/r", "o/r", {}],
  ["gitlab.com/g/sub/r@x", "https://gitlab.com/g/sub/r", { name: "x" }],
  ["https://gitlab.com/g/sub/r/-/tree/main/skills/x?ref_type=heads", "https://gitlab.com/g/sub/r", PAGE],
  ["https://git.example.com:8443/g/r/-/blob/main/skills/x/SKILL.md", "https://git.example.com:8443/g/r", PAGE],
  ["https://bitbucket.org/o/r/src/main/skills/x/", "https://bitbucket.org/o/r", PAGE],
  [`https://bitbucket.org/o/r/src/${SHA}/x/?at=fix%2Fa`, "https://bitbucket.org/o/r", { ref: "fix/a", folder: "x" }],
  ["https://codeberg.org/o/r/src/branch/main/skills/x/SKILL.md", "https://codeberg.org/o/r", PAGE],
  ["https://git.example.com/o/r/src/tag/v1", "https://git.example.com/o/r", { ref: "v1" }],
  ["git+https://example.com/o/r.git#v1", "https://example.com/o/r.git", { ref: "v1" }],
  ["git@host:skills@pdf", "git@host:skills", { name: "pdf" }],
  ["git@host:o/r.git#v1@x", "git@host:o/r.git", { ref: "v1", name: "x" }],
  ["../skills@pdf", "../skills", { name: "pdf" }],
])("the address %s", (text, repository, rest) => {
  expect(parseAddress(text)).toEqual({ repository, ...rest });
  expect(parseSource(repository, "/").label).not.toContain("t@github");
});

test("the source's refs tell where a ref with slashes ends", () => {
  const location = parseAddress("https://github.com/o/r/tree/fix/a/skills/x");
  expect(splitLocation(location, ["fix", "fix/a", "fix/a/sk"])).toEqual({ ref: "fix/a", folder: "skills/x" });
  expect(withRef(location, "fix/a")).toEqual({ ref: "fix/a", folder: "skills/x" });
  expect(() => withRef(location, "main")).toThrow("names the ref");
});

test("a command writes an ontology's address in the plain form", () => {
  expect(typedOntology("https://github.com/o/r/tree/fix/a?x=1", "/", "SOURCE")).toEqual({
    source: "o/r",
    ref: "fix/a",
  });
  expect(() => typedOntology("o/r/folder", "/", "SOURCE")).toThrow("a whole repository is needed");
});

test("a manifest takes copied addresses, and refuses one that disagrees with the key beside it", async () => {
  const root = scratch();
  const load = (team, work) =>
    loadManifestText(
      `${root}/wopal.config.json`,
      JSON.stringify({ ontologies: { team }, spaces: { work: { path: "./work", ...work } } }),
      { home: `${root}/home` },
    );
  const repos = { api: "https://gitlab.com/g/sub/api/-/tree/fix/a" };
  const { ontologies, spaces } = await load({ source: "github.com/o/r#v1" }, { repos, skills: { x: "o/r/a/x#v2" } });
  expect(ontologies[0]).toMatchObject({ source: { lockName: "github.com/o/r" }, ref: "v1" });
  expect(spaces[0].repos).toMatchObject([{ source: { url: "https://gitlab.com/g/sub/api" }, branch: "fix/a" }]);
  expect(spaces[0].skills).toMatchObject([{ source: { lockName: "github.com/o/r" }, ref: "v2", folder: "a/x" }]);

  const skills = { x: { source: "o/r#v1", ref: "v2" }, y: "o/r/../y", z: "o/r#--all" };
  const wrong = { repos: { api: { url: "o/r#a", branch: "b" } }, skills };
  const { problems } = await load({ source: "o/r#v1", version: "^1", fork: "me/r#x" }, wrong).catch((error) => error);
  expect(problems.map(({ keyPath }) => keyPath.slice(2).join(".")).sort()).toEqual([
    "fork",
    "repos.api.branch",
    "skills.x.ref",
    "skills.y",
    "skills.z",
    "source",
  ]);
});

test.each([
  "https://github.com/o/r/pull/3/files",
  "https://gitlab.com/o/g/r/-/merge_requests/3",
  "https://codeberg.org/o/r/pulls/3",
  "https://bitbucket.org/o/r/pull-requests/3",
])("the pull request %s does not pass for the default branch", (text) => {
  expect(() => parseAddress(text)).toThrow("pull request");
});

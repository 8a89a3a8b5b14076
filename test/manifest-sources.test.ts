import { afterEach, expect, test, vi } from "vitest";
import { parseSource, splitSkillReference } from "../src/manifest/source.js";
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
])("%s is refused without being quoted", (spec) => {
  expect(() => parseSource(spec, "/")).toThrow(/^(?!.*s3cret)./);
});

test.each([
  ["acme/skills@pdf", "acme/skills", "pdf"],
  ["git@host:skills", "git@host:skills", undefined],
  ["git@host:skills@pdf", "git@host:skills", "pdf"],
  ["https://t@host/skills", "https://t@host/skills", undefined],
  ["./vendor/@scope", "./vendor/@scope", undefined],
])("the skill reference %s", (reference, spec, name) => {
  expect(splitSkillReference(reference)).toEqual({ spec, name });
});
